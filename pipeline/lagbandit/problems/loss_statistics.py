"""What regret and the bounds need to know about a loss table, from one pass over its blocks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lagbandit.caching import cached_when_called
from lagbandit.errors import InputError


# One signature, because workers that cache different ones at once can mix up Numba's files.
@cached_when_called("(Array(f8, 2, 'C', True), f8[::1], f8[::1])")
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


class LossStatistics(NamedTuple):
    squares: np.ndarray  # ||l_t||^2
    leaders: np.ndarray  # the best arm up to each checkpoint, or at least up to the last
    best: np.ndarray  # and its loss
    uniform_regret: float
    worst_regret: float


def scanned(blocks: Iterable[np.ndarray], arms: int, checkpoints: np.ndarray) -> LossStatistics:
    squares, leaders, best = (
        np.empty(checkpoints[-1]),
        np.empty(len(checkpoints), np.int64),
        np.empty(len(checkpoints)),
    )
    totals, worst, t, reached = np.zeros(arms), 0.0, 0, 0
    for block in blocks:
        while len(block):
            part, block = block[: checkpoints[reached] - t], block[checkpoints[reached] - t :]
            more, bad = _scan(part, totals, squares[t:])
            if bad >= 0:
                arm = np.argmin((part[bad] >= 0) & (part[bad] <= 1))
                place = f"row {t + bad + 1}, column {arm + 1}"
                raise InputError(f"The loss in {place} is {part[bad, arm]}. Losses must lie in [0, 1].")
            t, worst = t + len(part), worst + more
            if t == checkpoints[reached]:
                leaders[reached] = totals.argmin()
                best[reached] = totals[leaders[reached]]
                reached += 1
    return LossStatistics(squares, leaders, best, float(totals.mean() - best[-1]), float(worst - best[-1]))
