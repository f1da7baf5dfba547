"""Gives the loop each round's delay. The generators that users choose from are in worlds/delay_generators.py.

In the subclasses of `CompiledDelays` the delay depends on the play, so they run one seed at a time.
"""

from collections.abc import Callable

import numpy as np

from lagbandit.jit.callback import Caller
from lagbandit.jit.lanes import Vector
from lagbandit.jit.packing import Compiled
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.delay_laws import ArmLaws
from lagbandit.worlds.game import Game

DRAWN_AHEAD = 4096  # the delays that are drawn from a law at once


class CompiledDelays(Compiled):
    """One delay for each round, fixed in advance."""

    def __init__(self, game: Game) -> None:
        self.delays, self.game = game.delays, game

    def announced(self, t: int) -> int:
        """Returns the delay of round t, for a learner that is told it before playing."""
        return int(self.delays[np.uint64(t - 1)])

    def delay(self, t: int, arm: Vector, loss: Vector, world: CompiledWorld) -> int:
        """Returns the delay of round t, clipped to the horizon, once the arm has been played."""
        return self.announced(t)

    def outstanding(self) -> np.ndarray:
        """Returns the number of outstanding rounds at each checkpoint, once the game is over."""
        return self.game.outstanding[self.game.checkpoints - 1].astype(np.int64)


class WorldDelays(CompiledDelays):
    """Delays that the world sets as it gives each loss. Subclasses replace `unclipped`."""

    def __init__(self, game: Game) -> None:
        self.horizon, self.checkpoints, self.next_checkpoint = game.horizon, game.checkpoints, 0
        self.changes = np.zeros(len(game.checkpoints) + 1, np.int64)  # in the number outstanding

    def announced(self, t: int) -> int:
        return 0  # unused: learners with announced feedback are refused in these worlds

    def unclipped(self, t: int, arm: int, loss: float, world: CompiledWorld) -> int:
        return world.delay  # type: ignore[attr-defined]

    def delay(self, t: int, arm: Vector, loss: Vector, world: CompiledWorld) -> int:
        delay = min(self.unclipped(t, int(arm), loss, world), self.horizon - t)
        self.next_checkpoint += t == self.checkpoints[self.next_checkpoint]
        if delay and t + delay >= self.checkpoints[self.next_checkpoint]:
            # Find the first checkpoint after the arrival, by bisection.
            low, high = self.next_checkpoint, len(self.checkpoints)
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if self.checkpoints[middle] <= t + delay else (low, middle)
            self.changes[self.next_checkpoint] += 1
            self.changes[low] -= 1
        return delay

    def outstanding(self) -> np.ndarray:
        return self.changes[:-1].cumsum()


class TableDelays(WorldDelays):
    """One delay for each round and arm, fixed in advance."""

    def __init__(self, game: Game, table: np.ndarray) -> None:
        super().__init__(game)
        self.table, self.arms = table.ravel(), game.arms

    def unclipped(self, t: int, arm: int, loss: float, world: CompiledWorld) -> int:
        return self.table[(t - 1) * self.arms + arm]


class DrawnDelays(WorldDelays, Caller):
    """Delays drawn from a law that depends on the arm and its loss. Each law has a stack of draws."""

    def __init__(self, game: Game, laws: ArmLaws, rng: Callable[[int], np.random.Generator]) -> None:
        WorldDelays.__init__(self, game)
        Caller.__init__(self)
        numbers = {law: number for number, law in enumerate(dict.fromkeys(laws.low + laws.high))}
        self.sources = [(law, rng(number)) for law, number in numbers.items()]
        self.arms, self.stack_of = game.arms, np.array([numbers[law] for law in laws.low + laws.high])
        self.depth = min(DRAWN_AHEAD, game.horizon)
        self.stacks = np.zeros(len(numbers) * self.depth, np.int32)
        self.left = np.zeros(len(numbers), np.int64)  # the unused draws in each stack

    def answer(self, stack: int, second: int, third: int) -> None:
        """Fills an empty stack with new draws, in Python."""
        law, rng = self.sources[stack]
        drawn = np.minimum(law.draw(rng, self.depth), self.horizon)
        self.stacks[stack * self.depth : (stack + 1) * self.depth] = drawn
        self.left[stack] = self.depth

    def unclipped(self, t: int, arm: int, loss: float, world: CompiledWorld) -> int:
        stack = self.stack_of[arm + self.arms * (loss >= 0.5)]  # a branch would be mispredicted
        if not self.left[stack]:
            self.call(stack, 0, 0)
        self.left[stack] -= 1
        return self.stacks[(stack + 1) * self.depth - 1 - self.left[stack]]


def delays_for(game: Game, rng: Callable[[int], np.random.Generator]) -> CompiledDelays:
    """Returns the compiled delays for a game. `rng(n)` gives the generator for its n-th law."""
    if game.environment.sets_delays:
        return WorldDelays(game)
    if game.arm_laws is not None:
        return DrawnDelays(game, game.arm_laws, rng)
    return CompiledDelays(game) if game.delay_table is None else TableDelays(game, game.delay_table)
