"""What a game costs, by a rule that is the same on every machine, so that the search is too."""

from typing import NamedTuple, Self

from lagbandit.cell import Cell, WorkerPayload
from lagbandit.engine.contract import Learner
from lagbandit.search.space import Space
from lagbandit.sweep.cost import advice_nanoseconds, runs_one_seed

SECONDS = 45.0  # of one core, for a search whose number of games is not given
QUICK_GAME = 0.016  # seconds. If a game costs more, the search first scouts at a shorter horizon.
SHORTEST_SCOUT = 256
FEWEST_GAMES, MOST_GAMES = 48, 6000
CONFIRMING_SEEDS = (16, 64, 256, 1024)


class Pace(NamedTuple):
    seeds: int  # for each game
    per_round: float  # seconds
    per_seed_round: float

    @classmethod
    def of(cls, space: Space, payload: WorkerPayload, seeds: int | None) -> Self:
        """That of the slowest learner with the most arms."""
        arms = max(setting.cell.problem.arms for setting in space.settings)
        slowest, usual = max(_nanoseconds_and_seeds(setting.cell, payload) for setting in space.settings)
        return cls(seeds or usual, (25 + 3 * arms) * 1e-9, slowest * 1e-9)

    def seconds(self, horizon: int, seeds: int | None = None) -> float:
        return 2e-3 + horizon * (self.per_round + (seeds or self.seeds) * self.per_seed_round)

    def games(self, horizon: int, seconds: float) -> int:
        """Some are played with more seeds, hence the factor."""
        return min(max(int(seconds / self.seconds(horizon) / 1.3), FEWEST_GAMES), MOST_GAMES)

    def scouting_horizon(self, horizon: int) -> int:
        while self.seconds(horizon) > QUICK_GAME and horizon >= 4 * SHORTEST_SCOUT:
            horizon //= 4
        return horizon

    def confirming_seeds(self, horizon: int, seconds: float) -> int:
        affordable = (seeds for seeds in CONFIRMING_SEEDS if self.seconds(horizon, seeds) < seconds)
        return max(affordable, default=CONFIRMING_SEEDS[0])


def _nanoseconds_and_seeds(cell: Cell, payload: WorkerPayload) -> tuple[float, int]:
    """The cost of a round for one seed, and the seeds that a game is given. In lanes they come cheap."""
    learner, arms = cell.learner.load(), cell.problem.arms
    advice = advice_nanoseconds(cell, payload)
    if not issubclass(learner, Learner):
        return 6000 + 200 * arms + advice, 2
    in_lanes = learner.cost * (2.4 + 0.5 * arms)
    if runs_one_seed(cell, payload):
        return 10 * in_lanes + 40 + advice, 8
    return in_lanes, 32
