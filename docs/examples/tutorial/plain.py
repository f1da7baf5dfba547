from math import log, sqrt

import numpy as np

from lagbandit.plain import Game, Stamped


class Plain:
    """Exp3 that uses each loss when it arrives, tuned to T and D."""

    def __init__(self, arms: int, horizon: int, total_delay: int, boost: float = 1.0) -> None:
        self.eta = boost * sqrt(log(arms) / (arms * horizon / 2 + total_delay))
        self.summed = np.zeros(arms)

    def act(self, t: int) -> np.ndarray:
        weights = np.exp(-self.eta * (self.summed - self.summed.min()))
        return weights / weights.sum()

    def learn(self, t: int, feedback: Stamped) -> None:
        self.summed[feedback.arm] += feedback.loss / feedback.probability

    def theorem(self, game: Game) -> float:
        return log(game.arms) / self.eta + self.eta * (game.arms * game.horizon / 2 + game.total_delay)
