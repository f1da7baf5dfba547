"""How long each round waits for its feedback. All but `Delays` depend on the play, and need width 1."""

from collections.abc import Callable

import numpy as np

from lagbandit.jit.callback import Caller
from lagbandit.jit.lanes import Vector
from lagbandit.jit.packing import Compiled
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.game import Game
from lagbandit.worlds.laws import ArmLaws

DRAWN_AHEAD = 4096


class Delays(Compiled):
    """One delay for each round, fixed in advance."""

    def __init__(self, game: Game) -> None:
        self.delays, self.game = game.delays, game

    def announced(self, t: int) -> int:
        return int(self.delays[np.uint64(t - 1)])

    def delay(self, t: int, arm: Vector, loss: Vector, stage: CompiledWorld) -> int:
        return self.announced(t)

    def outstanding(self) -> np.ndarray:
        """At each checkpoint, once the game is over."""
        return self.game.outstanding[self.game.checkpoints - 1].astype(np.int64)


class WorldDelays(Delays):
    """The delay that the world gives with the loss."""

    def __init__(self, game: Game) -> None:
        self.horizon, self.checkpoints, self.passed = game.horizon, game.checkpoints, 0
        self.changes = np.zeros(len(game.checkpoints) + 1, np.int64)  # in the number outstanding

    def announced(self, t: int) -> int:
        return 0  # no learner that would be told it may play here

    def unclipped(self, t: int, arm: int, loss: float, stage: CompiledWorld) -> int:
        return stage.delay  # type: ignore[attr-defined]

    def delay(self, t: int, arm: Vector, loss: Vector, stage: CompiledWorld) -> int:
        delay = min(self.unclipped(t, int(arm), loss, stage), self.horizon - t)
        self.passed += t == self.checkpoints[self.passed]
        if delay and t + delay >= self.checkpoints[self.passed]:
            low, high = self.passed, len(self.checkpoints)  # becomes the first checkpoint after its arrival
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if self.checkpoints[middle] <= t + delay else (low, middle)
            self.changes[self.passed] += 1
            self.changes[low] -= 1
        return delay

    def outstanding(self) -> np.ndarray:
        return self.changes[:-1].cumsum()


class TableDelays(WorldDelays):
    """One delay for each round and arm, fixed in advance."""

    def __init__(self, game: Game, table: np.ndarray) -> None:
        super().__init__(game)
        self.table, self.arms = table.ravel(), game.arms

    def unclipped(self, t: int, arm: int, loss: float, stage: CompiledWorld) -> int:
        return self.table[(t - 1) * self.arms + arm]


class DrawnDelays(WorldDelays, Caller):
    """The next draw from the law of the arm and its loss. Each distinct law has a stack of draws."""

    def __init__(self, game: Game, laws: ArmLaws, rng: Callable[[int], np.random.Generator]) -> None:
        WorldDelays.__init__(self, game)
        Caller.__init__(self)
        numbers = {law: number for number, law in enumerate(dict.fromkeys(laws.low + laws.high))}
        self.sources = [(law, rng(number)) for law, number in numbers.items()]
        self.arms, self.stack_of = game.arms, np.array([numbers[law] for law in laws.low + laws.high])
        self.depth = min(DRAWN_AHEAD, game.horizon)
        self.stacks, self.left = (
            np.zeros(len(numbers) * self.depth, np.int32),
            np.zeros(len(numbers), np.int64),
        )

    def answer(self, stack: int, second: int, third: int) -> None:
        law, rng = self.sources[stack]
        drawn = np.minimum(law.draw(rng, self.depth), self.horizon)
        self.stacks[stack * self.depth : (stack + 1) * self.depth] = drawn
        self.left[stack] = self.depth

    def unclipped(self, t: int, arm: int, loss: float, stage: CompiledWorld) -> int:
        stack = self.stack_of[arm + self.arms * (loss >= 0.5)]  # a branch would be mispredicted
        if not self.left[stack]:
            self.call(stack, 0, 0)
        self.left[stack] -= 1
        return self.stacks[(stack + 1) * self.depth - 1 - self.left[stack]]


def delays_for(game: Game, rng: Callable[[int], np.random.Generator]) -> Delays:
    if game.environment.sets_delays:
        return WorldDelays(game)
    if game.arm_laws is not None:
        return DrawnDelays(game, game.arm_laws, rng)
    return Delays(game) if game.delay_table is None else TableDelays(game, game.delay_table)
