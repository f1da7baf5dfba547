"""DEXP3 (Li, Chen and Giannakis 2019), for feedback that names the arm but not the round.

It knows T, D and d_max. It cannot know the arm's probability when it was played, so it divides the loss by
the current probability, clips that estimate, and keeps every probability above a floor. The rate is the
paper's order of growth with constant 1.
"""

from math import log, sqrt

from lagbandit.compiled import (
    Game,
    InputError,
    Lanes,
    Learner,
    NotApplicable,
    Play,
    Table,
    Terms,
    Unstamped,
    Vector,
    exp,
    maximum,
    minimum,
    multiply_at,
    pick,
    splat,
    validate,
)
from lagbandit.learners.parts.parameters import given_or_tuned


class Dexp3(Learner):
    """Exp3 with a biased, clipped estimate, for feedback that does not say which round it is from."""

    feedback = "unstamped"
    cost = 2.0
    rate_parameter = "scale"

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
        self.eta = validate.positive("learner.scale", scale) * given_or_tuned("eta", eta, tuned)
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
        raise NotApplicable("Its estimates are biased, and the sharp bounds assume unbiased ones.")

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta}
