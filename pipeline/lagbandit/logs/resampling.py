"""Turns the evidence in a log into the rows that a world draws from, each with the same probability."""

import numpy as np

from lagbandit.logs.evidence import Evidence

LEAST_ROWS = 100_000  # weighted rows are repeated until there are this many, so that rounding costs little


def rows_to_draw(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Returns rows of the log, repeated in proportion to their weights, and the period of each.

    Every arm has rows in every period. One that has none of its own there borrows those of all periods.
    """
    if evidence.period_count == 1 and np.ptp(evidence.weights) == 0:
        return evidence.rows, evidence.periods
    arms, arm_count = evidence.arms, len(evidence.plays.arm_names)
    order = np.lexsort((evidence.outcomes, evidence.periods, arms))
    least = LEAST_ROWS // (arm_count * evidence.period_count)
    rows, periods = [], []
    for of_arm in np.split(order, np.bincount(arms).cumsum()[:-1]):
        starts = np.searchsorted(evidence.periods[of_arm], range(1, evidence.period_count))
        for period, own in enumerate(np.split(of_arm, starts)):
            chosen = _systematic_sample(
                own if len(own) else of_arm, evidence.weights, max(len(own), least, 1)
            )
            rows.append(evidence.rows[chosen])
            periods.append(np.full(len(chosen), period))
    return np.concatenate(rows), np.concatenate(periods)


def _systematic_sample(indices: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Returns `count` of the indices, taken at even steps along their summed weights."""
    summed = weights[indices].cumsum()
    return indices[np.searchsorted(summed, (np.arange(count) + 0.5) / count * summed[-1])]
