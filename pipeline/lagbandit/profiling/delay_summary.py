"""Computes the `DelaySummary` of a game."""

from math import e, floor

import numpy as np
import polars as pl

from lagbandit.analysis.profile.delay_summary import DelaySummary
from lagbandit.cell import Problem
from lagbandit.worlds.game import Game
from lagbandit.worlds.stochastic import Iid

POINTS = 400  # on each curve


def summarise(game: Game, only_events: bool, arms_assumed: bool) -> DelaySummary:
    """Returns the statistics of the game's delays."""
    thresholds = game.thresholds
    best = thresholds.best()
    # The threshold at which Skipper's theorem is least. Rounded down, it skips the same rounds.
    beta = floor(1000 * thresholds.best(4 * e, e / 2).threshold) / 1000
    return DelaySummary(
        **{name: getattr(game, name) for name in DelaySummary.GAME_FACTS},
        at_end=int(_too_late(game)[:-1].sum()),
        tail=_tail(game),
        outstanding=_outstanding(game),
        oracle=pl.DataFrame(thresholds.curve(POINTS)),
        oracle_threshold=best.threshold,
        oracle_skipped=int(best.skipped),
        beta=beta,
        beta_skipped=thresholds.at(beta)[0],
        only_events=only_events,
        arms_assumed=arms_assumed,
    )


def recorded_game(problem: Problem, delays: np.ndarray, only_events: bool) -> Game:
    """Returns a game with these delays, in which NaN is a row with no feedback. Its losses are never used."""
    delays = np.nan_to_num(np.resize(delays, problem.horizon), nan=0 if only_events else np.inf)
    return Game(problem.arms, problem.horizon, Iid(problem.arms), delays)


def useful_delays(game: Game) -> np.ndarray:
    """Returns the delays of the outcomes that come in time to be used, or all the delays if none does."""
    in_time = ~_too_late(game) & (game.delays <= game.conversion_window)
    return game.delays[in_time] if in_time.any() else game.delays


def _too_late(game: Game) -> np.ndarray:
    """Returns whether each round's feedback comes only at the end of the game."""
    rounds_left = np.arange(game.horizon - 1, -1, -1, dtype=np.int32)
    return game.delays == rounds_left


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
