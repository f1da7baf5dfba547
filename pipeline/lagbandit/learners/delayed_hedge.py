"""Hedge on the loss vectors that have arrived (Joulani, Gyorgy and Szepesvari 2016). It sees every arm."""

from math import log, sqrt

from lagbandit import validate
from lagbandit.compiled.exponential_weights import softmax
from lagbandit.engine.contract import Learner, Play, Terms
from lagbandit.engine.feedback import Full
from lagbandit.jit.table import Table
from lagbandit.learners.exp3 import given_or
from lagbandit.worlds.game import Game


class DelayedHedge(Learner):
    """Exponential weights with full information: what delay costs without the bandit's blindness."""

    feedback = "full"
    cost = 2.5

    def __init__(
        self, arms: int, horizon: int, total_delay: int, eta: float | None = None, scale: float = 1.0
    ) -> None:
        tuned = sqrt(log(arms) / (horizon / 8 + total_delay / 4))
        self.eta = validate.positive("learner.scale", scale) * given_or("eta", eta, tuned)
        self.summed, self.weights = Table(arms), Table(arms)

    def act(self, t: int) -> Play:
        return self.weights, softmax(self.summed, self.eta, self.weights)

    def learn(self, t: int, feedback: Full) -> None:
        for i in range(len(self.summed)):
            self.summed[i] += feedback.losses[i]

    def theorem(self, game: Game) -> Terms:
        eta = self.eta
        return Terms(
            penalty=log(game.arms) / eta, variance=eta * game.horizon / 8, delay=eta * game.total_delay / 4
        )

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta}
