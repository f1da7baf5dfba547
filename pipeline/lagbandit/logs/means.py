"""Estimates each arm's mean outcome from weighted rows, with an error that is safe for few rows too."""

from typing import NamedTuple

import numpy as np

from lagbandit.logs.evidence import Evidence

ADDED_ROWS = 2  # at each end of the outcomes' range


class Means(NamedTuple):
    """Each array has an entry for each arm.

    A few rows can agree by chance, and one stray row can make a mean. So `centre` and `error` are computed
    as if the arm had some more rows at both ends of the range, which is the method of Agresti and Coull.
    """

    rows: np.ndarray
    mean: np.ndarray  # NaN for an arm with no rows
    centre: np.ndarray
    error: np.ndarray  # the standard error of `centre`
    may_fall: np.ndarray  # by how much the outcomes that are not known yet could move the mean
    may_rise: np.ndarray


def means_of(evidence: Evidence, part: slice = slice(None)) -> Means:
    """Returns the arms' means over this part of the evidence's rows."""
    plays, rows, weights = evidence.plays, evidence.rows[part], evidence.weights[part]
    arms, outcomes = plays.arms[rows], plays.outcomes[rows]
    low, high = plays.outcome_range

    def by_arm(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(arms, values, len(plays.arm_names))

    counts = by_arm(None)
    shares = weights / by_arm(weights)[arms]
    mean = by_arm(shares * outcomes)
    squares = (outcomes - mean[arms]) ** 2
    effective_rows = (counts > 0) / np.where(counts > 0, by_arm(shares**2), 1)
    # The second form is larger if the heaviest rows vary the most.
    variance = np.maximum(by_arm(shares * squares), effective_rows * by_arm(shares**2 * squares))

    all_rows = effective_rows + 2 * ADDED_ROWS
    centre = (effective_rows * mean + ADDED_ROWS * (low + high)) / all_rows
    spread = effective_rows * (variance + (mean - centre) ** 2)
    spread += ADDED_ROWS * ((low - centre) ** 2 + (high - centre) ** 2)

    open_share = evidence.censoring.still_to_come + evidence.censoring.unknown
    if plays.outcome.is_event:  # an outcome that is still to come adds an event of the usual size
        usual = plays.usual_event
        may_fall, may_rise = open_share * max(-usual, 0), open_share * max(usual, 0)
    else:
        may_fall, may_rise = open_share * (mean - low), open_share * (high - mean)
    return Means(
        counts, np.where(counts > 0, mean, np.nan), centre, np.sqrt(spread) / all_rows, may_fall, may_rise
    )
