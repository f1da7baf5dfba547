"""The yardsticks for speed: Delayed Exp3 as a textbook loop under Numba, one seed at a time, and river."""

from math import exp

import numpy as np
from numba import njit


@njit(error_model="numpy")
def textbook(losses: np.ndarray, delay: int, eta: float) -> float:
    """The expected loss. Each round recomputes the weights, samples an arm, and applies one old estimate."""
    horizon, arms = losses.shape
    np.random.seed(0)
    sums, weights = np.zeros(arms), np.empty(arms)
    pending_arm, pending_estimate = np.zeros(delay + 1, np.int64), np.zeros(delay + 1)
    paid = 0.0
    for t in range(horizon):
        least, total, weighted = sums.min(), 0.0, 0.0
        for i in range(arms):
            weights[i] = exp(eta * (least - sums[i]))
            total += weights[i]
            weighted += weights[i] * losses[t, i]
        paid += weighted / total
        arm, remaining = 0, np.random.random() * total - weights[0]
        while remaining >= 0 and arm < arms - 1:
            arm += 1
            remaining -= weights[arm]
        pending_arm[t % (delay + 1)] = arm
        pending_estimate[t % (delay + 1)] = losses[t, arm] * total / weights[arm]
        due = (t + 1) % (delay + 1)  # played `delay` rounds ago, or still 0
        sums[pending_arm[due]] += pending_estimate[due]
    return paid


def river(losses: np.ndarray) -> None:
    from river.bandit import Exp3

    policy, arms = Exp3(gamma=0.01, seed=0), list(range(losses.shape[1]))
    for row in losses.tolist():
        arm = policy.pull(arms)
        policy.update(arm, 1 - row[arm])
