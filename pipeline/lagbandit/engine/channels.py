"""Channels, which hold feedback until it arrives and then pass it to the learner.

There is a channel for each feedback model. It passes exactly what its model allows, and the learner sees
nothing else of the world. Here feedback arrives in the same rounds for all the seeds in a loop. Where it does
not, lane_channels.py takes over.
"""

import numpy as np

from lagbandit.engine.contract import Learner, Play
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Conversion, Full, Stamped, Unstamped
from lagbandit.engine.mailbox import Mailbox
from lagbandit.jit.lane_tables import Table, grown
from lagbandit.jit.lanes import Vector, compiled, splat, where
from lagbandit.jit.packing import Compiled
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.game import Game


class Channel(Compiled):
    """The channel for timestamped feedback, and the base class of the others.

    `pending` has three rows for each slot of the mailbox: an arm, its loss and its probability.
    """

    def __init__(self, game: Game) -> None:
        self.mailbox, self.pending = Mailbox(self.longest_delay(game)), Table(0)
        self.horizon, self.discarded = game.horizon, 0

    def longest_delay(self, game: Game) -> int:
        """Returns the longest that the channel could hold a round's feedback."""
        return game.longest_useful_delay

    def reserve(self, rounds: int) -> None:
        """Makes room for the feedback of `rounds` more rounds."""
        self.pending = self.pending.grown(3 * self.mailbox.reserve(rounds))

    def ask(self, learner: Learner, t: int, delay: int, world: CompiledWorld) -> Play:
        """Returns the learner's play in round t, after showing it what the model allows."""
        return learner.act(t)

    def send(
        self, play: Stamped, delay: Vector, kept: Vector, world: CompiledWorld, costs: np.ndarray
    ) -> None:
        """Posts the outcome of a round, or counts it as discarded if it is not `kept`."""
        self.discarded += not kept
        if kept and play.round + int(delay) < self.horizon:  # later feedback could change no play
            self.post(play, int(delay), world, costs)

    def post(self, play: Stamped, delay: int, world: CompiledWorld, costs: np.ndarray) -> None:
        """Accepts the outcome of a round, which will arrive after `delay` more rounds."""
        self.store(play, delay)

    def store(self, play: Stamped, delay: int) -> int:
        """Stores a round's outcome until it is due, and returns its slot."""
        slot = self.mailbox.post(play.round, delay)
        row = 3 * slot
        self.pending[row], self.pending[row + 1], self.pending[row + 2] = (
            play.arm,
            play.loss,
            play.probability,
        )
        return slot

    def read(self, slot: int) -> Stamped:
        row = 3 * slot
        return Stamped(
            int(self.mailbox.rounds[slot]), self.pending[row], self.pending[row + 1], self.pending[row + 2]
        )

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        """Gives the learner all that arrives at the end of round t, in which it played `arm`."""
        while self.mailbox.is_due(t):
            learner.learn(t, self.read(self.mailbox.take(t)))


class AnnouncedChannel(Channel):
    def ask(self, learner: Learner, t: int, delay: int, world: CompiledWorld) -> Play:
        return learner.act(t, delay)


class AnonymousChannel(Channel):
    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        total = splat(0)
        while self.mailbox.is_due(t):
            total += self.read(self.mailbox.take(t)).loss
        learner.learn(t, Anonymous(arm, total))


class UnstampedChannel(Channel):
    """Delivers arrivals sorted by arm and loss, to hide the order in which they were played."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.arms, self.losses = Table(0), Table(0)

    def reserve(self, rounds: int) -> None:
        super().reserve(rounds)
        self.arms, self.losses = (table.grown(len(self.pending) // 3) for table in (self.arms, self.losses))

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        count = 0
        while self.mailbox.is_due(t):
            arrival = self.read(self.mailbox.take(t))
            self.arms[count], self.losses[count] = arrival.arm, arrival.loss
            count += 1
        sort_pairs(self.arms, self.losses, count)
        for i in range(count):
            learner.learn(t, Unstamped(self.arms[i], self.losses[i]))


@compiled
def sort_pairs(first: Table, second: Table, count: int) -> None:
    """Sorts each seed's pairs by Pratt's Shellsort, whose comparisons do not depend on the values."""
    power_of_two = 1
    while 2 * power_of_two < count:
        power_of_two *= 2
    while power_of_two:
        gap = power_of_two
        while 3 * gap < count:
            gap *= 3
        while gap:
            for i in range(count - gap):
                a, b, x, y = first[i], first[i + gap], second[i], second[i + gap]
                swap = (a > b) | ((a == b) & (x > y))
                first[i], first[i + gap] = where(swap, b, a), where(swap, a, b)
                second[i], second[i + gap] = where(swap, y, x), where(swap, x, y)
            gap = gap // 3 if gap > power_of_two else 0
        power_of_two //= 2


class FullChannel(Channel):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.arms, self.losses = game.arms, np.zeros(0)

    def reserve(self, rounds: int) -> None:
        self.losses = grown(self.losses, self.arms * self.mailbox.reserve(rounds))

    def post(self, play: Stamped, delay: int, world: CompiledWorld, costs: np.ndarray) -> None:
        start = self.arms * self.mailbox.post(play.round, delay)
        for i in range(self.arms):
            self.losses[start + i] = world.loss_of(play.round, i, costs[i])

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            start = self.arms * slot
            learner.learn(t, Full(int(self.mailbox.rounds[slot]), self.losses[start : start + self.arms]))


class ConversionChannel(Channel):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.window = game.conversion_window

    def longest_delay(self, game: Game) -> int:
        return min(game.longest_useful_delay, game.conversion_window)

    def post(self, play: Stamped, delay: int, world: CompiledWorld, costs: np.ndarray) -> None:
        if play.loss < 1 and delay <= self.window:
            self.store(play, delay)

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            play = self.read(self.mailbox.take(t))
            learner.learn(t, Conversion(play.round, play.arm, 1 - play.loss))


class ContextualChannel(Channel):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.size, self.contexts = game.context_size, np.zeros(0)  # by slot

    def reserve(self, rounds: int) -> None:
        super().reserve(rounds)
        self.contexts = grown(self.contexts, self.size * len(self.pending) // 3)

    def ask(self, learner: Learner, t: int, delay: int, world: CompiledWorld) -> Play:
        start = world.context_start()
        return learner.act(t, world.contexts[start : start + self.size])

    def post(self, play: Stamped, delay: int, world: CompiledWorld, costs: np.ndarray) -> None:
        start = self.size * self.store(play, delay)
        for i in range(self.size):
            self.contexts[start + i] = world.contexts[world.context_start() + i]

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            round, played, loss, probability = self.read(slot)
            context = self.contexts[self.size * slot : self.size * (slot + 1)]
            learner.learn(t, Contextual(round, played, loss, probability, context))


class AdviceChannel(Channel):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.size, self.policies = game.policy_count * game.arms, game.policies.ravel()
        self.context_indices = np.zeros(0, np.int64)  # by slot

    def reserve(self, rounds: int) -> None:
        super().reserve(rounds)
        self.context_indices = grown(self.context_indices, len(self.pending) // 3)

    def ask(self, learner: Learner, t: int, delay: int, world: CompiledWorld) -> Play:
        start = self.size * world.context_index()
        return learner.act(t, self.policies[start : start + self.size])

    def post(self, play: Stamped, delay: int, world: CompiledWorld, costs: np.ndarray) -> None:
        self.context_indices[self.store(play, delay)] = world.context_index()

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            round, played, loss, probability = self.read(slot)
            start = self.size * self.context_indices[slot]
            learner.learn(
                t, Advised(round, played, loss, probability, self.policies[start : start + self.size])
            )
