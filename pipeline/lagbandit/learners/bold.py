"""BOLD (Joulani, Gyorgy and Szepesvari 2013), a reduction from delays to no delay.

Each round goes to the lowest-numbered copy of anytime Exp3 that is not waiting for feedback, or to a new one.
"""

from math import log, sqrt

import numpy as np

from lagbandit import checks
from lagbandit.engine.feedback import Stamped
from lagbandit.engine.indexing import add_at
from lagbandit.engine.learner import Learner, Play, Terms
from lagbandit.engine.table import Table, grown, rows_of
from lagbandit.learners.parts.guarantees import assume_unscaled
from lagbandit.learners.parts.heap import Heap
from lagbandit.learners.parts.weights import softmax
from lagbandit.problems.game import Game


class Bold(Learner):
    """A pool of undelayed anytime Exp3 learners, one more than the most feedback ever outstanding."""

    cost = 2.5
    tables_per_outstanding = 1

    def __init__(self, arms: int, scale: float = 1.0) -> None:
        self.arms, self.log_arms, self.scale = arms, log(arms), checks.positive("learner.scale", scale)
        self.weights, self.free, self.copies = Table(arms), Heap(), 0
        self.copy_of_round = np.zeros(0, np.int32)
        self.plays = np.zeros(0, np.int64)  # by copy
        self.summed = Table(0)  # K rows for each copy

    def reserve(self, t: int, rounds: int) -> None:
        copies = self.copies + rounds
        self.copy_of_round = grown(self.copy_of_round, t + rounds + 1)
        self.plays, self.summed = grown(self.plays, copies), self.summed.grown(copies * self.arms)
        self.free.reserve(copies)

    def sums_of(self, copy: int) -> Table:
        return rows_of(self.summed, copy * self.arms, self.arms)

    def act(self, t: int) -> Play:
        if self.free.size:
            copy = self.free.pop()
        else:
            copy = self.copies
            self.copies += 1
        self.copy_of_round[t] = copy
        self.plays[copy] += 1
        eta = self.scale * sqrt(self.log_arms / (self.plays[copy] * self.arms))
        return self.weights, softmax(self.sums_of(copy), eta, self.weights)

    def learn(self, t: int, feedback: Stamped) -> None:
        copy = self.copy_of_round[feedback.round]
        add_at(self.sums_of(copy), feedback.arm, feedback.loss / feedback.probability)
        self.free.push(copy)

    def theorem(self, game: Game) -> Terms:
        """2 sqrt((sigma_max + 1) K T ln K)."""
        assume_unscaled(self.scale)
        half = sqrt((int(game.outstanding.max()) + 1) * game.arms * game.horizon * self.log_arms)
        return Terms(penalty=half, variance=half)
