"""The feedback models. A channel carries exactly what its model allows, and a learner sees nothing else."""

from typing import NamedTuple

import numpy as np

from lagbandit.engine.lanes import Vector, compiled, splat, where
from lagbandit.engine.learner import Learner, Play
from lagbandit.engine.mailbox import Mailbox
from lagbandit.engine.state import Compiled
from lagbandit.engine.table import Table, grown


class Stamped(NamedTuple):
    """A round and its loss. The learner could have noted the arm and its probability when it played."""

    round: int
    arm: Vector
    loss: Vector
    probability: Vector


class Unstamped(NamedTuple):
    arm: Vector
    loss: Vector


class Anonymous(NamedTuple):
    """The sum of this round's arrivals, and the arm that the learner has just played."""

    arm: Vector
    total: Vector


class Full(NamedTuple):
    round: int
    losses: np.ndarray


class TimestampedChannel(Compiled):
    def __init__(self, arms: int, longest_delay: int) -> None:
        self.mailbox, self.kept = Mailbox(longest_delay), Table(0)

    def reserve(self, rounds: int) -> None:
        self.kept = self.kept.grown(3 * self.mailbox.reserve(rounds))

    def ask(self, learner: Learner, t: int, delay: int) -> Play:
        return learner.act(t)

    def post(self, play: Stamped, delay: int, losses: np.ndarray) -> None:
        row = 3 * self.mailbox.post(play.round, delay)
        self.kept[row], self.kept[row + 1], self.kept[row + 2] = play.arm, play.loss, play.probability

    def opened(self, slot: int) -> Stamped:
        row = 3 * slot
        return Stamped(int(self.mailbox.rounds[slot]), self.kept[row], self.kept[row + 1], self.kept[row + 2])

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            learner.learn(t, self.opened(self.mailbox.take(t)))


class AnnouncedChannel(TimestampedChannel):
    def ask(self, learner: Learner, t: int, delay: int) -> Play:
        return learner.act(t, delay)


class AnonymousChannel(TimestampedChannel):
    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        total = splat(0)
        while self.mailbox.is_due(t):
            total += self.opened(self.mailbox.take(t)).loss
        learner.learn(t, Anonymous(arm, total))


class UnstampedChannel(TimestampedChannel):
    """Arrivals come sorted by arm and loss, since the order in which they were played is hidden."""

    def __init__(self, arms: int, longest_delay: int) -> None:
        super().__init__(arms, longest_delay)
        self.arms, self.losses = Table(0), Table(0)

    def reserve(self, rounds: int) -> None:
        super().reserve(rounds)
        self.arms, self.losses = (table.grown(len(self.kept) // 3) for table in (self.arms, self.losses))

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        count = 0
        while self.mailbox.is_due(t):
            arrival = self.opened(self.mailbox.take(t))
            self.arms[count], self.losses[count] = arrival.arm, arrival.loss
            count += 1
        _sort(self.arms, self.losses, count)
        for i in range(count):
            learner.learn(t, Unstamped(self.arms[i], self.losses[i]))


@compiled
def _sort(first: Table, second: Table, count: int) -> None:
    """Sort each seed's pairs by Pratt's Shellsort, whose comparisons do not depend on the values."""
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


class FullChannel(TimestampedChannel):
    def __init__(self, arms: int, longest_delay: int) -> None:
        self.mailbox, self.arms, self.losses = Mailbox(longest_delay), arms, np.zeros(0)

    def reserve(self, rounds: int) -> None:
        self.losses = grown(self.losses, self.arms * self.mailbox.reserve(rounds))

    def post(self, play: Stamped, delay: int, losses: np.ndarray) -> None:
        start = self.arms * self.mailbox.post(play.round, delay)
        for i in range(self.arms):
            self.losses[start + i] = losses[i]

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            start = self.arms * slot
            learner.learn(t, Full(int(self.mailbox.rounds[slot]), self.losses[start : start + self.arms]))


CHANNELS: dict[str, type[TimestampedChannel]] = {
    "timestamped": TimestampedChannel,
    "announced": AnnouncedChannel,
    "unstamped": UnstampedChannel,
    "anonymous": AnonymousChannel,
    "full": FullChannel,
}
