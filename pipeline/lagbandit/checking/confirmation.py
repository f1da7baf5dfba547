"""Confidence limits for the expected regret on one game, from as many seeds as it takes to settle a bound.

The limits assume only the range of regret, and stay valid although they are tested after every batch.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from lagbandit.analysis.stats import confidence_limits
from lagbandit.analysis.stats.intervals import allowing_for_rounding
from lagbandit.checking.harness import LearnerUnderTest
from lagbandit.worlds.game import Game


class RegretEstimate(NamedTuple):
    """The mean regret on one game, with confidence limits for its expectation."""

    mean: float
    lower: float
    upper: float
    seeds: int | None  # None if nothing in a run is random, so that one run is exact
    allowed: float  # the bound, and what rounding may add to a regret

    @property
    def described(self) -> str:
        if self.seeds is None:
            return f"its regret is exactly {self.mean:.4g}"
        return (
            f"its regret is {self.mean:.4g} on {self.seeds:,} fresh seeds, with the limits {self.lower:.4g} "
            f"and {self.upper:.4g}"
        )


def confirm(
    learner: LearnerUnderTest, game: Game, bound: float, first: int, most: int, risk: float
) -> RegretEstimate:
    """Plays `first` seeds, and doubles them until the bound lies outside the limits or they reach `most`."""
    allowed = pl.DataFrame({"horizon": [game.horizon]}).select(allowing_for_rounding(pl.lit(bound))).item()
    regrets, exact = learner.final_regrets(game, range(first))
    if exact:
        return RegretEstimate(regrets[0], regrets[0], regrets[0], None, allowed)
    while True:
        lower, upper = confidence_limits.limits(
            regrets, game.losses.least_regret, game.losses.worst_regret, risk
        )
        if lower > allowed or upper <= allowed or len(regrets) >= most:
            return RegretEstimate(regrets.mean(), float(lower), float(upper), len(regrets), allowed)
        more, _ = learner.final_regrets(game, range(len(regrets), 2 * len(regrets)))
        regrets = np.concatenate([regrets, more])
