"""Says why no world can be made from a log, and what would mend that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lagbandit.logs.evidence import Evidence
from lagbandit.logs.plays import RARE_ROWS

MOST_TO_COME = 0.15  # as a share of the feedback that an arm has had
MOST_UNKNOWN = 0.05  # as a share of an arm's old rows
LEAST_ROWS = 100  # a shorter log shows too little of its waits to be called too young


class Doubt(NamedTuple):
    """A reason to make no world from a log."""

    cause: str
    remedy: str
    question: str = ""  # if the user's answer would settle it, with no more data
    hides_best_arm: bool = False  # whether it also leaves the best arm open, whatever the intervals say


def doubts_about(evidence: Evidence, keep_rare_arms: bool) -> Iterator[Doubt]:
    """Yields every reason why a world that draws the evidence's rows could mislead."""
    plays, censoring = evidence.plays, evidence.censoring
    if plays.is_rare.any() and not keep_rare_arms:
        yield _rare(evidence)
    totals = np.array([waits.total for waits in censoring.waits] or 0.0)
    is_young = (censoring.still_to_come > MOST_TO_COME * totals) & ~plays.is_rare
    has_no_old_row = np.bincount(plays.arms, censoring.is_old_enough) == 0
    if has_no_old_row.any():
        yield _younger_than_window(evidence, int(has_no_old_row.argmax()))
    elif is_young.any() and len(plays.arms) >= LEAST_ROWS:
        yield _too_young(evidence, int((censoring.still_to_come * is_young).argmax()))
    elif censoring.unknown.max() > MOST_UNKNOWN:
        yield _unknown(evidence)
    if not evidence.arms_overlap:
        yield Doubt(
            "the arms were hardly ever in play at the same time, so a difference between them may be one "
            "between their times",
            "Log them side by side. If time cannot matter here, set losses.steady=true.",
            hides_best_arm=True,
        )


def _rare(evidence: Evidence) -> Doubt:
    plays = evidence.plays
    rare = np.flatnonzero(plays.is_rare)
    count = int(plays.rows[rare[0]])
    rows = f"'{plays.arm_names[rare[0]]}' has only {count} row{'' if count == 1 else 's'}"
    if len(rare) > 1:
        rows += f", and {len(rare):,} arms in all have fewer than {RARE_ROWS}"
    return Doubt(
        f"{rows}, which is too few to judge an arm by",
        f"To leave out such arms, set losses.min_rows={plays.rows[rare].max() + 1}. To keep them, log more "
        "rows of them, or set losses.min_rows=1.",
        question=f"Is '{plays.arm_names[rare[0]]}' a real arm?",
        hides_best_arm=True,
    )


def _younger_than_window(evidence: Evidence, arm: int) -> Doubt:
    return Doubt(
        f"it is too young, as no row of '{evidence.plays.arm_names[arm]}' is as old as losses.within",
        "Export it again later, or set a shorter losses.within.",
    )


def _too_young(evidence: Evidence, arm: int) -> Doubt:
    plays, waits = evidence.plays, evidence.censoring.waits[arm]
    assert plays.times is not None
    name, follow_up = plays.arm_names[arm], plays.times.in_words(waits.follow_up)
    if waits.total:
        cause = f"the feedback of '{name}' is still coming after {follow_up}, which is as far as the log sees"
    else:
        cause = f"'{name}' has had no feedback in {follow_up}, so it may be poor or only slow"
    remedy = f"Export it again after another {plays.times.in_words(2 * waits.follow_up)} or more."
    if plays.outcome.is_event:
        example = _as_option(waits.follow_up / 2, plays.times.unit_seconds)
        remedy += f" If only what comes soon matters, say how soon, as in losses.within={example}."
    return Doubt(f"it is too young, as {cause}", f"{remedy} If no more can come, set losses.complete=true.")


def _as_option(time: float, unit_seconds: float | None) -> str:
    """Returns a round length of time near this one, as losses.within takes it."""
    if unit_seconds is None:
        return f"{time:.1g}"
    units = {"d": 86_400, "h": 3_600, "min": 60, "s": 1}
    unit = next((unit for unit, seconds in units.items() if time * unit_seconds >= seconds), "s")
    return f"{max(int(time * unit_seconds / units[unit]), 1)}{unit}"


def _unknown(evidence: Evidence) -> Doubt:
    plays, is_old = evidence.plays, evidence.censoring.is_old_enough
    count = np.isnan(plays.outcomes[is_old]).sum()
    return Doubt(
        f"{count:,} of {is_old.sum():,} rows have no outcome, not counting the youngest",
        "If those are still to come, export the log again later. Otherwise set losses.unknown to what they "
        "count as, such as 0.",
        question="What do the rows with no outcome count as?",
    )
