from math import log, sqrt

from lagbandit.compiled import ExponentialWeights, Learner, Play, Stamped


class Fast(Learner):
    """The same learner, compiled."""

    def __init__(self, arms: int, horizon: int, total_delay: int, boost: float = 1.0) -> None:
        eta = boost * sqrt(log(arms) / (arms * horizon / 2 + total_delay))
        self.weights = ExponentialWeights(arms, eta)

    def act(self, t: int) -> Play:
        return self.weights.play()

    def learn(self, t: int, feedback: Stamped) -> None:
        self.weights.charge(feedback.arm, feedback.loss / feedback.probability)
