"""Channels for seeds that share a loop, but whose feedback arrives in different rounds.

The learner acts for all the seeds at once, and learns for one seed at a time, in that seed's lane. The seeds
share one mailbox, so that a round has one loop of unforeseeable length, and not one for each seed.
"""

from math import inf

import numpy as np

from lagbandit.engine.channels import sort_pairs
from lagbandit.engine.contract import Learner, Play
from lagbandit.engine.feedback import Anonymous, Conversion, Stamped, Unstamped
from lagbandit.engine.mailbox import Mailbox
from lagbandit.jit.lane_tables import Lanes, Table, grown
from lagbandit.jit.lanes import Vector, where
from lagbandit.jit.one_lane import one_lane
from lagbandit.jit.packing import Compiled
from lagbandit.jit.widths import width
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.game import Game

NEVER = -1  # in place of the delay of feedback that is not posted
COLUMNS = np.uint64(4)
LANE, ARM, LOSS, PROBABILITY = (np.uint64(column) for column in range(COLUMNS))


class LaneChannel(Compiled):
    """The channel for timestamped feedback, and the base class of the others.

    `pending` has a row for each slot of the mailbox: a lane, its arm, its loss and its probability.
    """

    def __init__(self, game: Game) -> None:
        self.horizon, self.lanes = game.horizon, width()
        self.mailbox, self.pending = Mailbox(self.longest_delay(game), self.lanes), np.zeros(0)
        self.outgoing = Table(4)  # the round's delay, arm, loss and probability
        self.arrived = np.zeros(0, np.uint32)  # the slots that are due in the round
        self.arrived_lanes = np.zeros(0, np.uint8)
        self.discarded: Vector = Lanes()

    def longest_delay(self, game: Game) -> int:
        """Returns the longest that the channel could hold a round's feedback."""
        return game.longest_delay_of_any_seed

    def reserve(self, rounds: int) -> None:
        """Makes room for the feedback of `rounds` more rounds."""
        if (slots := self.mailbox.reserve(rounds)) > len(self.arrived):
            self.pending = grown(self.pending, int(COLUMNS) * slots)
            self.arrived, self.arrived_lanes = np.empty(slots, np.uint32), np.empty(slots, np.uint8)

    def ask(self, learner: Learner, t: int, delay: int, world: CompiledWorld) -> Play:
        return learner.act(t)

    def send(
        self, play: Stamped, delay: Vector, kept: Vector, world: CompiledWorld, costs: np.ndarray
    ) -> None:
        """Posts each seed's outcome of a round, or counts it as discarded if it is not `kept`."""
        self.discarded += where(kept, 0, 1)
        useful = where(play.round + delay < self.horizon, self.reported(play, delay), NEVER)
        self.outgoing[0], self.outgoing[1] = where(kept, useful, NEVER), play.arm
        self.outgoing[2], self.outgoing[3] = play.loss, play.probability
        for lane in range(self.lanes):
            wait, arm, loss, probability = one_lane(self, lane).read_outgoing()
            if wait != NEVER:
                row, pending = COLUMNS * np.uint64(self.mailbox.post(play.round, int(wait))), self.pending
                pending[row + LANE], pending[row + ARM] = lane, arm
                pending[row + LOSS], pending[row + PROBABILITY] = loss, probability

    def reported(self, play: Stamped, delay: Vector) -> Vector:
        """Returns the delay, or `NEVER` for a seed whose outcome the model does not report."""
        return delay

    def read_outgoing(self) -> tuple[float, float, float, float]:
        return self.outgoing[0], self.outgoing[1], self.outgoing[2], self.outgoing[3]

    def collect(self, t: int) -> int:
        """Lists the arrivals of round t, and returns their number.

        Reading their lanes here brings their rows into the cache together, and not one for each `learn`.
        """
        count = np.uint64(0)
        while self.mailbox.is_due(t):
            self.arrived[count] = slot = np.uint64(self.mailbox.take(t))
            self.arrived_lanes[count] = self.pending[COLUMNS * slot + LANE]
            count += np.uint64(1)
        return int(np.int64(count))

    def arrival(self, number: int) -> tuple[int, Stamped]:
        """Returns the lane and the outcome of an arrival that `collect` has listed."""
        slot, pending = np.uint64(self.arrived[np.uint64(number)]), self.pending
        row, round = COLUMNS * slot, int(self.mailbox.rounds[slot])
        play = Stamped(round, pending[row + ARM], pending[row + LOSS], pending[row + PROBABILITY])
        return self.arrived_lanes[np.uint64(number)], play

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        for number in range(self.collect(t)):
            lane, play = self.arrival(number)
            one_lane(learner, lane).learn(t, play)


class ConversionLaneChannel(LaneChannel):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.window = game.conversion_window

    def longest_delay(self, game: Game) -> int:
        return min(game.longest_delay_of_any_seed, game.conversion_window)

    def reported(self, play: Stamped, delay: Vector) -> Vector:
        return where((play.loss < 1) & (delay <= self.window), delay, NEVER)

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        for number in range(self.collect(t)):
            lane, play = self.arrival(number)
            one_lane(learner, lane).learn(t, Conversion(play.round, play.arm, 1 - play.loss))


class AnonymousLaneChannel(LaneChannel):
    """Every seed gets one message in each round, so they learn together."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.total: Vector = Lanes()

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        self.total = 0.0
        for number in range(self.collect(t)):
            lane, play = self.arrival(number)
            one_lane(self, lane).add(play.loss)
        learner.learn(t, Anonymous(arm, self.total))

    def add(self, loss: float) -> None:
        self.total += loss


class UnstampedLaneChannel(LaneChannel):
    """Sorts each seed's arrivals, as `UnstampedChannel` does. Infinite arms fill up the shorter columns."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.arms, self.losses = Table(0), Table(0)
        self.counts = np.zeros(self.lanes, np.int64)

    def reserve(self, rounds: int) -> None:
        super().reserve(rounds)
        most = min(self.mailbox.used + rounds, len(self.mailbox.newest))  # that one seed could have pending
        if most > len(self.arms):  # nothing is copied, so only the rows that a round uses take memory
            self.arms, self.losses = Table(2 * most), Table(2 * most)

    def deliver(self, learner: Learner, t: int, arm: Vector) -> None:
        rows = 0
        for number in range(self.collect(t)):
            lane, play = self.arrival(number)
            if self.counts[lane] == rows:
                self.arms[rows] = inf
                rows += 1
            one_lane(self, lane).put(self.counts[lane], play)
            self.counts[lane] += 1
        sort_pairs(self.arms, self.losses, rows)
        for lane in range(self.lanes):
            for row in range(self.counts[lane]):
                one_lane(learner, lane).learn(t, one_lane(self, lane).get(row))
            self.counts[lane] = 0

    def put(self, row: int, play: Stamped) -> None:
        self.arms[row], self.losses[row] = play.arm, play.loss

    def get(self, row: int) -> Unstamped:
        return Unstamped(self.arms[row], self.losses[row])
