"""Measures the stability lemma: how far any probability grows between a round and its feedback."""

from lagbandit.engine.mailbox import Mailbox
from lagbandit.jit.indexing import add_at
from lagbandit.jit.lanes import Vector, maximum, splat
from lagbandit.jit.packing import Compiled
from lagbandit.jit.table import Lanes, Table


class NoAudit(Compiled):
    def __init__(self) -> None:
        self.growth: Vector = Lanes(float("nan"))

    def reserve(self, rounds: int) -> None:
        pass

    def watch(self, t: int, delay: int, weights: Table, total: Vector) -> None:
        pass

    def count(self, t: int, delay: int, arm: Vector) -> None:
        pass


class Audit(NoAudit):
    """`growth` is the largest p_{s+d_s}(i) / p_s(i) so far, over the rounds whose feedback is kept.

    By arm, it also counts the `pulls`, and the `most_outstanding` of them when a round is played.
    """

    def __init__(self, arms: int, longest_delay: int) -> None:
        self.arms, self.mailbox, self.played = arms, Mailbox(longest_delay), Table(0)
        self.growth = Lanes(1.0)
        self.pulls, self.outstanding, self.most_outstanding = Table(arms), Table(arms), Table(arms)
        self.returns, self.pulled = Mailbox(longest_delay), Table(0)

    def reserve(self, rounds: int) -> None:
        self.played = self.played.grown(self.arms * self.mailbox.reserve(rounds))
        self.pulled = self.pulled.grown(self.returns.reserve(rounds))

    def watch(self, t: int, delay: int, weights: Table, total: Vector) -> None:
        if delay:
            start = self.arms * self.mailbox.post(t, delay)
            for i in range(self.arms):
                self.played[start + i] = weights[i] / total
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            for i in range(self.arms):
                self.growth = maximum(weights[i] / total / self.played[self.arms * slot + i], self.growth)

    def count(self, t: int, delay: int, arm: Vector) -> None:
        for i in range(self.arms):
            self.most_outstanding[i] = maximum(self.outstanding[i], self.most_outstanding[i])
        add_at(self.pulls, arm, splat(1))
        add_at(self.outstanding, arm, splat(1))
        self.pulled[self.returns.post(t, delay)] = arm
        while self.returns.is_due(t):
            add_at(self.outstanding, self.pulled[self.returns.take(t)], splat(-1))
