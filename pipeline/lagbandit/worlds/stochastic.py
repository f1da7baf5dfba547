"""Worlds in which every seed draws its own losses, independently in each round. Regret is pseudo-regret."""

from collections.abc import Callable

import numpy as np

from lagbandit import validate
from lagbandit.jit.coins import Coins
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector, where
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.environment import Environment
from lagbandit.worlds.game import Game
from lagbandit.worlds.loss_generators import PerArm, gap_means, listed_means
from lagbandit.worlds.loss_statistics import LossStatistics
from lagbandit.worlds.search_ranges import SearchRange, searched


class Stochastic(Environment):
    """Losses that are independent in each round, with a fixed mean for each arm."""

    measure, own_draws = "pseudo", True
    means: np.ndarray

    def compiled(self, game: Game, seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
        return CompiledBernoulli(game, self, coins())

    def expected_square(self) -> float:
        """E ||l_t||^2. A loss of 0 or 1 is its own square."""
        return float(self.means.sum())

    def high_loss_shares(self, game: Game) -> np.ndarray:
        return self.means

    def statistics(self, game: Game) -> LossStatistics:
        gaps = self.means - self.means.min()
        return LossStatistics(
            squares=np.full(game.horizon, self.expected_square()),
            leaders=np.full(len(game.checkpoints), self.means.argmin()),
            best=game.checkpoints * self.means.min(),
            uniform_regret=game.horizon * float(gaps.mean()),
            least_regret=0.0,
            worst_regret=game.horizon * float(gaps.max()),
        )


@searched(means=SearchRange(0.0, 1.0, per_arm=True, unless_given="gap"))
class Iid(Stochastic):
    """Independent 0/1 losses with these `means`, or else 0.5 -/+ gap/2. Each run draws its own."""

    def __init__(self, arms: int, means: PerArm = (), gap: float = 0.5) -> None:
        self.means = listed_means("losses.means", means, arms, gap_means(arms, gap))


class RandomMeans(Stochastic):
    """Independent 0/1 losses, with means that each instance draws uniformly from `low` to `high`."""

    def __init__(self, arms: int, rng: np.random.Generator, low: float = 0.0, high: float = 1.0) -> None:
        low = validate.number("losses.low", low, 0, 1)
        self.means = rng.uniform(low, validate.number("losses.high", high, low, 1), arms)


@searched(rates=SearchRange(0.0, 1.0, per_arm=True))
class Conversions(Stochastic):
    """Each play succeeds at its arm's rate. Only successes are reported, and only within the `window`."""

    traits = frozenset({"conversions"})

    def __init__(self, arms: int, rates: PerArm = (), window: int | None = None) -> None:
        self.means = 1 - listed_means("losses.rates", rates, arms, np.where(np.arange(arms), 0.05, 0.1))
        self.window = None if window is None else validate.count("losses.window", window)


class CompiledBernoulli(CompiledWorld):
    """Draws a 0/1 loss for each seed, only for the arm that is asked about."""

    def __init__(self, game: Game, environment: Stochastic, coins: Coins) -> None:
        super().__init__(game)
        self.table = environment.means - environment.means.min()
        self.least_cost = np.zeros(len(game.checkpoints))
        self.coins, self.least_mean = coins, float(environment.means.min())

    def load(self, block: Block) -> None:
        pass

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        return 0

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        return where(self.coins.of_arm(t, arm) < cost + self.least_mean, 1, 0)

    loss_of = play
