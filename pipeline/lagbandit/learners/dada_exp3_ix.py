"""Delay-adaptive Exp3 with implicit exploration (Gyorgy and Joulani 2021). It needs nothing in advance.

gamma_t = eta_t = sqrt(3 ln K / (2tK + the outstanding feedback summed so far)) / 2, and late feedback takes
the gamma of the round in which it was played. The two bounds are ours.
"""

from math import e, log, sqrt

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
from lagbandit.learners.parts.backlog import Backlog
from lagbandit.learners.parts.parameters import failure_probability
from lagbandit.learners.parts.per_round import PerRound


class DadaExp3Ix(Learner):
    """Delay-adaptive Exp3 with implicit exploration, whose bound holds with probability 1 - delta."""

    cost = 2.5
    rate_parameter = "scale"

    def __init__(self, arms: int, delta: float = 0.05, scale: float = 1.0) -> None:
        self.delta = failure_probability(delta)
        self.factor = validate.positive("learner.scale", scale) * sqrt(3 * log(arms)) / 2
        self.backlog, self.gammas = Backlog(arms), PerRound(np.float64)
        self.summed, self.weights = Table(arms), Table(arms)

    def reserve(self, t: int, rounds: int) -> None:
        self.gammas.reserve(t, rounds)

    def act(self, t: int) -> Play:
        self.backlog.begin(t)
        eta = self.factor / sqrt(2 * t * len(self.weights) + self.backlog.total)
        self.gammas.put(t, eta)
        return self.weights, softmax(self.summed, eta, self.weights)

    def learn(self, t: int, feedback: Stamped) -> None:
        self.backlog.arrive(feedback.round)
        gamma = self.gammas.take(feedback.round)
        add_at(self.summed, feedback.arm, feedback.loss / (feedback.probability + gamma))

    def theorem(self, game: Game) -> Guarantee:
        """Returns a bound that holds with probability 1 - delta.

        An adversary that reacts can reveal a pending arm through later feedback, so delay then costs K times
        as much.
        """
        sigma = game.outstanding
        eta = self.factor / np.sqrt(np.cumsum(2.0 * game.arms + sigma))
        if "reactive" in game.traits:
            log_term = log(2 / self.delta)
            delay, deviation = game.arms * np.sum(eta * game.delays), 0.75 + game.max_delay / 2
        else:
            log_term = log(4 / self.delta)
            delay, deviation = (
                (e - 1) * np.sum(eta * sigma),
                1 + int(sigma.max()) + (e - 1) * game.max_delay / 2,
            )
        penalty = (3 * log(game.arms) + log_term) / (2 * eta[-1])
        terms = Terms(
            penalty=penalty, variance=1.5 * game.arms * eta.sum(), delay=delay, other=deviation * log_term
        )
        return Guarantee(terms, probability=1 - self.delta, covers=("reactive",))
