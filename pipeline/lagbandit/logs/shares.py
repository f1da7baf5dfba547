"""Tests whether the arms' shares of the rows change over time, and weighs the rows if they do.

If an arm had most of its rows while all outcomes were good, its plain mean would flatter it. So the log is
cut into short blocks, and each block gives every arm the same weight, as in the Mantel-Haenszel method.
"""

import numpy as np

from lagbandit.logs.plays import blocks, split_by_arm, totals_by_block_and_arm

RISK = 0.001  # of finding a change where there is none
ROWS_OF_AN_ARM = 8  # a block is long enough to hold about this many rows of each arm that is in play
LEAST_BLOCK = 20


def shares_change(arms: np.ndarray, moments: np.ndarray) -> bool:
    """Returns whether a chi-square test finds that the shares differ, between short blocks or long ones."""
    from scipy.special import chdtrc  # too slow an import for commands that read no log

    arm_count, size, p_values = arms.max() + 1, _block_size(arms), []
    while 2 * size <= len(arms):
        counts = totals_by_block_and_arm(blocks(moments, size), arms, arm_count)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(arms)
        if freedom := (len(counts) - 1) * (arm_count - 1):
            p_values.append(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()))
        size *= 3
    return any(p_value * len(p_values) < RISK for p_value in p_values)


def balancing_weights(arms: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Returns a weight for each row. A block counts for more if its arms are even, and 0 if one is absent."""
    block = blocks(moments, _block_size(arms))
    counts = totals_by_block_and_arm(block, arms, arms.max() + 1)
    harmonic_means = counts.all(axis=1) / (1 / np.maximum(counts, 1)).mean(axis=1)
    return harmonic_means[block] / counts[block, arms]


def part_time_arm(arms: np.ndarray, is_kept: np.ndarray) -> int | None:
    """Returns an arm whose absence costs a whole tenth of the log, in which others could be compared."""
    tenth = np.arange(len(arms)) * 10 // len(arms)
    counts = totals_by_block_and_arm(tenth, arms, arms.max() + 1)
    is_lost = np.bincount(tenth, is_kept) < counts.sum(axis=1) / 10
    is_lost &= (counts >= ROWS_OF_AN_ARM).sum(axis=1) >= 2
    if counts.shape[1] == 2 or not is_lost.any():
        return None
    return int(counts[is_lost].sum(axis=0).argmin())


def _block_size(arms: np.ndarray) -> int:
    """Returns the number of rows in a block, from the usual distance between two rows of one arm."""
    rows_of_arms = split_by_arm(arms)
    distance = max(np.median(np.diff(rows)) if len(rows) > 1 else 1 for rows in rows_of_arms)
    # With many arms, the size also keeps a table of blocks and arms no larger than the log.
    return max(int(ROWS_OF_AN_ARM * distance), LEAST_BLOCK, len(rows_of_arms))
