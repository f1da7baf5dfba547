"""Decides which arm of a log is best, or that the log cannot tell."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from lagbandit.logs.evidence import Evidence
from lagbandit.logs.means import Means, means_of

# A recent change may be too short to make a period of its own, so these shares of the rows are tested too.
LATEST_SHARES = np.array([0.1, 0.25])
LATEST_RISK = 0.1  # of doubting a leader in those rows, if it only ties there


@dataclass(frozen=True)
class Comparison:
    """The arms' means in a log, over all its rows and in each period. Arms are given by their index."""

    evidence: Evidence
    confidence: float

    @cached_property
    def means(self) -> Means:
        return means_of(self.evidence)

    @cached_property
    def periods(self) -> list[slice]:
        """The part of the evidence's rows that each period has."""
        starts = np.searchsorted(self.evidence.periods, range(self.evidence.period_count + 1))
        return [slice(start, stop) for start, stop in pairwise(starts.tolist())]

    @cached_property
    def period_means(self) -> list[Means]:
        return [means_of(self.evidence, part) for part in self.periods]

    def limits(self, means: Means) -> tuple[np.ndarray, np.ndarray]:
        """Returns each arm's own confidence interval, widened by the outcomes that are not known yet."""
        margin, ends = _z((1 - self.confidence) / 2) * means.error, self.evidence.plays.outcome_range
        low = np.fmin(means.centre - margin, means.mean) - means.may_fall
        high = np.fmax(means.centre + margin, means.mean) + means.may_rise
        return low.clip(*ends), high.clip(*ends)

    @cached_property
    def leader(self) -> int:
        return self._leader(self.means)

    @cached_property
    def best(self) -> int | None:
        """The arm that is best throughout the log, if the log can tell."""
        return self.leader if self.leads_overall and not self.is_overtaken else None

    @property
    def leads_overall(self) -> bool:
        """Whether the leader is clearly ahead of every other arm, over the whole log."""
        return self.evidence.arms_overlap and self._lead(self.means) > self._lead_needed

    @property
    def waits_for_outcomes(self) -> bool:
        """Whether the leader would be clearly ahead if no outcome could still change."""
        settled = self.means._replace(may_fall=0 * self.means.error, may_rise=0 * self.means.error)
        return self._lead(settled) > self._lead_needed

    @property
    def rows_needed_factor(self) -> float | None:
        """How many times as many rows would show this lead, four times in five. None if it is slight."""
        lead = self._lead(self.means)
        return ((self._lead_needed + _z(0.2)) / lead) ** 2 if lead > 0.5 else None

    def _lead(self, means: Means) -> float:
        """Returns by how many standard errors the leader is ahead of its closest rival."""
        leader = self._leader(means)
        return float(np.delete(self._behind(means, leader), leader).min())

    @property
    def _lead_needed(self) -> float:
        """Any of the K arms could lead by luck, so each has a K-th of the risk.

        Only half of the risk is spent here, which leaves the other half for the tests of the assumptions.
        """
        return _z((1 - self.confidence) / 2 / len(self.means.rows))

    @cached_property
    def is_overtaken(self) -> bool:
        """Whether another arm is ahead of the leader in one of the periods, or in the latest rows."""
        moments = self.evidence.plays.moments[self.evidence.rows]
        # Rows of one moment may be in any order, so they are never parted.
        starts = np.searchsorted(moments, np.quantile(moments, 1 - LATEST_SHARES, method="lower"))
        latest = [means_of(self.evidence, slice(start, None)) for start in starts]
        for means in [*latest, self.period_means[-1]]:
            if self._behind(means, self._leader(means))[self.leader] > _z(LATEST_RISK):
                return True
        return not all(possible[self.leader] for possible in self._possibly_best_by_period)

    @cached_property
    def possibly_best(self) -> np.ndarray:
        """For each arm, whether it may be the best over the whole log."""
        if self.best is not None:
            return np.arange(len(self.means.rows)) == self.best
        return self._possibly_best(self.means, 1 - self.confidence) | (not self.evidence.arms_overlap)

    @property
    def best_arm_changes(self) -> bool:
        """Whether every arm is clearly behind another in some period."""
        return self.evidence.arms_overlap and not np.all(self._possibly_best_by_period, axis=0).any()

    @property
    def arms_differ(self) -> bool:
        """Whether some arm is clearly behind another, overall or in a period."""
        return not np.all([self.possibly_best, *self._possibly_best_by_period])

    @cached_property
    def _possibly_best_by_period(self) -> list[np.ndarray]:
        risk = (1 - self.confidence) / len(self.periods)
        return [self._possibly_best(means, risk) for means in self.period_means]

    def _possibly_best(self, means: Means, risk: float) -> np.ndarray:
        """Returns whether each arm is within sampling error of the leader. All pairs share the risk."""
        return self._behind(means, self._leader(means)) <= _z(risk / len(means.rows) ** 2)

    def _leader(self, means: Means) -> int:
        """Returns the arm whose mean is surely the furthest ahead."""
        least, _ = self._as_rewards(means)
        return int((least - 2 * means.error).argmax())

    def _behind(self, means: Means, leader: int) -> np.ndarray:
        """Returns by how many standard errors each arm is behind, whatever outcomes are still to come."""
        least, most = self._as_rewards(means)
        return (least[leader] - most) / np.hypot(means.error[leader], means.error)

    def _as_rewards(self, means: Means) -> tuple[np.ndarray, np.ndarray]:
        """Returns the least and the most that each arm's mean may become, signed so that more is better."""
        low, high = means.centre - means.may_fall, means.centre + means.may_rise
        return (low, high) if self.evidence.plays.outcome.is_reward else (-high, -low)


def _z(risk: float) -> float:
    """Returns the number of standard errors that a normal estimate exceeds with this probability."""
    return -NormalDist().inv_cdf(risk)
