"""An adversary that sees past plays."""

from collections.abc import Callable

import numpy as np

from lagbandit.jit.coins import Coins
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector
from lagbandit.worlds.compiled_world import Block, CompiledWorld, argmin
from lagbandit.worlds.environment import Environment
from lagbandit.worlds.game import Game
from lagbandit.worlds.loss_generators import PerArm, gap_means, listed_means
from lagbandit.worlds.loss_statistics import LossStatistics
from lagbandit.worlds.search_ranges import GAP, searched


@searched(gap=GAP)
class Reactive(Environment):
    """An adversary that reacts: the arm played last has loss 1, and the others have constant losses."""

    traits, one_seed, losses_vary = frozenset({"reactive"}), True, True

    def __init__(self, arms: int, base: PerArm = (), gap: float = 0.5) -> None:
        self.base = listed_means("losses.base", base, arms, gap_means(arms, gap))

    def compiled(self, game: Game, seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
        return CompiledReactive(game, self)

    def high_loss_shares(self, game: Game) -> np.ndarray:
        """Returns the shares under uniform play."""
        return np.where(self.base >= 0.5, 1, 1 / game.arms)

    def statistics(self, game: Game) -> LossStatistics:
        """Returns those that uniform play meets on average. The range of regret covers any play."""
        provoked = game.horizon * self.base + (game.horizon - 1) * (1 - self.base) / game.arms
        return LossStatistics(
            squares=np.full(game.horizon, float((self.base**2).sum() + 1 - self.base.min() ** 2)),
            leaders=np.array([provoked.argmin()]),
            best=np.array([provoked.min()]),
            uniform_regret=float(provoked.mean() - provoked.min()),
            least_regret=-game.horizon * float(1 - self.base.min()),
            worst_regret=game.horizon * float(1 - self.base.min()),
        )


class CompiledReactive(CompiledWorld):
    """Constant losses, except that the arm played last has loss 1."""

    def __init__(self, game: Game, environment: Reactive) -> None:
        self.base, self.table, self.totals = environment.base, environment.base.copy(), np.zeros(game.arms)
        self.least_cost = self.least_loss = np.zeros(len(game.checkpoints))
        self.contexts, self.last = np.zeros(0), -1

    def load(self, block: Block) -> None:
        pass

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        for i in range(len(weights)):
            self.table[i] = 1 if i == self.last else self.base[i]
            self.totals[i] += self.table[i]
        return 0

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        self.last = int(arm)
        return cost

    def leader(self, checkpoint: int) -> int:
        best = argmin(self.totals)
        self.least_cost[checkpoint] = self.totals[best]
        return best
