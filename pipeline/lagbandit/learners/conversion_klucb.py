"""DelayedKLUCB for conversions (Vernade, Cappe and Perchet 2017).

It is DelayedUCB with the interval of a Poisson count, which is far narrower at low rates. With
kp(x, q) = x ln(x / q) + q - x, an arm's index is the largest q up to 1 with exposure * kp(rate, q) <= level.
"""

import numpy as np

from lagbandit.compiled import log
from lagbandit.learners.conversion_ucb import ConversionUcb

HALVINGS = 40


class ConversionKlucb(ConversionUcb):
    """KL-UCB on conversions, corrected for those that are still to be reported."""

    cost = 40.0

    def index(self, rate: float, exposure: float, pulls: float, level: float) -> float:
        if rate >= 1 or exposure * self.divergence(rate, 1.0) <= level:
            return 1.0
        low, high = rate, 1.0
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if exposure * self.divergence(rate, middle) <= level else (low, middle)
        return high

    def divergence(self, x: float, q: float) -> float:
        return x * log(x / q) + q - x if x > 0 else q

    def pulls_needed(self, gaps: np.ndarray, best_rate: float, level: float) -> tuple[np.ndarray, float]:
        between = gaps / np.log(
            best_rate / (best_rate - gaps)
        )  # as far, by kp, from the one rate as the other
        divergence = between * np.log(between / best_rate) + best_rate - between
        return level / divergence / self.reported, self.shortfall / self.reported
