"""Converts a search's time budget into numbers of games and seeds.

The times come from the model in sweep/cost.py. It is the same on every machine, so the search is too.
"""

from dataclasses import replace

from lagbandit.cell import Cell, WorkerPayload
from lagbandit.engine.contract import Contract
from lagbandit.search.space import Space
from lagbandit.sweep.cost import MODEL_WIDTH, modelled_seconds
from lagbandit.sweep.grouping_forecast import grouping_of

SEARCH_SECONDS = 45.0  # of one core, for a search whose number of games is not given
QUICK_GAME_SECONDS = 0.016  # if a game costs more, the search first runs at a shorter horizon
LEAST_PILOT_HORIZON = 256
FEWEST_GAMES, MOST_GAMES = 48, 6000
MEAN_OVERHEAD = 1.3  # on the time of a game, since some games are played with more seeds
CONFIRMING_SEEDS = (16, 64, 256, 1024)


class GameCost:
    """The time that one game of a search takes, for the slowest learner and world in its space."""

    def __init__(self, space: Space, payload: WorkerPayload, seeds: int | None) -> None:
        """`seeds` is the number of seeds for each game, or None for the default."""
        horizon = max(space.horizons)
        # A search records only the last round, and audits nothing.
        cells = (replace(subspace.cell, checkpoints=1, audit=False) for subspace in space.subspaces)
        self._cell = max(cells, key=lambda cell: modelled_seconds(cell, MODEL_WIDTH, payload, horizon))
        self._payload = payload
        self.seeds = seeds or _default_seeds(self._cell, payload)

    def seconds(self, horizon: int, seeds: int | None = None) -> float:
        """Returns the time of one game, with these seeds or else with the search's own number."""
        return modelled_seconds(self._cell, seeds or self.seeds, self._payload, horizon)

    def games(self, horizon: int, seconds: float) -> int:
        """Returns the number of games to try in about this time."""
        return min(max(int(seconds / self.seconds(horizon) / MEAN_OVERHEAD), FEWEST_GAMES), MOST_GAMES)

    def pilot_horizon(self, horizon: int) -> int:
        """Returns a shorter horizon at which games are quick, or `horizon` itself if they already are."""
        while self.seconds(horizon) > QUICK_GAME_SECONDS and horizon >= 4 * LEAST_PILOT_HORIZON:
            horizon //= 4
        return horizon

    def confirming_seeds(self, horizon: int, seconds: float) -> int:
        """Returns the number of seeds that a confirming run can start with in this time."""
        affordable = (seeds for seeds in CONFIRMING_SEEDS if self.seconds(horizon, seeds) < seconds)
        return max(affordable, default=CONFIRMING_SEEDS[0])


def _default_seeds(cell: Cell, payload: WorkerPayload) -> int:
    """Returns the number of seeds for each game. Seeds that share a vector are cheap, so there are more."""
    if not Contract(cell.learner.load()).compiled:
        return 2
    grouping = grouping_of(cell, payload, MODEL_WIDTH, MODEL_WIDTH)
    return 8 if grouping.width == 1 or grouping.learns_apart else MODEL_WIDTH
