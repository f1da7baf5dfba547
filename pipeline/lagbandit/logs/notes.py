"""Says in words what the tests of a log's assumptions found, and what was done about it."""

from itertools import compress

import numpy as np

from lagbandit.logs.evidence import Evidence


def notes_on(evidence: Evidence) -> dict[str, str]:
    """Returns a paragraph for each thing that was left out, weighted or assumed, by its topic."""
    notes = {
        "Silence": _silence(evidence),
        "Young rows": _young_rows(evidence),
        "Shares": _shares(evidence),
        "Changes": _changes(evidence),
    }
    return {topic: text for topic, text in notes.items() if text}


def untested_assumptions(evidence: Evidence) -> list[str]:
    """Returns a sentence for each assumption that no log could test."""
    plays, assumed = evidence.plays, []
    if plays.propensities is None:
        when = "At any one time, the" if np.ptp(plays.moments) else "The"
        assumed.append(
            f"{when} arms are taken to have been assigned at random. "
            "If not, name the column of their probabilities as losses.propensity."
        )
    if not evidence.censoring.waits and not plays.is_complete:
        assumed.append("With no times of feedback, every row is taken to have its final outcome.")
    common = compress(evidence.censoring.waits, ~plays.is_rare)
    follow_up = min((waits.follow_up for waits in common), default=np.inf)
    if plays.times is not None and follow_up < np.inf:
        seen = plays.times.in_words(follow_up)
        assumed.append(f"It is assumed that no new wave of feedback comes after a wait of {seen}.")
    return assumed


def _silence(evidence: Evidence) -> str:
    plays = evidence.plays
    if plays.outcome.is_event:
        within = f" within {plays.times.in_words(plays.window)}" if plays.times and plays.window else ""
        if plays.outcome_range != (0, 1):
            return f"A row with no feedback{within} has an outcome of 0."
        event, silence = ("success", "failure") if plays.outcome.is_reward else ("failure", "success")
        return f"Only a {event} is reported, so a row with no feedback{within} is a {silence}."
    if count := np.sum(np.isnan(plays.outcomes) & evidence.censoring.is_old_enough):
        return f"Older rows with no outcome, {count:,} in all, are left out. The intervals allow for them."
    return ""


def _young_rows(evidence: Evidence) -> str:
    times, censoring = evidence.plays.times, evidence.censoring
    if times is None or not (count := np.sum(~censoring.is_old_enough)):
        return ""
    after = times.end - times.actions[-1]
    end = f"The log ends {times.in_words(after)} after its last action. " if after > 0 else ""
    return (
        f"{end}{count:,} of the {len(times.actions):,} rows are too young to have an outcome: none is older "
        "than "
        f"{times.in_words(censoring.ages_needed.max())}. They are left out of the means, whatever they show "
        "so far."
    )


def _shares(evidence: Evidence) -> str:
    plays = evidence.plays
    if plays.propensities is not None:
        return "Each row is weighted by 1 over its propensity."
    if not evidence.shares_change or not evidence.arms_overlap:
        return ""
    text = (
        f"The arms' shares of the rows change {_over_time(evidence)}. So the arms are compared within short "
        "stretches of the log, and the means are weighted."
    )
    if count := np.sum(evidence.censoring.is_old_enough & ~np.isnan(plays.outcomes)) - len(evidence.rows):
        text += f" Stretches that lack an arm, with {count:,} rows in all, are left out."
    return text


def _changes(evidence: Evidence) -> str:
    if evidence.period_count == 1:
        return ""
    return (
        f"The arms' mean outcomes changed {_over_time(evidence)}. The log has {evidence.period_count} "
        "periods, and a simulation plays them in turn."
    )


def _over_time(evidence: Evidence) -> str:
    return "over time" if evidence.plays.times else "down the file"
