"""Worlds whose losses are independent in each round, with means that change between periods.

Regret is measured with the means, against the arm that is best over the whole game so far.
"""

from collections.abc import Callable

import numpy as np

from lagbandit import validate
from lagbandit.jit.coins import Coins
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector, where
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.environment import Environment
from lagbandit.worlds.game import Game
from lagbandit.worlds.loss_generators import PerArm
from lagbandit.worlds.loss_statistics import LossStatistics
from lagbandit.worlds.stochastic import Conversions


class Changing(Environment):
    """`period_means` has a row for each period, and `ends` the share of the game at which each one ends."""

    own_draws = True
    period_means: np.ndarray
    ends: np.ndarray

    def compiled(self, game: Game, seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
        return CompiledChanging(game, self, coins())

    def last_rounds(self, game: Game) -> np.ndarray:
        """Returns the last round of each period."""
        return np.rint(self.ends * game.horizon).astype(np.int64)

    def expected_squares(self) -> np.ndarray:
        """Returns E ||l_t||^2 in each period. A loss of 0 or 1 is its own square."""
        return self.period_means.sum(axis=1)

    def high_loss_shares(self, game: Game) -> np.ndarray:
        return np.diff(self.ends, prepend=0) @ self.period_means

    def statistics(self, game: Game) -> LossStatistics:
        last, means = self.last_rounds(game), self.period_means
        lengths = np.diff(last, prepend=0)
        totals = np.zeros((len(game.checkpoints), game.arms))
        for period, length in enumerate(lengths):  # not a matrix product, whose last bits vary by machine
            totals += np.outer((game.checkpoints - last[period] + length).clip(0, length), means[period])
        best = totals.min(axis=1)
        return LossStatistics(
            squares=np.repeat(self.expected_squares(), lengths),
            leaders=totals.argmin(axis=1),
            best=best,
            uniform_regret=float(totals[-1].mean() - best[-1]),
            least_regret=float((lengths * means.min(axis=1)).sum() - best[-1]),
            worst_regret=float((lengths * means.max(axis=1)).sum() - best[-1]),
        )


class ChangingConversions(Changing):
    """Conversions whose best arm changes: after this share of the game, each arm takes another's rate."""

    traits = frozenset({"conversions"})

    def __init__(self, arms: int, rates: PerArm = (), after: float = 0.5) -> None:
        means = Conversions(arms, rates).means
        self.period_means = np.array([means, np.roll(means, 1)])
        self.ends = np.array([validate.number("losses.after", after, 0, 1), 1.0])


class CompiledChanging(CompiledWorld):
    """Draws a 0/1 loss for each seed, with the mean that the arm has in the current period."""

    def __init__(self, game: Game, environment: Changing, coins: Coins) -> None:
        super().__init__(game)
        self.table, self.last_rounds = environment.period_means.ravel(), environment.last_rounds(game)
        self.coins, self.period = coins, 0

    def load(self, block: Block) -> None:
        pass

    def begin(self, t: int) -> None:
        while t > self.last_rounds[self.period]:
            self.period += 1

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        return self.period * len(weights)

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        return where(self.coins.of_arm(t, arm) < cost, 1, 0)

    loss_of = play
