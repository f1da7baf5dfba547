"""What regret and the bounds need to know about a loss table, from one pass over its blocks."""

from collections.abc import Iterable

import numpy as np
from numba import njit

from lagbandit.errors import InputError


# One signature, because workers that cache different ones at once can mix up Numba's files.
@njit("(Array(f8, 2, 'C', True), f8[::1], f8[::1])", cache=True)
def _scan(block: np.ndarray, totals: np.ndarray, squares: np.ndarray) -> tuple[float, int]:
    """Add to each arm's total and fill in ||l_t||^2. Returns the worst arms' loss, and a bad row or -1."""
    worst = 0.0
    for t in range(len(block)):
        square, largest, valid = 0.0, 0.0, True
        for i in range(len(totals)):
            loss = block[t, i]
            totals[i] += loss
            square += loss * loss
            largest = max(largest, loss)
            valid &= 0 <= loss <= 1
        if not valid:
            return worst, t
        squares[t] = square
        worst += largest
    return worst, -1


class LossStatistics:
    def __init__(self, blocks: Iterable[np.ndarray], arms: int, checkpoints: np.ndarray) -> None:
        self.squares = np.empty(checkpoints[-1])  # ||l_t||^2
        self.leaders = np.empty(len(checkpoints), np.int64)  # the best arm up to each checkpoint
        self.best = np.empty(len(checkpoints))  # and its loss
        totals, worst, t, reached = np.zeros(arms), 0.0, 0, 0
        for block in blocks:
            while len(block):
                part, block = block[: checkpoints[reached] - t], block[checkpoints[reached] - t :]
                more, bad = _scan(part, totals, self.squares[t:])
                if bad >= 0:
                    arm = np.argmin((part[bad] >= 0) & (part[bad] <= 1))
                    place = f"row {t + bad + 1}, column {arm + 1}"
                    raise InputError(f"The loss in {place} is {part[bad, arm]}. Losses must lie in [0, 1].")
                t, worst = t + len(part), worst + more
                if t == checkpoints[reached]:
                    self.leaders[reached] = totals.argmin()
                    self.best[reached] = totals[self.leaders[reached]]
                    reached += 1
        self.uniform_regret = float(totals.mean() - self.best[-1])
        self.worst_regret = float(worst - self.best[-1])
