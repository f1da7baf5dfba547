"""Delay-adaptive Exp3 with implicit exploration (Gyorgy and Joulani 2021). It needs nothing in advance.

gamma_t = eta_t = sqrt(3 ln K / (2tK + the outstanding feedback summed so far)) / 2, and late feedback takes
the gamma of the round in which it was played. The two bounds are ours.
"""

from math import e, log, sqrt

import numpy as np

from lagbandit import validate
from lagbandit.compiled import Game, Guarantee, Learner, Play, Stamped, Table, Terms, add_at, softmax
from lagbandit.learners.parts.backlog import Backlog
from lagbandit.learners.parts.guarantees import chance_of_failure
from lagbandit.learners.parts.per_round import PerRound


class DadaExp3Ix(Learner):
    """Delay-adaptive Exp3 whose regret is small with probability 1 - delta, and not only on average."""

    cost = 2.5

    def __init__(self, arms: int, delta: float = 0.05, scale: float = 1.0) -> None:
        self.delta = chance_of_failure(delta)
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
        """A reactive adversary can leak a pending arm through later feedback, so delay costs K-fold."""
        sigma = game.outstanding
        eta = self.factor / np.sqrt(np.cumsum(2.0 * game.arms + sigma))
        if "reactive" in game.traits:
            x = log(2 / self.delta)
            delay, luck = game.arms * (eta @ game.delays), 0.75 + game.max_delay / 2
        else:
            x = log(4 / self.delta)
            delay, luck = (e - 1) * (eta @ sigma), 1 + int(sigma.max()) + (e - 1) * game.max_delay / 2
        penalty = (3 * log(game.arms) + x) / (2 * eta[-1])
        terms = Terms(penalty=penalty, variance=1.5 * game.arms * eta.sum(), delay=delay, other=luck * x)
        return Guarantee(terms, probability=1 - self.delta, covers=("reactive",))
