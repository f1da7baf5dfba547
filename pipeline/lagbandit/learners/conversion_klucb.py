"""DelayedKLUCB for conversions (Vernade, Cappe and Perchet 2017).

It is DelayedUCB with the interval of a Poisson count, which is far narrower at low rates. With
kp(x, q) = x ln(x / q) + q - x, an arm's index is the largest q up to 1 with exposure * kp(rate, q) <= level.
"""

import numpy as np

from lagbandit.compiled import Vector, log, sqrt, where
from lagbandit.learners.conversion_ucb import ConversionUcb

NEWTON_STEPS = 5  # enough for about 12 digits


class ConversionKlucb(ConversionUcb):
    """KL-UCB for conversions. It allows for the conversions that are still to be reported."""

    cost = 20.0

    def index(self, rate: Vector, exposure: Vector, pulls: Vector, level: Vector) -> Vector:
        """Returns the largest q with exposure * kp(rate, q) <= level, by Newton's method."""
        room = level / exposure
        q = rate + room + sqrt(room * (room + 2 * rate))  # above the root, to which Newton's steps then fall
        for _ in range(NEWTON_STEPS):
            q -= (self.divergence(rate, q) - room) * q / (q - rate)
        return where((rate >= 1) | (self.divergence(rate, 1.0) <= room), 1, q)

    def divergence(self, x: Vector, q: Vector) -> Vector:
        """Returns kp(x, q), the KL divergence between two Poisson laws."""
        return where(x > 0, x * log(x / q) + q - x, q)

    def pulls_needed(self, gaps: np.ndarray, best_rate: float, level: float) -> tuple[np.ndarray, float]:
        # The rate whose divergences from an arm's rate and from the best rate are equal.
        between = gaps / np.log(best_rate / (best_rate - gaps))
        divergence = between * np.log(between / best_rate) + best_rate - between
        return level / divergence / self.reported, self.shortfall / self.reported
