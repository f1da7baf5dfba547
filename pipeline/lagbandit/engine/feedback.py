"""The feedback models. A channel carries exactly what its model allows, and a learner sees nothing else."""

from typing import ClassVar, NamedTuple

import numpy as np

from lagbandit.engine.contract import Learner, Play
from lagbandit.engine.mailbox import Mailbox
from lagbandit.jit.lanes import Vector, compiled, splat, where
from lagbandit.jit.packing import Compiled
from lagbandit.jit.table import Table, grown
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.game import Game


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


class Conversion(NamedTuple):
    """A round that earned a reward, which is 1 - its loss. The others are never heard of."""

    round: int
    arm: Vector
    reward: Vector


class Contextual(NamedTuple):
    """`Stamped`, with the context that the round was played in."""

    round: int
    arm: Vector
    loss: Vector
    probability: Vector
    context: np.ndarray


class Advised(NamedTuple):
    """`Stamped`, with each policy's distribution over the arms in that round."""

    round: int
    arm: Vector
    loss: Vector
    probability: Vector
    advice: np.ndarray


class TimestampedChannel(Compiled):
    one_seed: ClassVar[bool] = False  # whether it carries what lanes cannot hold

    def __init__(self, game: Game) -> None:
        self.mailbox, self.kept = Mailbox(game.longest_useful_delay), Table(0)

    def reserve(self, rounds: int) -> None:
        self.kept = self.kept.grown(3 * self.mailbox.reserve(rounds))

    def ask(self, learner: Learner, t: int, delay: int, stage: CompiledWorld) -> Play:
        return learner.act(t)

    def post(self, play: Stamped, delay: int, stage: CompiledWorld, costs: np.ndarray) -> None:
        self.keep(play, delay)

    def keep(self, play: Stamped, delay: int) -> int:
        slot = self.mailbox.post(play.round, delay)
        row = 3 * slot
        self.kept[row], self.kept[row + 1], self.kept[row + 2] = play.arm, play.loss, play.probability
        return slot

    def opened(self, slot: int) -> Stamped:
        row = 3 * slot
        return Stamped(int(self.mailbox.rounds[slot]), self.kept[row], self.kept[row + 1], self.kept[row + 2])

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            learner.learn(t, self.opened(self.mailbox.take(t)))


class AnnouncedChannel(TimestampedChannel):
    def ask(self, learner: Learner, t: int, delay: int, stage: CompiledWorld) -> Play:
        return learner.act(t, delay)


class AnonymousChannel(TimestampedChannel):
    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        total = splat(0)
        while self.mailbox.is_due(t):
            total += self.opened(self.mailbox.take(t)).loss
        learner.learn(t, Anonymous(arm, total))


class UnstampedChannel(TimestampedChannel):
    """Arrivals come sorted by arm and loss, since the order in which they were played is hidden."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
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
    def __init__(self, game: Game) -> None:
        self.mailbox, self.arms, self.losses = Mailbox(game.longest_useful_delay), game.arms, np.zeros(0)

    def reserve(self, rounds: int) -> None:
        self.losses = grown(self.losses, self.arms * self.mailbox.reserve(rounds))

    def post(self, play: Stamped, delay: int, stage: CompiledWorld, costs: np.ndarray) -> None:
        start = self.arms * self.mailbox.post(play.round, delay)
        for i in range(self.arms):
            self.losses[start + i] = stage.loss_of(play.round, i, costs[i])

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            start = self.arms * slot
            learner.learn(t, Full(int(self.mailbox.rounds[slot]), self.losses[start : start + self.arms]))


class ConversionChannel(TimestampedChannel):
    one_seed = True

    def __init__(self, game: Game) -> None:
        self.window = game.conversion_window
        self.mailbox, self.kept = Mailbox(min(game.longest_useful_delay, self.window)), Table(0)

    def post(self, play: Stamped, delay: int, stage: CompiledWorld, costs: np.ndarray) -> None:
        if play.loss < 1 and delay <= self.window:
            self.keep(play, delay)

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            play = self.opened(self.mailbox.take(t))
            learner.learn(t, Conversion(play.round, play.arm, 1 - play.loss))


class ContextualChannel(TimestampedChannel):
    one_seed = True

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.size, self.contexts = game.context_size, np.zeros(0)  # by slot

    def reserve(self, rounds: int) -> None:
        super().reserve(rounds)
        self.contexts = grown(self.contexts, self.size * len(self.kept) // 3)

    def ask(self, learner: Learner, t: int, delay: int, stage: CompiledWorld) -> Play:
        return learner.act(t, stage.contexts[stage.context() : stage.context() + self.size])

    def post(self, play: Stamped, delay: int, stage: CompiledWorld, costs: np.ndarray) -> None:
        start = self.size * self.keep(play, delay)
        for i in range(self.size):
            self.contexts[start + i] = stage.contexts[stage.context() + i]

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            round, played, loss, probability = self.opened(slot)
            context = self.contexts[self.size * slot : self.size * (slot + 1)]
            learner.learn(t, Contextual(round, played, loss, probability, context))


class AdviceChannel(TimestampedChannel):
    one_seed = True

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.size, self.policies = game.policy_count * game.arms, game.policies.ravel()
        self.situations = np.zeros(0, np.int64)  # by slot

    def reserve(self, rounds: int) -> None:
        super().reserve(rounds)
        self.situations = grown(self.situations, len(self.kept) // 3)

    def ask(self, learner: Learner, t: int, delay: int, stage: CompiledWorld) -> Play:
        start = self.size * stage.situation()
        return learner.act(t, self.policies[start : start + self.size])

    def post(self, play: Stamped, delay: int, stage: CompiledWorld, costs: np.ndarray) -> None:
        self.situations[self.keep(play, delay)] = stage.situation()

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            round, played, loss, probability = self.opened(slot)
            start = self.size * self.situations[slot]
            learner.learn(
                t, Advised(round, played, loss, probability, self.policies[start : start + self.size])
            )


CHANNELS: dict[str, type[TimestampedChannel]] = {
    "timestamped": TimestampedChannel,
    "announced": AnnouncedChannel,
    "unstamped": UnstampedChannel,
    "anonymous": AnonymousChannel,
    "full": FullChannel,
    "conversions": ConversionChannel,
    "contextual": ContextualChannel,
    "advice": AdviceChannel,
}
