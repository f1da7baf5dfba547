"""Summarises a game's delays, however many there are, in a `Profile` of a fixed size."""

import numpy as np
import polars as pl

from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.recommendation import Recommendation
from lagbandit.analysis.profile.result import Profile
from lagbandit.worlds.game import Game

POINTS = 400  # on each curve
QUANTILES = (0.5, 0.9, 0.99)


def summarise(
    game: Game,
    source: DataSource,
    beta: float,
    learners: pl.DataFrame,
    command: list[str],
    recommendation: Recommendation | None,
) -> Profile:
    """Returns the profile: the statistics of the game's delays, together with the other arguments."""
    thresholds = game.thresholds
    best = thresholds.best()
    return Profile(
        command=command,
        source=source,
        recommendation=recommendation,
        **{name: getattr(game, name) for name in Profile.GAME_FACTS},
        worst_regret=game.losses.worst_regret,
        at_end=int(_too_late(game)[:-1].sum()),
        quantiles={f"{share:.0%}": _quantile(game, share) for share in QUANTILES},
        tail=_tail(game),
        outstanding=_outstanding(game),
        oracle=pl.DataFrame(thresholds.curve(POINTS)),
        oracle_threshold=best.threshold,
        oracle_skipped=int(best.skipped),
        beta=beta,
        beta_skipped=thresholds.at(beta)[0],
        learners=learners,
    )


def useful_delays(game: Game) -> np.ndarray:
    """Returns the delays of the outcomes that come in time to be used, or all the delays if none does."""
    in_time = ~_too_late(game) & (game.delays <= game.conversion_window)
    return game.delays[in_time] if in_time.any() else game.delays


def _too_late(game: Game) -> np.ndarray:
    """Returns whether each round's feedback comes only at the end of the game."""
    rounds_left = np.arange(game.horizon - 1, -1, -1, dtype=np.int32)
    return game.delays == rounds_left


def _quantile(game: Game, share: float) -> int:
    few_are_later = game.thresholds.skipped <= (1 - share) * game.horizon + 1e-6
    return int(game.thresholds.steps[few_are_later.argmax()])


def _tail(game: Game) -> pl.DataFrame:
    """Returns the share of rounds that wait longer than each of some log-spaced delays."""
    steps, later = game.thresholds.steps, game.thresholds.skipped
    places = [0, *np.geomspace(1, game.max_delay + 1, POINTS)]
    shown = np.unique(np.searchsorted(steps, places, "right") - 1)
    return pl.DataFrame({"delay": steps[shown], "later": later[shown] / game.horizon})


def _outstanding(game: Game) -> pl.DataFrame:
    """Returns the least and the most rounds outstanding in each stretch of the game."""
    starts = np.unique(np.arange(POINTS) * game.horizon // POINTS)
    least, most = (extreme.reduceat(game.outstanding, starts) for extreme in (np.minimum, np.maximum))
    return pl.DataFrame({"t": starts + 1, "least": least, "most": most})
