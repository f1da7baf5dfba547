"""Reads `losses=log`: a log with the played arm in each row, from which a world draws its rounds."""

import logging

import numpy as np

from lagbandit import limits, validate
from lagbandit.errors import InputError
from lagbandit.readers.delay_log import load_log
from lagbandit.readers.input_file import InputFile, reader
from lagbandit.readers.outliers import placeholder_question, possible_placeholder
from lagbandit.readers.raw_table import Column, listed
from lagbandit.worlds.from_files import NEVER
from lagbandit.worlds.play_log import PlayLog


@reader("losses")
def read_plays(
    file: InputFile,
    arm: Column,
    outcome: Column | None = None,
    kind: str | None = None,
    action: Column | None = None,
    feedback: Column | None = None,
    rescale: bool = False,
    unknown: float | None = None,
    negative: str = "refuse",
    untimed: str = "refuse",
    outliers: str = "refuse",
) -> PlayLog:
    """Playing an arm draws one of its own rows of a log. Fair only if the arms were assigned at random.

    With no `outcome`, a row that has a feedback time is a conversion.
    """
    if outcome is None and feedback is None:
        raise InputError(
            "losses=log needs losses.outcome, the column of rewards or losses, or losses.feedback, "
            "the column of the times of conversions."
        )
    if outcome is not None and kind is None:
        raise InputError(
            f"Is a high '{outcome}' good? Set losses.kind=reward if so, or else losses.kind=loss."
        )
    file.check_choice("outliers", outliers, ["refuse", "keep"])
    log = load_log(file, action, feedback, negative, untimed, arm, outcome)
    assert log.arms is not None
    if len(log.arm_names) < 2:
        raise file.error(f"a game needs at least 2 arms, and column '{arm}' gives 1.")
    limits.refuse_above(limits.ARMS, len(log.arm_names), f"The number of arms in {file.name}")

    fields: dict[str, np.ndarray] = {"arm": log.arms}
    if log.outcomes is None:
        fields["converted"] = np.asarray(log.delays) != NEVER
    else:
        known = log.outcomes[np.isfinite(log.outcomes)]
        if rescale and outliers == "refuse" and (end := possible_placeholder(known)) is not None:
            problem = placeholder_question(file, end, file.option("unknown", unknown or 0))
            raise file.error(f"{end:.15g} {problem}", column=str(outcome))
        fields["loss"] = _losses(file, log.outcomes, kind, rescale, unknown)
    if log.delays is not None:
        fields["delay"] = log.delays
    file.tell(
        f"the arms, from 0, are {listed(log.arm_names)}, and the rarest has {np.bincount(log.arms).min():,} "
        "rows. Resampling each arm's rows is fair only if the arms were assigned at random.",
        logging.WARNING,
    )
    plays = PlayLog(fields, log.arm_names)
    plays.time_per_round = log.time_per_round
    return plays


def _losses(
    file: InputFile, outcomes: np.ndarray, kind: str | None, rescale: bool, unknown: float | None
) -> np.ndarray:
    """Returns the outcomes as losses in [0, 1]. A missing outcome counts as `unknown`."""
    file.check_choice("kind", kind, ["loss", "reward"])
    if (missing := np.isnan(outcomes)).any():
        if unknown is None:
            raise file.error(
                f"{missing.sum():,} of {len(outcomes):,} rows have no outcome. Regret needs one even where "
                "the learner never hears of it: set losses.unknown to what they count as, such as 0."
            )
        outcomes = np.where(missing, validate.number("losses.unknown", unknown, -np.inf), outcomes)
    least, most = float(outcomes.min()), float(outcomes.max())
    found = f"the outcomes run from {least:g} to {most:g}"
    low, high = (least, most) if validate.flag("losses.rescale", rescale) else (0.0, 1.0)
    if not 0 < high - low < np.inf:
        raise file.error(f"{found}, which cannot be rescaled.")
    if least < low or most > high:
        raise file.error(f"{found}, outside [0, 1]. Correct them, or set losses.rescale=true.")
    if rescale:
        file.tell(f"{found}, and are rescaled.")
    return (high - outcomes if kind == "reward" else outcomes - low) / (high - low)
