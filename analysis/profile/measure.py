"""Reduces a game's delays, however many, to a profile of a fixed size."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lagbandit.analysis.profile.facts import Profile

if TYPE_CHECKING:
    from lagbandit.problems.game import Game

POINTS = 400  # on each curve


def measure(game: "Game", losses: str, beta: float, learners: pl.DataFrame, command: list[str]) -> Profile:
    thresholds, starts = game.thresholds, np.unique(np.arange(POINTS) * game.horizon // POINTS)
    shown = (
        np.unique(
            np.searchsorted(thresholds.steps, [0, *np.geomspace(1, game.max_delay + 1, POINTS)], "right")
        )
        - 1
    )
    shares = {f"{share:.0%}": share for share in (0.5, 0.9, 0.99)}
    best = thresholds.best()
    return Profile(
        command=command,
        losses=losses,
        **{name: getattr(game, name) for name in Profile.GAME_FACTS},
        worst_regret=game.losses.worst_regret,
        at_end=int((game.delays == np.arange(game.horizon - 1, -1, -1, dtype=np.int32))[:-1].sum()),
        quantiles={
            name: int(thresholds.steps[np.argmax(thresholds.skipped <= (1 - share) * game.horizon + 1e-6)])
            for name, share in shares.items()
        },
        tail=pl.DataFrame(
            {"delay": thresholds.steps[shown], "later": thresholds.skipped[shown] / game.horizon}
        ),
        outstanding=pl.DataFrame(
            {
                "t": starts + 1,
                "least": np.minimum.reduceat(game.outstanding, starts),
                "most": np.maximum.reduceat(game.outstanding, starts),
            }
        ),
        oracle=pl.DataFrame(thresholds.curve(POINTS)),
        oracle_threshold=best.threshold,
        oracle_skipped=int(best.skipped),
        beta=beta,
        beta_skipped=thresholds.at(beta)[0],
        learners=learners,
    )
