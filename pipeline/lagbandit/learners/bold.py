"""BOLD (Joulani, Gyorgy and Szepesvari 2013), a reduction from delays to no delay.

It keeps copies of a base learner. Each round is played by the lowest-numbered copy that is not waiting for
feedback, or by a new copy if all are waiting. The default base is anytime Exp3, which needs nothing in
advance.
"""

from math import log, sqrt

import numpy as np

from lagbandit.compiled import (
    Base,
    Compiled,
    FeedbackModel,
    Game,
    Guarantee,
    InputError,
    Play,
    Stamped,
    Table,
    Terms,
    Wrapper,
    add_at,
    grown,
    rows_of,
    softmax,
    validate,
)
from lagbandit.learners.parts.assumptions import assume_unscaled
from lagbandit.learners.parts.heap import Heap
from lagbandit.learners.parts.per_round import PerRound


class Bold(Wrapper):
    """BOLD: runs copies of a learner that expects no delay, and plays one that is not waiting."""

    cost = 2.5
    tables_per_outstanding = 1
    removes_delay = True
    rate_parameter = "scale"

    def __init__(self, arms: int, scale: float = 1.0, base: Base | None = None) -> None:
        if base and scale != 1:
            raise InputError("learner.scale is for bold's default base. Set learner.base.scale.")
        self.pool = BasePool(base) if base else Exp3Pool(arms, validate.positive("learner.scale", scale))
        self.one_seed = self.pool.one_seed
        self.free, self.copies, self.copy_of_round = Heap(), 0, PerRound(np.int32)

    @classmethod
    def feedback_for(cls, base_model: FeedbackModel) -> str:
        if base_model.reports_only_successes:
            raise InputError("bold frees a copy when it gets feedback, and a failure to convert gives none.")
        return "timestamped" if base_model.bandit else base_model.name

    def reserve(self, t: int, rounds: int) -> None:
        self.copy_of_round.reserve(t, rounds)
        self.free.reserve(self.copies + rounds)
        self.pool.reserve(self.copies, rounds)

    def act(self, t: int) -> Play:
        return self.act_on(t, 0)

    def act_on(self, t: int, shown: np.ndarray | int) -> Play:
        if self.free.size:
            copy = self.free.pop()
        else:
            copy = self.copies
            self.copies += 1
        self.copy_of_round.put(t, copy + 1)
        return self.pool.act(copy, shown)

    def learn(self, t: int, feedback: Stamped) -> None:
        copy = int(self.copy_of_round.take(feedback.round)) - 1
        self.pool.learn(copy, feedback)
        self.free.push(copy)

    def theorem(self, game: Game) -> Terms | Guarantee:
        """Returns the summed bounds of sigma_max + 1 copies, in the worst case of equal shares of rounds."""
        return self.pool.bound(game, int(game.outstanding.max()) + 1)


class BasePool(Compiled):
    """Copies of a base that the user chose."""

    def __init__(self, base: Base) -> None:
        self.base = base.without_delay()
        self.copies = self.base.copies()
        self.one_seed = self.copies.prototype.learner.one_seed

    def reserve(self, copies: int, rounds: int) -> None:
        self.copies.reserve(rounds)

    def act(self, copy: int, shown: np.ndarray | int) -> Play:
        return self.copies.get(copy).act(shown)

    def learn(self, copy: int, feedback: Stamped) -> None:
        self.copies.get(copy).learn(feedback)

    def bound(self, game: Game, copies: int) -> Guarantee:
        of_one = self.base.guarantee(game, game.horizon / copies)
        return Guarantee(Terms(*(copies * term for term in of_one.terms)), of_one.measure)


class Exp3Pool(Compiled):
    """Copies of anytime Exp3 as rows of one table, so that there can be millions."""

    def __init__(self, arms: int, scale: float) -> None:
        self.arms, self.log_arms, self.scale, self.one_seed = arms, log(arms), scale, False
        self.plays = np.zeros(0, np.int64)  # by copy
        self.summed, self.weights = Table(0), Table(arms)

    def reserve(self, copies: int, rounds: int) -> None:
        self.plays = grown(self.plays, copies + rounds)
        self.summed = self.summed.grown((copies + rounds) * self.arms)

    def sums_of(self, copy: int) -> Table:
        return rows_of(self.summed, copy * self.arms, self.arms)

    def act(self, copy: int, shown: np.ndarray | int) -> Play:
        self.plays[copy] += 1
        eta = self.scale * sqrt(self.log_arms / (self.plays[copy] * self.arms))
        return self.weights, softmax(self.sums_of(copy), eta, self.weights)

    def learn(self, copy: int, feedback: Stamped) -> None:
        add_at(self.sums_of(copy), feedback.arm, feedback.loss / feedback.probability)

    def bound(self, game: Game, copies: int) -> Terms:
        """Returns 2 sqrt(copies K T ln K)."""
        assume_unscaled(self.scale)
        half = sqrt(copies * game.arms * game.horizon * self.log_arms)
        return Terms(penalty=half, variance=half)
