"""Hedge on the loss vectors that have arrived (Joulani, Gyorgy and Szepesvari 2016).

It knows T and D, and sees the loss of every arm. It plays each arm with probability proportional to exp(-eta
* the sum of the arm's losses received).
"""

from math import log, sqrt

from lagbandit.compiled import Full, Game, Learner, Play, Table, Terms, softmax, validate
from lagbandit.learners.parts.parameters import given_or_tuned


class DelayedHedge(Learner):
    """Hedge: exponential weights that see every arm's loss when a round's feedback arrives."""

    feedback = "full"
    cost = 2.5
    rate_parameter = "scale"

    def __init__(
        self, arms: int, horizon: int, total_delay: int, eta: float | None = None, scale: float = 1.0
    ) -> None:
        tuned = sqrt(log(arms) / (horizon / 8 + total_delay / 4))
        self.eta = validate.positive("learner.scale", scale) * given_or_tuned("eta", eta, tuned)
        self.summed, self.weights = Table(arms), Table(arms)

    def act(self, t: int) -> Play:
        return self.weights, softmax(self.summed, self.eta, self.weights)

    def learn(self, t: int, feedback: Full) -> None:
        for i in range(len(self.summed)):
            self.summed[i] += feedback.losses[i]

    def theorem(self, game: Game) -> Terms:
        """Returns ln K / eta + eta (T / 8 + D / 4)."""
        eta = self.eta
        return Terms(
            penalty=log(game.arms) / eta, variance=eta * game.horizon / 8, delay=eta * game.total_delay / 4
        )

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta}
