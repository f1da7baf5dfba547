"""DEXP3 (Li, Chen and Giannakis 2019), for feedback that names the arm but not the round.

The probability at play time is unknown, so it divides by the current one, clips the estimate and floors the
probabilities. The rate is the paper's order of growth with constant 1.
"""

from math import log, sqrt

from lagbandit import validate
from lagbandit.engine.contract import Learner, NotApplicable, Play, Terms
from lagbandit.engine.feedback import Unstamped
from lagbandit.errors import InputError
from lagbandit.jit.indexing import multiply_at, pick
from lagbandit.jit.lanes import Vector, maximum, minimum, splat
from lagbandit.jit.maths import exp
from lagbandit.jit.table import Lanes, Table
from lagbandit.learners.exp3 import given_or
from lagbandit.worlds.game import Game


class Dexp3(Learner):
    """Exp3 with a biased, clipped estimate, for feedback without a round."""

    feedback = "unstamped"
    cost = 2.0

    def __init__(
        self,
        arms: int,
        horizon: int,
        total_delay: int,
        max_delay: int,
        eta: float | None = None,
        scale: float = 1.0,
    ) -> None:
        d, delta = max(max_delay, 1), 1 / (horizon + total_delay)
        tuned = sqrt((1 + log(arms)) * delta / (d * arms))
        self.eta = validate.positive("learner.scale", scale) * given_or("eta", eta, tuned)
        self.clip, self.floor = (1 / (2 * d) - delta) / self.eta, delta / arms
        if self.clip <= 0:
            raise InputError("dexp3 needs T + D above 2 max(d_max, 1). Raise the horizon.")
        self.weights, self.played = Table(arms, 1.0), Table(arms)
        self.total: Vector = Lanes(arms)

    def act(self, t: int) -> Play:
        inverse = 1 / self.total
        for i in range(len(self.weights)):
            self.played[i] = self.weights[i] * inverse
        return self.weights, self.total

    def learn(self, t: int, feedback: Unstamped) -> None:
        weights, arm = self.weights, feedback.arm
        factor = exp(-self.eta * minimum(feedback.loss / pick(self.played, arm), self.clip))
        inverse, total = 1 / multiply_at(weights, arm, factor), splat(0)
        for i in range(len(weights)):
            weights[i] = maximum(weights[i] * inverse, self.floor)
            total += weights[i]
        self.total = total

    def theorem(self, game: Game) -> Terms:
        raise NotApplicable("Only the order sqrt(K d_max (T + D)) is known, with no proved constant.")

    def sharp(self, game: Game) -> Terms:
        raise NotApplicable("Its estimates are biased, so neither master theorem covers it.")

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta}
