"""How many of an arm's conversions could have been reported by now, were every pull to convert."""

import numpy as np

from lagbandit.compiled import Compiled, grown

UNIT = 2**32  # F is held in whole numbers of 1 / UNIT, so that sums are exact and rounding breaks no tie


class Exposure(Compiled):
    """For each arm, the sum over its pulls s of F(min(m, t - 1 - s)). It is for one seed at a time.

    `cdf` holds F(0) to F(m). Recent pulls are kept as stretches of one arm, and older ones as a count, so a
    round costs a step for each change of arm within the last m rounds.
    """

    def __init__(self, arms: int, cdf: np.ndarray) -> None:
        units = np.rint(cdf * UNIT).astype(np.int64)
        self.final = int(units[-1])
        self.summed = np.append(0, units[units < self.final].cumsum())  # over the ages below each
        self.totals, self.old_pulls = np.zeros(arms, np.int64), np.zeros(arms, np.int64)
        self.arms, self.starts = np.zeros(0, np.int64), np.zeros(0, np.int64)  # by stretch
        self.first, self.stop = 0, 0  # the stretches that are kept

    def reserve(self, rounds: int) -> None:
        kept, count = slice(self.first, self.stop), self.stop - self.first
        self.arms = grown(self.arms[kept], count + rounds + 1)
        self.starts = grown(self.starts[kept], count + rounds + 1)
        self.first, self.stop = 0, count

    def pull(self, t: int, arm: int) -> None:
        if self.stop == self.first or self.arms[self.stop - 1] != arm:
            self.arms[self.stop], self.starts[self.stop] = arm, t
            self.stop += 1

    def update(self, t: int) -> None:
        """Brings the sums up to round t, before its pull."""
        starts = self.starts
        starts[self.stop] = t
        while self.first < self.stop and t - starts[self.first + 1] >= len(self.summed) - 1:
            self.old_pulls[self.arms[self.first]] += starts[self.first + 1] - starts[self.first]
            self.first += 1
        for arm in range(len(self.totals)):
            self.totals[arm] = self.final * self.old_pulls[arm]
        for k in range(self.first, self.stop):
            self.totals[self.arms[k]] += self.summed_cdf(t - starts[k]) - self.summed_cdf(t - starts[k + 1])

    def summed_cdf(self, age: int) -> int:
        """Returns the sum of F over the ages below `age`, in units of 1 / UNIT."""
        rising = min(age, len(self.summed) - 1)
        return self.summed[rising] + self.final * (age - rising)

    def of(self, arm: int) -> float:
        """Returns an arm's exposure."""
        return self.totals[arm] / UNIT
