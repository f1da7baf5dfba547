"""The compiled side of each world: what a round shows, what each arm costs, and what the arm played loses.

Regret is weighed with the *costs*. In a table they are the losses, and in a stochastic world the gaps.
"""

from collections.abc import Callable

import numpy as np

from lagbandit.jit.callback import Caller
from lagbandit.jit.coins import Coins
from lagbandit.jit.lanes import Vector, compiled, where
from lagbandit.jit.packing import Compiled
from lagbandit.jit.table import Table
from lagbandit.worlds.environment import Block
from lagbandit.worlds.game import Game
from lagbandit.worlds.losses import spans
from lagbandit.worlds.python_world import PythonWorld, WorldRun
from lagbandit.worlds.reactive import Reactive
from lagbandit.worlds.stochastic import Resampled, Stochastic


class CompiledWorld(Compiled):
    """The simplest world: a table of losses that every seed shares.

    At each checkpoint, regret is measured from `least_cost`, and realised regret from `least_loss`.
    """

    def __init__(self, game: Game) -> None:
        self.table, self.contexts, self.leaders = np.zeros(0), np.zeros(0), game.losses.leaders
        self.least_cost = self.least_loss = game.losses.best

    def load(self, block: Block) -> None:
        self.table = np.ravel(block)

    def begin(self, t: int) -> None:
        """Settle the round's context, before the learner acts."""

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        """Where in `table` the costs of round t start. It is this row of the block.

        The learner has chosen its weights by now, but no arm has been drawn.
        """
        return row * len(weights)

    def context(self) -> int:
        """Where in `contexts` the round's context starts."""
        return 0

    def situation(self) -> int:
        """The context as the policies know it."""
        return 0

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        """The loss of the arm played."""
        return cost

    def loss_of(self, t: int, arm: int, cost: float) -> float:
        """The loss of any arm, for full information."""
        return cost

    def leader(self, checkpoint: int) -> int:
        """The arm that regret is measured against, now that this checkpoint's round has been played."""
        return self.leaders[checkpoint]


class CompiledBernoulli(CompiledWorld):
    """Each seed has its own table of coins, of which only the entries that matter are ever drawn."""

    def __init__(self, game: Game, setting: Stochastic, coins: Coins) -> None:
        super().__init__(game)
        self.table, self.least_cost = setting.means - setting.means.min(), np.zeros(len(game.checkpoints))
        self.coins, self.least_mean = coins, float(setting.means.min())

    def load(self, block: Block) -> None:
        pass

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        return 0

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        return where(self.coins.of_arm(t, arm) < cost + self.least_mean, 1, 0)

    loss_of = play


class CompiledLog(CompiledBernoulli):
    """Draws one of the arm's rows of the log, and leaves its `delay` for the waits."""

    def __init__(self, game: Game, setting: Resampled, coins: Coins) -> None:
        super().__init__(game, setting, coins)
        self.starts, self.losses, self.delays, self.delay = setting.starts, setting.losses, setting.delays, 0

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        start, stop = self.starts[int(arm)], self.starts[int(arm) + 1]
        row = start + int(self.coins.of_arm(t, arm) * (stop - start))
        self.delay = self.delays[row]
        return self.losses[row]


class CompiledReactive(CompiledWorld):
    """Constant losses, except that the arm played last has loss 1."""

    def __init__(self, game: Game, setting: Reactive) -> None:
        self.base, self.table, self.totals = setting.base, setting.base.copy(), np.zeros(game.arms)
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
        best = _lowest(self.totals)
        self.least_cost[checkpoint] = self.totals[best]
        return best


class CompiledPythonWorld(CompiledWorld, Caller):
    """Plays the rounds that a `World` writes in Python, and asks for more when they run out."""

    def __init__(self, game: Game, setting: PythonWorld, seed: int) -> None:
        Caller.__init__(self)
        self.script, self.arms, self.size = WorldRun(setting, seed), game.arms, game.context_size
        rows = len(next(spans(max(game.arms, self.size), game.horizon)))
        self.table, self.losses = np.zeros(rows * self.arms), np.zeros(rows * self.arms)
        self.delays, self.delay = np.zeros(rows * self.arms, np.int64), 0
        self.contexts, self.situations = np.zeros(rows * self.size), np.zeros(rows, np.int64)
        self.played, self.filled, self.row = np.zeros(rows, np.int64), np.zeros(1, np.int64), -1

        self.policies = game.policies.ravel() if game.measure == "best_policy" else np.zeros(0)
        self.by_round, self.least = game.measure == "best_per_round", 0.0
        self.totals = np.zeros(self.arms * (setting.situations if len(self.policies) else 1))  # by situation
        self.least_cost = self.least_loss = np.zeros(len(game.checkpoints))

    def load(self, block: Block) -> None:
        pass

    def answer(self, first: int, second: int, third: int) -> None:
        rounds = self.script.take(len(self.played), self.played[: self.filled[0]])
        self.filled[0] = len(rounds.losses)
        buffers = self.losses, self.table, self.contexts, self.situations, self.delays
        for buffer, values in zip(buffers, rounds, strict=True):
            buffer[: values.size] = values.ravel()

    def begin(self, t: int) -> None:
        self.row += 1
        if self.row == self.filled[0]:
            self.call(0, 0, 0)
            self.row = 0

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        arms = self.arms
        costs = self.table[self.row * arms : (self.row + 1) * arms]
        start = self.situation() * arms if len(self.policies) else 0
        for i in range(arms):
            self.totals[start + i] += costs[i]
        self.least += costs[_lowest(costs)]
        return self.row * arms

    def context(self) -> int:
        return self.row * self.size

    def situation(self) -> int:
        return self.situations[self.row]

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        self.played[self.row], self.delay = int(arm), self.delays[self.row * self.arms + int(arm)]
        return self.loss_of(t, int(arm), cost)

    def loss_of(self, t: int, arm: int, cost: float) -> float:
        return self.losses[self.row * self.arms + arm]

    def leader(self, checkpoint: int) -> int:
        if self.by_round:
            self.least_cost[checkpoint] = self.least
            return _lowest(self.table[self.row * self.arms : (self.row + 1) * self.arms])
        if len(self.policies):
            return self.best_policy(checkpoint)
        self.least_cost[checkpoint] = self.totals[_lowest(self.totals)]
        return _lowest(self.totals)

    def best_policy(self, checkpoint: int) -> int:
        """Note the best policy's cost so far, and return the arm that it favours in this round."""
        arms, count = self.arms, len(self.policies) // len(self.totals)
        best, least = 0, np.inf
        for policy in range(count):
            cost = 0.0
            for entry in range(len(self.totals)):
                cost += (
                    self.totals[entry] * self.policies[(entry // arms * count + policy) * arms + entry % arms]
                )
            if cost < least:
                best, least = policy, cost
        self.least_cost[checkpoint] = least
        favoured, start = 0, (self.situation() * count + best) * arms
        for i in range(arms):
            favoured = i if self.policies[start + i] > self.policies[start + favoured] else favoured
        return favoured


@compiled
def _lowest(values: np.ndarray) -> int:
    best = 0
    for i in range(len(values)):
        best = i if values[i] < values[best] else best
    return best


def stage_for(game: Game, seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
    match setting := game.setting:
        case Resampled():
            return CompiledLog(game, setting, coins())
        case Stochastic():
            return CompiledBernoulli(game, setting, coins())
        case Reactive():
            return CompiledReactive(game, setting)
        case PythonWorld():
            return CompiledPythonWorld(game, setting, seeds.start)
    return CompiledWorld(game)
