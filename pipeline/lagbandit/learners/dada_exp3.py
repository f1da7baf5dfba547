"""Delay-adaptive Exp3 (Gyorgy and Joulani 2021). It needs nothing in advance.

The rate eta_t = sqrt(ln K / (tK + the outstanding feedback summed so far)) applies to the whole of the summed
estimates. With skipping, a round that has waited too long leaves the count, and its feedback is discarded.
"""

from math import log, sqrt

import numpy as np

from lagbandit.compiled import (
    Game,
    Guarantee,
    Learner,
    Play,
    Stamped,
    Table,
    Terms,
    add_at,
    softmax,
    validate,
)
from lagbandit.learners.parts.assumptions import assume_unscaled
from lagbandit.learners.parts.backlog import Backlog, LaneBacklog, SkippingBacklog, skipping_guarantee
from lagbandit.learners.parts.master_theorems import exp3_master_bound


class DadaExp3(Learner):
    """Delay-adaptive Exp3: lowers its learning rate as feedback piles up, and needs neither T nor D."""

    cost = 2.5
    backlog_class: type[Backlog] = LaneBacklog
    rate_parameter = "scale"

    def __init__(self, arms: int, scale: float = 1.0) -> None:
        self.scale = validate.positive("learner.scale", scale)
        self.backlog, self.summed, self.weights = self.backlog_class(arms), Table(arms), Table(arms)

    def reserve(self, t: int, rounds: int) -> None:
        self.backlog.reserve(t, rounds)

    def act(self, t: int) -> Play:
        self.backlog.begin(t)
        self.skipped = self.backlog.skipped
        eta = self.scale * sqrt(self.backlog.log_arms / (t * len(self.weights) + self.backlog.total))
        return self.weights, softmax(self.summed, eta, self.weights)

    def learn(self, t: int, feedback: Stamped) -> None:
        if self.backlog.arrive(feedback.round):
            add_at(self.summed, feedback.arm, feedback.loss / feedback.probability)

    def theorem(self, game: Game) -> Guarantee:
        """Returns 3 sqrt((KT + D) ln K), of which a third is the penalty."""
        assume_unscaled(self.scale)
        eta = log(game.arms) / game.rate
        variance, delay = 2 * eta * game.arms * game.horizon, 2 * eta * game.total_delay
        return Guarantee(Terms(penalty=game.rate, variance=variance, delay=delay), orders=("rate",))

    def bound_after(self, game: Game, rounds: float) -> Guarantee:
        """Returns 2 sqrt(K rounds ln K)."""
        assume_unscaled(self.scale)
        half = sqrt(game.arms * rounds * log(game.arms))
        return Guarantee(Terms(penalty=half, variance=half))

    def sharp(self, game: Game) -> Terms:
        totals, kept = self.backlog.replay(game)
        counts = totals + game.arms * np.arange(1, game.horizon + 1)
        return exp3_master_bound(game, self.scale * np.sqrt(log(game.arms) / counts), kept)


class DadaExp3Skipping(DadaExp3):
    """Delay-adaptive Exp3 that ignores feedback that takes too long."""

    backlog_class = SkippingBacklog

    def theorem(self, game: Game) -> Guarantee:
        assume_unscaled(self.scale)
        return skipping_guarantee(game, 3 * sqrt(game.arms * game.horizon * log(game.arms)))
