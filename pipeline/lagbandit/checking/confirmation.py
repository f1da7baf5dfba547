"""Limits for the expected regret on one game, from as many fresh seeds as it takes to settle a bound.

The limits assume only the range of regret, and stay valid although we look after every batch.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from lagbandit.analysis.stats import confidence_limits
from lagbandit.analysis.stats.intervals import allowing_for_rounding
from lagbandit.checking.probe import Subject
from lagbandit.worlds.game import Game


class Confirmation(NamedTuple):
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


def confirm(subject: Subject, game: Game, bound: float, first: int, most: int, risk: float) -> Confirmation:
    """Play `first` seeds, and double them until the bound lies outside the limits or they number `most`."""
    allowed = pl.DataFrame({"horizon": [game.horizon]}).select(allowing_for_rounding(pl.lit(bound))).item()
    regrets, exact = subject.final_regrets(game, range(first))
    if exact:
        return Confirmation(regrets[0], regrets[0], regrets[0], None, allowed)
    while True:
        lower, upper = confidence_limits.limits(
            regrets, game.losses.least_regret, game.losses.worst_regret, risk
        )
        if lower > allowed or upper <= allowed or len(regrets) >= most:
            return Confirmation(regrets.mean(), float(lower), float(upper), len(regrets), allowed)
        more, _ = subject.final_regrets(game, range(len(regrets), 2 * len(regrets)))
        regrets = np.concatenate([regrets, more])
