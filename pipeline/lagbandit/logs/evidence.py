"""Tests what a fair comparison of a log's arms assumes, and gives each row the weight that restores it."""

from dataclasses import dataclass

import numpy as np

from lagbandit.logs.censoring import Censoring, censoring_of
from lagbandit.logs.changes import periods_of
from lagbandit.logs.plays import RARE_ROWS, Plays, totals_by_block_and_arm
from lagbandit.logs.shares import balancing_weights, part_time_arm, shares_change


@dataclass(frozen=True)
class Evidence:
    """The rows of a log that can be compared. The arrays have an entry for each of those."""

    plays: Plays
    censoring: Censoring
    rows: np.ndarray  # indices into the arrays of `plays`
    weights: np.ndarray  # with these, every arm's mean is over the same times
    periods: np.ndarray  # numbered from 0. Within one, no arm's mean outcome was found to change.
    shares_change: bool
    arms_overlap: bool  # whether the arms were in play at the same time. If not, the weights mend nothing.
    part_time_arm: int | None = None  # an arm for whose sake a long stretch of the log is left out

    @property
    def arms(self) -> np.ndarray:
        return self.plays.arms[self.rows]

    @property
    def outcomes(self) -> np.ndarray:
        return self.plays.outcomes[self.rows]

    @property
    def period_count(self) -> int:
        return int(self.periods.max(initial=0)) + 1


def examine(plays: Plays, steady: bool = False) -> Evidence:
    """Returns the evidence in a log. With `steady`, the user vouches that nothing in it depends on time."""
    censoring = censoring_of(plays)
    rows = np.flatnonzero(censoring.is_old_enough & ~np.isnan(plays.outcomes))
    weights = np.ones(len(rows)) if plays.propensities is None else 1 / plays.propensities[rows]
    is_common = ~plays.is_rare[plays.arms[rows]]
    if steady or not is_common.any():
        return Evidence(plays, censoring, rows, weights, np.zeros(len(rows), int), False, True)

    common, common_arms = np.unique(plays.arms[rows[is_common]], return_inverse=True)
    moments, overlap, part_time = plays.moments[rows[is_common]], True, None
    unbalanced = plays.propensities is None and shares_change(common_arms, moments)
    balanced = weights.copy()
    if unbalanced:
        balancing = balancing_weights(common_arms, moments)
        if (absent := part_time_arm(common_arms, balancing > 0)) is not None:
            part_time = int(common[absent])
        needed = np.minimum(RARE_ROWS, np.bincount(common_arms) / 2)
        if overlap := bool((np.bincount(common_arms, balancing > 0) >= needed).all()):
            balanced[is_common] = balancing

    kept = balanced > 0
    rows, weights, balanced = rows[kept], weights[kept], balanced[kept]
    periods = periods_of(
        plays.arms[rows], _early_outcomes(plays, censoring)[rows], weights, plays.moments[rows]
    )
    if periods.any():
        balanced = _balanced_over_periods(plays.arms[rows], periods, balanced)
    return Evidence(plays, censoring, rows, balanced, periods, unbalanced, overlap, part_time)


def _early_outcomes(plays: Plays, censoring: Censoring) -> np.ndarray:
    """Returns the outcomes without the events that took longer than the youngest rows have had.

    Only older rows can show such an event, which would look like a change over time.
    """
    times = plays.times
    if not plays.outcome.is_event or times is None or times.waits is None or censoring.is_old_enough.all():
        return plays.outcomes
    return np.where(times.waits > censoring.ages_needed[plays.arms], 0, plays.outcomes)


def _balanced_over_periods(arms: np.ndarray, periods: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns the weights, scaled so that a period counts equally for every arm."""
    totals = totals_by_block_and_arm(periods, arms, arms.max() + 1, weights)
    return weights * totals.sum(axis=1)[periods] / totals[periods, arms]
