"""Estimates the distribution of the waits for feedback, from a log that ended before all of it had come."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

OLD_ENOUGH = 0.95  # a row is old enough once this share of the feedback would have come
AT_RISK = 0.2  # the curve is followed up to the age that this share of the rows has reached
STEEP = 0.25  # a curve has not levelled off if it makes this share of its rise in its second half
FEW = 10  # with fewer waits than this, the shape of the curve says little


@dataclass(frozen=True)
class Waits:
    """For each length of time, the share of the rows whose feedback comes within it."""

    times: np.ndarray  # the different waits, in rising order
    arrived: np.ndarray  # the share of all rows with a wait of at most each of those
    follow_up: float = np.inf  # the longest wait that the log could show
    beyond: float = 0.0  # the share of all rows that may get feedback later still

    @classmethod
    def observed(cls, waits: np.ndarray) -> Self:
        """Returns the distribution of these waits, as they are. NaN is feedback that never comes."""
        times, counts = np.unique(waits[~np.isnan(waits)], return_counts=True)
        return cls(times, counts.cumsum() / max(len(waits), 1))

    @classmethod
    def censored(cls, waits: np.ndarray, ages: np.ndarray) -> Self:
        """Returns the Kaplan-Meier estimate, in which a row with no feedback is only known to wait longer."""
        from scipy import stats  # it is slow to import, and many logs have no such row

        came = waits <= ages
        follow_up = _follow_up(waits[came], ages)
        if np.isnan(waits).all():
            return cls(np.zeros(0), np.zeros(0), follow_up)
        curve = stats.ecdf(stats.CensoredData(waits[came], right=ages[~came])).cdf
        rises = (np.diff(curve.probabilities, prepend=0) > 0) & (curve.quantiles <= follow_up)
        estimate = cls(curve.quantiles[rises], curve.probabilities[rises], follow_up)
        beyond = min(estimate._extrapolated(waits[~np.isnan(waits)], len(waits)), 1 - estimate.total)
        if estimate.total and ages.min() >= estimate.quantile(OLD_ENOUGH):  # no row is young
            estimate = cls.observed(waits)
        return replace(estimate, follow_up=follow_up, beyond=beyond)

    def _extrapolated(self, seen: np.ndarray, rows: int) -> float:
        """Returns the share of rows that may get feedback after the follow-up, or 1 if there is no telling.

        Each doubling of the wait is taken to bring the same fraction of the feedback that the one before it
        brought. That is exact for a Pareto tail, and too much for any lighter one.
        """
        quarter, half, most, whole = self.within(self.follow_up * np.array([0.25, 0.5, 0.8, 1]))
        late, earlier, last = whole - half, half - quarter, whole - most
        # A fixed wait makes a curve that rises late and then stops, where many more rows could have shown it.
        if last <= late / 50 and late * AT_RISK * rows >= 3 * FEW:
            return float(3 * last)
        # If feedback came at a constant rate, this is about the chance that none would be later than we saw.
        by_chance = min(1.0, 1.5 * seen.max() / self.follow_up) ** len(seen) if self.follow_up else 1.0
        is_steep = not whole or late > STEEP * whole or (late >= earlier and late * rows >= 3 * FEW)
        if is_steep or (len(seen) < FEW and by_chance > 0.01):
            return 1.0
        fraction = min(late / earlier, 0.75) if earlier else 0.75
        return float(late * fraction / (1 - fraction))

    @property
    def total(self) -> float:
        """The share of the rows that get feedback within the follow-up."""
        return float(self.arrived[-1]) if len(self.arrived) else 0.0

    def within(self, times: np.ndarray | float) -> np.ndarray:
        """Returns the share of all rows whose feedback comes within each time."""
        return np.append(0.0, self.arrived)[np.searchsorted(self.times, times, "right")]

    def share_within(self, time: float) -> float:
        """Returns the share of the feedback that comes within this time, of all that the log can show."""
        return float(self.within(time) / self.total)

    def quantile(self, share: float) -> float:
        """Returns the least time within which this share of that feedback comes, or 0 if none does."""
        if not self.total:
            return 0.0
        return float(self.times[np.searchsorted(self.arrived, share * self.total * (1 - 1e-12))])

    def known_quantile(self, share: float) -> float | None:
        """Returns the quantile, or None if feedback after the follow-up could move it far."""
        is_known = self.total > 0 and self.beyond <= self.total * (1 - share) / 2
        return self.quantile(share) if is_known else None


def _follow_up(seen: np.ndarray, ages: np.ndarray) -> float:
    """Returns how far to follow the curve. Past the usual end it rests on few rows, but is never ignored."""
    usual = float(np.quantile(ages, 1 - AT_RISK))
    longer = np.sort(seen[seen > usual])
    return float(longer[-FEW // 2]) if len(longer) >= FEW // 2 else usual
