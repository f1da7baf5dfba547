"""Exp3 with implicit exploration (Neu 2015). It needs nothing in advance.

Adding gamma to the probability that a loss is divided by keeps the estimates small, so its bound holds for
single runs and against an adversary that reacts. The rate is eta_t = 2 gamma_t = sqrt(ln K / (K t)). Late
feedback takes the gamma of the round in which it was played.
"""

from math import log, sqrt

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
from lagbandit.learners.parts.assumptions import assume, assume_unscaled
from lagbandit.learners.parts.parameters import failure_probability


class Exp3Ix(Learner):
    """Exp3 with implicit exploration, whose bound holds with probability 1 - delta."""

    cost = 2.5
    rate_parameter = "scale"

    def __init__(self, arms: int, delta: float = 0.05, scale: float = 1.0) -> None:
        self.delta, self.scale = failure_probability(delta), validate.positive("learner.scale", scale)
        self.first_rate = self.scale * sqrt(log(arms) / arms)
        self.summed, self.weights = Table(arms), Table(arms)

    def act(self, t: int) -> Play:
        return self.weights, softmax(self.summed, self.first_rate / sqrt(t), self.weights)

    def learn(self, t: int, feedback: Stamped) -> None:
        gamma = self.first_rate / sqrt(feedback.round) / 2
        add_at(self.summed, feedback.arm, feedback.loss / (feedback.probability + gamma))

    def theorem(self, game: Game) -> Guarantee:
        """Returns the paper's Theorem 1: 4 sqrt(KT ln K) + (2 sqrt(KT / ln K) + 1) ln(2 / delta)."""
        assume_unscaled(self.scale)
        assume(game.total_delay == 0, "Exp3-IX's theorem assumes no delay, but this game has delays.")
        size, log_arms = game.arms * game.horizon, log(game.arms)
        deviation = (2 * sqrt(size / log_arms) + 1) * log(2 / self.delta)
        terms = Terms(variance=4 * sqrt(size * log_arms), other=deviation)
        return Guarantee(terms, probability=1 - self.delta, covers=("reactive",))
