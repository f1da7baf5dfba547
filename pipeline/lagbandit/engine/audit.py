"""Measures what the stability lemma bounds: how far a probability grows between a round and its feedback."""

from lagbandit.engine.mailbox import Mailbox
from lagbandit.jit.lane_tables import Lanes, Table
from lagbandit.jit.lanes import Vector, maximum
from lagbandit.jit.packing import Compiled


class NoAudit(Compiled):
    """Measures nothing, and so adds nothing to the compiled loop."""

    def __init__(self) -> None:
        self.growth: Vector = Lanes(float("nan"))

    def reserve(self, rounds: int) -> None:
        pass

    def watch(self, t: int, delay: Vector, kept: Vector, weights: Table, total: Vector) -> None:
        """Notes the play of round t. Its feedback is discarded unless it is `kept`."""


class Audit(NoAudit):
    """Keeps `growth`, the largest p_{s+d_s}(i) / p_s(i) so far over the rounds s whose feedback is kept."""

    def __init__(self, arms: int, longest_delay: int) -> None:
        self.arms, self.mailbox, self.probabilities = arms, Mailbox(longest_delay), Table(0)
        self.growth = Lanes(1.0)

    def reserve(self, rounds: int) -> None:
        self.probabilities = self.probabilities.grown(self.arms * self.mailbox.reserve(rounds))

    def watch(self, t: int, delay: Vector, kept: Vector, weights: Table, total: Vector) -> None:
        if kept and delay:
            start = self.arms * self.mailbox.post(t, int(delay))
            for i in range(self.arms):
                self.probabilities[start + i] = weights[i] / total
        while self.mailbox.is_due(t):
            slot = self.mailbox.take(t)
            for i in range(self.arms):
                at_play = self.probabilities[self.arms * slot + i]
                self.growth = maximum(weights[i] / total / at_play, self.growth)
