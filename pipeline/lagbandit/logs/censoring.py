"""Finds the rows that are too young to have an outcome, and says how many outcomes may still change.

A row with no feedback is no failure if it has not had time to get any. So only rows of a sufficient age are
compared, whether or not their own feedback has come. The slowest arm sets that age for all.
"""

from typing import NamedTuple

import numpy as np

from lagbandit.logs.plays import RARE_ROWS, Plays, blocks, totals_by_block_and_arm
from lagbandit.logs.waits import FEW, OLD_ENOUGH, Waits

LAST_SHARES = (0.05, 0.1, 0.2)  # of the rows, in which a slow arm's outcomes would be missing
FADED, KEPT = 1 / 4, 1 / 2  # of an arm's earlier rate of outcomes
FADING_RISK = 0.01  # of calling an arm faded that has kept that much


class Censoring(NamedTuple):
    """What the end of the log hides. `is_old_enough` has an entry for each row, and the rest for each arm."""

    is_old_enough: np.ndarray
    ages_needed: np.ndarray
    waits: list[Waits]  # empty if the log has no feedback times
    still_to_come: np.ndarray  # the share of an arm's old rows whose feedback may come after the log's end
    unknown: np.ndarray  # the share of its old rows that have no outcome at all


def censoring_of(plays: Plays) -> Censoring:
    """Returns which rows are old enough, and each arm's waits."""
    times, none = plays.times, np.zeros(len(plays.arm_names))
    is_old = np.ones(len(plays.arms), bool)
    if times is None or times.waits is None:
        return Censoring(is_old, none, [], none, none)

    ages_needed = still_to_come = none
    if plays.window is not None:
        ages_needed, is_old = none + plays.window, times.ages >= plays.window
        waits = [Waits.observed(times.waits[rows[is_old[rows]]]) for rows in plays.rows_of_arms]
    elif times.end == np.inf or not (plays.is_pending.any() or times.omits_pending_rows()):
        waits = [Waits.observed(times.waits[rows]) for rows in plays.rows_of_arms]
    else:
        waits = [Waits.censored(times.waits[rows], times.ages[rows]) for rows in plays.rows_of_arms]
        ages_needed = _ages_needed(plays, times.ages, waits)
        is_old = times.ages >= ages_needed[plays.arms]
        still_to_come = _still_to_come(plays, times.ages, waits, is_old)
    return Censoring(
        is_old, ages_needed, waits, still_to_come, plays.mean_by_arm(np.isnan(plays.outcomes), is_old)
    )


def _ages_needed(plays: Plays, ages: np.ndarray, waits: list[Waits]) -> np.ndarray:
    """Returns the age at which a row of each arm counts. At most half of an arm's rows are left out."""
    if len(ages) < RARE_ROWS:  # it has no rows to spare, so only the intervals allow for the young ones
        return np.zeros(len(waits))
    quantiles = np.array([own.quantile(OLD_ENOUGH) for own in waits])
    median_ages = np.array([np.median(ages[rows]) for rows in plays.rows_of_arms])
    return np.minimum(median_ages, min(quantiles[~plays.is_rare].max(), median_ages[~plays.is_rare].min()))


def _still_to_come(plays: Plays, ages: np.ndarray, waits: list[Waits], is_old: np.ndarray) -> np.ndarray:
    """Returns, for each arm, the share of its old rows that may yet get feedback which changes them."""
    shares = []
    usual_share = np.average([own.total for own in waits], weights=plays.rows)
    for own, rows in zip(waits, plays.rows_of_arms, strict=True):
        # An arm with no feedback where others have plenty may be poor, or only slower than the log is long.
        is_silent = not own.total and usual_share * len(rows) >= FEW
        overdue = own.total - own.within(ages[rows[is_old[rows]]]).mean()
        shares.append(1.0 if is_silent else overdue + own.beyond)
    return np.minimum(shares, plays.mean_by_arm(plays.is_pending & ~np.isnan(plays.outcomes), is_old))


def fading_arm(plays: Plays) -> int | None:
    """Returns an arm whose last rows are nearly all 0 where another's are not, in a log with no waits.

    That is the only sign, in such a log, of an arm whose outcomes have not all come.
    """
    if plays.is_complete or (plays.times is not None and plays.times.waits is not None):
        return None
    from scipy.special import pdtr  # too slow an import for commands that read no log

    arms, is_event = plays.arms, plays.outcomes != 0
    # Each tenth of the earlier rows counts equally for every arm, whatever the arms' shares were.
    tenth = blocks(plays.moments, len(arms) // 10 + 1)
    rows_in_tenth = totals_by_block_and_arm(tenth, arms, len(plays.rows))[tenth, arms]
    for share in LAST_SHARES:
        is_last = plays.moments >= np.quantile(plays.moments, 1 - share, method="lower")
        if is_last.all():
            continue
        weights = ~is_last / rows_in_tenth
        expected = plays.mean_by_arm(is_event, weights) * np.bincount(arms, is_last)
        seen = np.bincount(arms, is_event & is_last)
        has_faded = (seen < FADED * expected) & (pdtr(seen, KEPT * expected) < FADING_RISK / len(seen))
        if has_faded.any() and (seen > KEPT * expected).any():
            return int(has_faded.argmax())
    return None
