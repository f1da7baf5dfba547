"""Measures the stability lemma: how far any probability grows between a round and its feedback."""

from lagbandit.engine.lanes import Vector, maximum
from lagbandit.engine.mailbox import Mailbox
from lagbandit.engine.state import Compiled
from lagbandit.engine.table import Lanes, Table


class NoAudit(Compiled):
    def __init__(self) -> None:
        self.growth: Vector = Lanes(float("nan"))

    def reserve(self, rounds: int) -> None:
        pass

    def watch(self, t: int, delay: int, weights: Table, total: Vector) -> None:
        pass


class Audit(NoAudit):
    """`growth` is the largest p_{s+d_s}(i) / p_s(i) so far, over the rounds whose feedback is kept."""

    def __init__(self, arms: int, longest_delay: int) -> None:
        self.arms, self.mailbox, self.played = arms, Mailbox(longest_delay), Table(0)
        self.growth = Lanes(1.0)

    def reserve(self, rounds: int) -> None:
        self.played = self.played.grown(self.arms * self.mailbox.reserve(rounds))

    def watch(self, t: int, delay: int, weights: Table, total: Vector) -> None:
        if delay:
            start = self.arms * self.mailbox.post(t, delay)
            for i in range(self.arms):
                self.played[start + i] = weights[i] / total
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            for i in range(self.arms):
                self.growth = maximum(weights[i] / total / self.played[self.arms * slot + i], self.growth)
