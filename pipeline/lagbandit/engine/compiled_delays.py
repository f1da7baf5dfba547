"""Gives the loop each round's delay. The generators that users choose from are in worlds/delay_generators.py.

In the subclasses of `CompiledDelays`, each seed has its own delay.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lagbandit.jit.callback import Caller
from lagbandit.jit.indexing import add_at, gather
from lagbandit.jit.lane_tables import Lanes, Table, entries_of
from lagbandit.jit.lanes import Vector, any_seed, minimum, splat, where
from lagbandit.jit.one_lane import one_lane
from lagbandit.jit.packing import Compiled
from lagbandit.jit.widths import width
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.game import Game

# A law gives the same delays however many are drawn at once, so these two change no result.
DRAWN_AHEAD = 4096  # the most delays that are drawn from a law at once
QUEUED = 1 << 18  # the most over all of a seed's laws
Source = Callable[[int], np.ndarray]  # returns the next so many delays


class CompiledDelays(Compiled):
    """One delay for each round, fixed in advance."""

    def __init__(self, game: Game) -> None:
        self.delays, self.game = game.delays, game

    def announced(self, t: int) -> int:
        """Returns the delay of round t, for a learner that is told it before playing."""
        return int(self.delays[np.uint64(t - 1)])

    def delay(self, t: int, arm: Vector, loss: Vector, world: CompiledWorld) -> Vector:
        """Returns the delay of round t, clipped to the horizon, once the arm has been played."""
        return self.announced(t)

    def outstanding(self) -> np.ndarray:
        """Returns the number of outstanding rounds by lane and checkpoint, once the game is over."""
        return self.game.outstanding[None, self.game.checkpoints - 1].repeat(width(), axis=0)


class WorldDelays(CompiledDelays):
    """Delays that the world sets as it gives each loss. Subclasses replace `unclipped`."""

    def __init__(self, game: Game) -> None:
        self.horizon, self.checkpoints, self.next_checkpoint = game.horizon, game.checkpoints, 0
        self.changes = Table(len(game.checkpoints) + 1)  # in the number outstanding
        self.first_step = 2 ** (len(game.checkpoints).bit_length() - 1)  # of the bisection

    def announced(self, t: int) -> int:
        return 0  # unused: a learner with announced feedback is never given these delays

    def unclipped(self, t: int, arm: Vector, loss: Vector, world: CompiledWorld) -> Vector:
        return world.delay  # type: ignore[attr-defined]

    def delay(self, t: int, arm: Vector, loss: Vector, world: CompiledWorld) -> Vector:
        delay = minimum(self.unclipped(t, arm, loss, world), self.horizon - t)
        self.next_checkpoint += t == self.checkpoints[self.next_checkpoint]
        if t < self.horizon and any_seed(t + delay >= self.checkpoints[self.next_checkpoint]):
            self.changes[self.next_checkpoint] += 1
            add_at(self.changes, self.checkpoints_by(t + delay), -1.0)
        return delay

    def checkpoints_by(self, round: Vector) -> Vector:
        """Returns the number of checkpoints up to a round that is still to come, by bisection."""
        count, step, most = splat(self.next_checkpoint), self.first_step, len(self.checkpoints)
        while step:
            if self.next_checkpoint + step <= most:
                more = minimum(count + step, most)
                count = where(gather(self.checkpoints, more - 1) <= round, more, count)
            step >>= 1
        return count

    def outstanding(self) -> np.ndarray:
        return self.changes.values[:-1].cumsum(axis=0).T


class TableDelays(WorldDelays):
    """One delay for each round and arm, fixed in advance."""

    def __init__(self, game: Game, table: np.ndarray) -> None:
        super().__init__(game)
        self.table, self.arms = table.ravel(), game.arms

    def unclipped(self, t: int, arm: Vector, loss: Vector, world: CompiledWorld) -> Vector:
        return gather(entries_of(self.table, (t - 1) * self.arms, self.arms), arm)


class DrawnDelays(WorldDelays, Caller):
    """Delays that Python draws ahead of the play. Each lane has a queue of them for each of its sources.

    `source_of` numbers the source of each arm with a loss below 1/2, and then of each arm with another loss.
    """

    def __init__(self, game: Game, sources: Sequence[Sequence[Source]], source_of: Sequence[int]) -> None:
        WorldDelays.__init__(self, game)
        Caller.__init__(self)
        self.sources, self.lanes, self.count = sources, width(), len(sources[0])
        self.source_of, self.arms = np.array(source_of, np.uint32), game.arms
        self.depth = min(DRAWN_AHEAD, -(-min(game.horizon, QUEUED) // self.count))
        self.stride = self.depth + 16  # so that the queues do not compete for the same lines of the cache
        self.queues = np.empty(self.lanes * self.count * self.stride, np.int32)
        self.used = np.full(self.lanes * self.count, self.depth, np.uint32)  # by queue
        self.play: Vector = Lanes()  # the round's index in `source_of`
        self.drawn: Vector = Lanes()

    def answer(self, queue: int, second: int, third: int) -> None:
        """Refills a queue that is used up, in Python."""
        drawn, start = self.sources[queue // self.count][queue % self.count](self.depth), queue * self.stride
        np.minimum(drawn, self.horizon, out=self.queues[start : start + len(drawn)], casting="unsafe")
        self.used[queue] = 0

    def unclipped(self, t: int, arm: Vector, loss: Vector, world: CompiledWorld) -> Vector:
        self.play = arm + where(loss >= 0.5, self.arms, 0)
        for lane in range(self.lanes):
            source = self.source_of[np.uint64(one_lane(self, lane).read_play())]
            queue = np.uint64(lane * self.count + source)
            if self.used[queue] == self.depth:
                self.call(int(queue), 0, 0)
            one_lane(self, lane).write(self.queues[queue * np.uint64(self.stride) + self.used[queue]])
            self.used[queue] += 1
        return self.drawn

    # Code for all the lanes reaches one lane's numbers through these two.
    def read_play(self) -> int:
        return int(self.play)

    def write(self, delay: int) -> None:
        self.drawn = delay


def delays_for(
    game: Game,
    seeds: range,
    rng: Callable[[int, int], np.random.Generator],
    kept_delays: Callable[[int], np.ndarray] | None,
) -> CompiledDelays:
    """Returns the compiled delays of these seeds. `rng(seed, n)` gives the generator for the arms' n-th law.

    Where each seed has its own, `kept_delays(seed)` gives them. Without it, they are drawn as the game goes.
    """
    lanes = (seeds[min(lane, len(seeds) - 1)] for lane in range(width()))  # spare lanes repeat the last seed
    if game.environment.sets_delays:
        return WorldDelays(game)
    if game.arm_laws is not None:
        of_plays = game.arm_laws.low + game.arm_laws.high
        numbers = {law: number for number, law in enumerate(dict.fromkeys(of_plays))}
        sources = [[partial(law.draw, rng(seed, n)) for law, n in numbers.items()] for seed in lanes]
        return DrawnDelays(game, sources, [numbers[law] for law in of_plays])
    if game.own_delays is None or width() == 1:
        return CompiledDelays(game) if game.delay_table is None else TableDelays(game, game.delay_table)
    own = [_in_order(kept_delays(seed)) if kept_delays else game.own_delay_source(seed) for seed in lanes]
    return DrawnDelays(game, [[source] for source in own], [0] * (2 * game.arms))  # one source for any play


def _in_order(delays: np.ndarray) -> Source:
    def source(count: int) -> np.ndarray:
        nonlocal delays
        taken, delays = delays[:count], delays[count:]
        return taken

    return source
