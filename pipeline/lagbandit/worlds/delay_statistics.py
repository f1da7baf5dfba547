"""Statistics of a sequence of clipped delays that the bounds use. Each takes O(T) time.

Indexes are unsigned, which saves Numba's test for a negative index.
"""

from functools import cached_property
from math import inf, log
from typing import NamedTuple

import numpy as np

from lagbandit.jit.disk_cache import cached

STORED_POINTS = 32  # of the oracle curve


@cached()
def outstanding(delays: np.ndarray) -> np.ndarray:
    """Returns sigma_t for each round: how many earlier rounds have yet to arrive when it is played."""
    counts = np.zeros(len(delays), np.int32)
    for t in range(len(delays)):
        counts[np.uint64(t + delays[t])] += 1
    waiting = 0
    for t in range(len(delays)):
        waiting, counts[t] = waiting + 1 - counts[t], waiting
    return counts


@cached()
def stability_span(delays: np.ndarray, sigma: np.ndarray) -> int:
    """Returns N: the most feedback that arrives during any one round's wait [t, t + d_t)."""
    span = 0
    for t in range(len(delays)):
        span = max(span, delays[t] + sigma[t] - sigma[np.uint64(t + delays[t])])
    return span


@cached()
def longest_useful(delays: np.ndarray) -> int:
    """Returns the longest delay whose feedback comes before the last round."""
    longest = 0
    for t in range(len(delays)):
        longest = max(longest, delays[t] if t + delays[t] < len(delays) - 1 else 0)
    return longest


@cached()
def inverse_cdf(cdf: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Returns `cdf.searchsorted(uniforms, "right")`, ten times as fast, by Chen and Asau's guide table."""
    parts = 1 << min(15, int(np.log2(len(uniforms))))
    guide, below = np.empty(parts + 1, np.int32), 0
    for part in range(parts + 1):
        while below < len(cdf) and cdf[below] <= part / parts:
            below += 1
        guide[part] = below
    found = np.empty(len(uniforms), np.int32)
    for t, uniform in enumerate(uniforms):
        place = int(uniform * parts)
        low, high = guide[np.uint64(place)], guide[np.uint64(place + 1)]
        found[t] = low if low == high else low + np.searchsorted(cdf[low:high], uniform, "right")
    return found


@cached()
def _histogram(delays: np.ndarray, longest: int) -> np.ndarray:
    counts = np.zeros(longest + 1, np.int32)
    for delay in delays:
        counts[np.uint64(delay)] += 1
    return counts


class Threshold(NamedTuple):
    """A skipping threshold b, with the terms of the oracle's objective there."""

    threshold: float
    skipped: float
    kept_delay: float
    objective: float


class Thresholds:
    """For every threshold b: S_b, the number of delays above b, and D_b, the sum of the others.

    They change only at the distinct delays, which are `steps`.
    """

    def __init__(self, delays: np.ndarray, arms: int) -> None:
        counts = _histogram(delays, delays.max())
        occurs = counts > 0
        occurs[0] = True
        (self.steps,) = occurs.nonzero()
        self.counts = counts[self.steps]
        self.skipped = len(delays) - self.counts.cumsum(dtype=np.int64)
        self.kept_delay = (self.steps * self.counts).cumsum()
        self.log_arms, self.arm_rounds = log(arms), arms * len(delays)

    def at(self, threshold: float) -> tuple[int, int]:
        """The number of delays above `threshold`, and the sum of the others."""
        step = self.steps.searchsorted(threshold, "right") - 1
        return int(self.skipped[step]), int(self.kept_delay[step])

    def best(self, factor: float = 1.0, variance: float = 1.0) -> Threshold:
        """The infimum over b of S_b + c b ln K + (v KT + D_b) / (c b); c is `factor` and v `variance`."""
        numerator = variance * self.arm_rounds + self.kept_delay
        free = np.sqrt(numerator / self.log_arms) / factor
        ends = np.concatenate([self.steps[1:], [inf]])
        candidates = np.minimum(np.maximum(free, self.steps), ends)
        objective = self.skipped + factor * candidates * self.log_arms + numerator / (factor * candidates)
        step = objective.argmin()
        # An infimum at the open end of a step is approached from below.
        threshold = min(candidates[step], np.nextafter(ends[step], 0))
        return Threshold(*map(float, (threshold, self.skipped[step], self.kept_delay[step], objective[step])))

    @cached_property
    def oracle(self) -> Threshold:
        """The best threshold for the objective of the oracle rate."""
        return self.best()

    @cached_property
    def oracle_curve(self) -> np.ndarray:
        """The curve as it is stored: a row for each point, and a column for each field of `Threshold`."""
        return np.column_stack(list(self.curve(STORED_POINTS).values()))

    @cached_property
    def skipping_cost(self) -> float:
        return sum(self.cheapest_skipping())

    def curve(self, points: int) -> dict[str, np.ndarray]:
        """The oracle objective on a log grid that spans the delays, and at its best threshold."""
        best = self.oracle.threshold
        grid = np.logspace(0, np.log10(4 * max(best, self.steps[-1])), points - 1)
        thresholds = np.sort(np.append(grid, best))
        step = self.steps.searchsorted(thresholds, "right") - 1
        skipped, kept_delay = self.skipped[step], self.kept_delay[step]
        objective = skipped + thresholds * self.log_arms + (self.arm_rounds + kept_delay) / thresholds
        columns = thresholds, skipped, kept_delay, objective
        return {name: column.astype(float) for name, column in zip(Threshold._fields, columns, strict=True)}

    def cheapest_skipping(self) -> tuple[float, float]:
        """The two terms of Q = min over sets R of |R| + sqrt(ln K * the delay outside R).

        R holds the largest delays, and the sum is concave along equal ones, so the steps suffice.
        """
        roots = np.sqrt(self.log_arms * self.kept_delay)
        step = (self.skipped + roots).argmin()
        return float(self.skipped[step]), float(roots[step])
