"""Statistics of a loss table that regret and the bounds use, from one pass over its blocks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lagbandit.errors import InputError
from lagbandit.jit.disk_cache import cached_when_called


# One signature, because workers that cache different ones at once can mix up Numba's files.
@cached_when_called("(Array(f8, 2, 'C', True), i8, i8[::1], f8[::1], f8[::1], i8[::1], f8[::1], f8[::1])")
def _scan(
    block: np.ndarray,
    before: int,
    checkpoints: np.ndarray,
    totals: np.ndarray,
    squares: np.ndarray,
    leaders: np.ndarray,
    best: np.ndarray,
    extremes: np.ndarray,
) -> int:
    """Take in the rounds after `before`, and return a bad row or -1.

    `extremes` sums each round's least loss and its largest. It gains them by stretches, which rounds less.
    """
    reached, low, high = 0, 0.0, 0.0
    while checkpoints[reached] <= before:
        reached += 1
    for row in range(len(block)):
        square, least, largest, valid = 0.0, 1.0, 0.0, True
        for i in range(len(totals)):
            loss = block[row, i]
            totals[i] += loss
            square += loss * loss
            least, largest = min(least, loss), max(largest, loss)
            valid &= 0 <= loss <= 1
        if not valid:
            return row
        squares[before + row] = square
        low, high = low + least, high + largest
        if before + row + 1 == checkpoints[reached]:
            leader = 0
            for i in range(len(totals)):
                leader = i if totals[i] < totals[leader] else leader
            leaders[reached], best[reached] = leader, totals[leader]
            extremes[0], extremes[1] = extremes[0] + low, extremes[1] + high
            reached, low, high = reached + 1, 0.0, 0.0
    extremes[0], extremes[1] = extremes[0] + low, extremes[1] + high
    return -1


class LossStatistics(NamedTuple):
    squares: np.ndarray  # ||l_t||^2
    leaders: np.ndarray  # the best arm up to each checkpoint, or at least up to the last
    best: np.ndarray  # and its loss
    uniform_regret: float
    least_regret: float  # no run has less, whatever is played or drawn
    worst_regret: float  # and none has more

    def against(self, leaders: np.ndarray, best: np.ndarray) -> "LossStatistics":
        """Returns the statistics for another comparator, which has these arms and losses."""
        regrets = np.array([self.uniform_regret, self.least_regret, self.worst_regret])
        return LossStatistics(self.squares, leaders, best, *(regrets + (self.best[-1] - best[-1])).tolist())


def scanned(blocks: Iterable[np.ndarray], arms: int, checkpoints: np.ndarray) -> LossStatistics:
    """Returns the statistics of a table, and refuses a loss outside [0, 1]."""
    totals, squares = np.zeros(arms), np.empty(checkpoints[-1])
    leaders, best = np.empty(len(checkpoints), np.int64), np.empty(len(checkpoints))
    extremes, before = np.zeros(2), 0
    for block in blocks:
        bad = _scan(block, before, checkpoints, totals, squares, leaders, best, extremes)
        if bad >= 0:
            arm = np.argmin((block[bad] >= 0) & (block[bad] <= 1))
            place = f"row {before + bad + 1}, column {arm + 1}"
            raise InputError(f"The loss in {place} is {block[bad, arm]}. Losses must lie in [0, 1].")
        before += len(block)
    least, worst = (extremes - best[-1]).tolist()
    return LossStatistics(squares, leaders, best, float(totals.mean() - best[-1]), least, worst)
