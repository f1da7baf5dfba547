from math import log, sqrt
from typing import Any

from lagbandit.compiled import ExponentialWeights, Learner


class Fast(Learner):
    """The same learner, compiled."""

    def __init__(self, arms: int, horizon: int, total_delay: int, boost: float = 1.0) -> None:
        eta = boost * sqrt(log(arms) / (arms * horizon / 2 + total_delay))
        self.weights = ExponentialWeights(arms, eta)

    def act(self, t: int) -> Any:
        return self.weights.play()

    def learn(self, t: int, feedback: Any) -> None:
        self.weights.charge(feedback.arm, feedback.loss / feedback.probability)
