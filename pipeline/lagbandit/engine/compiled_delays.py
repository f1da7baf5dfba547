"""Gives the loop each round's delay. The generators that users choose from are in worlds/delay_generators.py.

In the subclasses of `CompiledDelays`, each seed has its own delay.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lagbandit.jit.callback import Caller
from lagbandit.jit.indexing import add_at, gather, pick
from lagbandit.jit.lane_tables import Lanes, Table, entries_of
from lagbandit.jit.lanes import Vector, any_seed, minimum, splat, where, width
from lagbandit.jit.packing import Compiled
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.game import Game

DRAWN_AHEAD = 4096  # the delays that are drawn from a law at once
QUEUED = 1 << 18  # but no more than this over all of a seed's laws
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
        counts = self.game.outstanding[self.game.checkpoints - 1].astype(np.int64)
        return counts[None].repeat(width(), axis=0)


class WorldDelays(CompiledDelays):
    """Delays that the world sets as it gives each loss. Subclasses replace `unclipped`."""

    def __init__(self, game: Game) -> None:
        self.horizon, self.checkpoints, self.next_checkpoint = game.horizon, game.checkpoints, 0
        self.changes = Table(len(game.checkpoints) + 1)  # in the number outstanding
        self.first_step = 1 << len(game.checkpoints).bit_length() >> 1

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
        return self.changes.values[:-1].cumsum(axis=0).T.astype(np.int64)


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
        self.sources, self.source_of, self.arms = sources, np.array(source_of, float), game.arms
        count = len(sources[0])
        self.depth = min(DRAWN_AHEAD, game.horizon, -(-QUEUED // count))
        self.stride = self.depth + 16  # so that the queues do not compete for the same lines of the cache
        self.queues = np.empty(width() * count * self.stride, np.int32)
        self.used = Table(count, self.depth)  # of the delays in each queue
        self.source, self.first_queue = Lanes(), Lanes()
        self.first_queue.values[0] = count * np.arange(width())

    def answer(self, first: int, second: int, third: int) -> None:
        """Refills the queues that this round needs and that are used up, in Python."""
        needed = self.source.values[0].astype(int)
        for lane in np.flatnonzero(self.used.values[needed, np.arange(len(needed))] == self.depth).tolist():
            drawn = self.sources[lane][needed[lane]](self.depth)
            start = self.stride * (lane * len(self.used) + needed[lane])
            np.minimum(drawn, self.horizon, out=self.queues[start : start + len(drawn)], casting="unsafe")
            self.used.values[needed[lane], lane] = 0

    def unclipped(self, t: int, arm: Vector, loss: Vector, world: CompiledWorld) -> Vector:
        source = splat(0)
        if len(self.used) > 1:
            source = gather(self.source_of, arm + where(loss >= 0.5, self.arms, 0))
        used = pick(self.used, source)
        if any_seed(used == self.depth):
            self.source = source
            self.call(0, 0, 0)
            used = pick(self.used, source)
        add_at(self.used, source, 1.0)
        return gather(self.queues, self.stride * (self.first_queue + source) + used)


def delays_for(
    game: Game,
    seeds: range,
    rng: Callable[..., np.random.Generator],
    kept_delays: Callable[[int], np.ndarray] | None,
) -> CompiledDelays:
    """Returns the compiled delays of these seeds. `rng(seed, ...)` gives a stream for drawing delays.

    Where each seed has its own, `kept_delays(seed)` gives them. Without it, they are drawn as the game goes.
    """
    lanes = [*seeds, *[seeds[-1]] * (width() - len(seeds))]  # spare lanes repeat the last seed
    if game.environment.sets_delays:
        return WorldDelays(game)
    if game.arm_laws is not None:
        of_plays = game.arm_laws.low + game.arm_laws.high
        numbers = {law: number for number, law in enumerate(dict.fromkeys(of_plays))}
        sources = [[partial(law.draw, rng(seed, n)) for law, n in numbers.items()] for seed in lanes]
        return DrawnDelays(game, sources, [numbers[law] for law in of_plays])
    if game.own_delays is None or width() == 1:
        return CompiledDelays(game) if game.delay_table is None else TableDelays(game, game.delay_table)
    if kept_delays:
        return DrawnDelays(game, [[_in_order(kept_delays(seed))] for seed in lanes], [0])
    # A law gives the same delays whether they are drawn together or a few at a time.
    return DrawnDelays(game, [[partial(game.delay_law.draw, rng(seed))] for seed in lanes], [0])


def _in_order(delays: np.ndarray) -> Source:
    def source(count: int) -> np.ndarray:
        nonlocal delays
        taken, delays = delays[:count], delays[count:]
        return taken

    return source
