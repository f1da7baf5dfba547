"""Says why no world can be made from a log, and what would mend that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lagbandit.invocation import shell_words, spelled
from lagbandit.logs.censoring import fading_arm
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


def doubts_about(evidence: Evidence, keep_rare_arms: bool, shared_time_only: bool) -> Iterator[Doubt]:
    """Yields every reason why a world that draws the evidence's rows could mislead.

    The two flags are the user's answers to two of the questions.
    """
    plays, censoring = evidence.plays, evidence.censoring
    if plays.is_rare.any() and not keep_rare_arms:
        yield _rare(evidence)
    totals = np.array([waits.total for waits in censoring.waits] or 0.0)
    is_young = (censoring.still_to_come > MOST_TO_COME * totals) & ~plays.is_rare
    has_no_old_row = np.bincount(plays.arms, censoring.is_old_enough) == 0
    if has_no_old_row.any():
        yield _younger_than_window(evidence, int(has_no_old_row.argmax()))
    elif is_young.any() and len(plays.arms) >= LEAST_ROWS:
        arm = int((censoring.still_to_come * is_young).argmax())
        yield _too_young(evidence, arm) if totals[arm] else _silent(evidence, arm)
    elif censoring.unknown.max() > MOST_UNKNOWN:
        yield _unknown(evidence)
    if (fading := fading_arm(plays)) is not None:
        yield _fading(evidence, fading)
    if not evidence.arms_overlap:
        yield _apart(evidence)
    elif evidence.part_time_arm is not None and not shared_time_only:
        yield _part_time(evidence, evidence.part_time_arm)


def _apart(evidence: Evidence) -> Doubt:
    arm = evidence.part_time_arm
    fewer = "" if arm is None else f" To compare the others alone, set {_without(evidence, arm)}."
    return Doubt(
        "the arms were hardly ever all in play together, so a difference between them may be one between "
        "their times",
        f"Log them side by side.{fewer} If time cannot matter here, set losses.steady=true.",
        hides_best_arm=True,
    )


def _part_time(evidence: Evidence, arm: int) -> Doubt:
    name = evidence.plays.arm_names[arm]
    return Doubt(
        f"'{name}' has almost no rows in part of the log, so only {len(evidence.rows):,} of the "
        f"{len(evidence.plays.arms):,} rows come from times that have every arm",
        f"To compare the others on the whole log, set {_without(evidence, arm)}. To compare all the arms on "
        "those rows alone, set losses.shared_time=true.",
        question=f"Should '{name}' be compared with the others?",
        hides_best_arm=True,
    )


def _fading(evidence: Evidence, arm: int) -> Doubt:
    return Doubt(
        f"the last rows of '{evidence.plays.arm_names[arm]}' have almost no outcome but 0, as they would if "
        "its outcomes were slow to come",
        "Give the times of the outcomes in losses.feedback, or export the log again later. If every outcome "
        "has come, set losses.complete=true.",
        question="Have the youngest rows had time to get their outcomes?",
        hides_best_arm=True,
    )


def _silent(evidence: Evidence, arm: int) -> Doubt:
    plays = evidence.plays
    assert plays.times is not None
    name, seen = plays.arm_names[arm], plays.times.in_words(evidence.censoring.waits[arm].follow_up)
    fewer = f" To leave it out, set {_without(evidence, arm)}." if len(plays.arm_names) > 2 else ""
    return Doubt(
        f"'{name}' has had no feedback at all, which may only mean that it takes longer than {seen}",
        f"If it could, export the log again later. If no more can come, set losses.complete=true.{fewer}",
        question=f"Could the feedback of '{name}' take that long?",
    )


def _without(evidence: Evidence, arm: int) -> str:
    return shell_words([f"losses.without={spelled([evidence.plays.arm_names[arm]])}"])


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
    longest, follow_up = (plays.times.in_words(time) for time in (waits.times[-1], waits.follow_up))
    cause = f"it is too young, as the feedback of '{plays.arm_names[arm]}' "
    if waits.times[-1] > 0.9 * waits.follow_up:
        cause += f"is still coming after {follow_up}, which is as far as the log can see"
    else:
        cause += f"has taken up to {longest}, and the log can see only {follow_up}"
    remedy = f"Export it again after another {plays.times.in_words(2 * waits.follow_up)} or more."
    if plays.outcome.is_event and waits.share_within(waits.follow_up / 4) > 0.1:
        example = _as_option(waits.follow_up / 2, plays.times.unit_seconds)
        remedy += f" If only what comes soon matters, say how soon, as in losses.within={example}."
    return Doubt(cause, f"{remedy} If no more can come, set losses.complete=true.")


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
