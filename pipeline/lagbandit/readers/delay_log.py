"""Reads `delays=log`: the times of actions and of their feedback, which give delays in rounds."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit.errors import InputError
from lagbandit.readers import time_units
from lagbandit.readers.fields import to_arms, to_numbers
from lagbandit.readers.file_formats import open_table
from lagbandit.readers.input_file import InputFile, reader
from lagbandit.readers.raw_table import ROW, Column, RawTable, column_name
from lagbandit.readers.times import to_times
from lagbandit.worlds.from_files import NEVER, DelayColumn

_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Log:
    """A parsed log. Each array has an entry for each round, or is None if its column was not named."""

    delays: NDArray[np.int64] | None
    arms: NDArray[np.int64] | None  # indices into `arm_names`
    arm_names: tuple[str, ...]
    outcomes: NDArray[np.float64] | None  # NaN where missing
    time_per_round: tuple[float, str] | None  # the mean time between actions, and "seconds" or "" as its unit


@reader("delays")
def read_log(
    file: InputFile, action: Column, feedback: Column, negative: str = "refuse", untimed: str = "refuse"
) -> DelayColumn:
    """Delays from a log of when each action was taken and when its feedback came.

    Rounds are the actions in time order, ties in file order. A round's delay is the number of later
    actions taken strictly before its feedback, or `NEVER` if the feedback time is missing.
    """
    names = column_name("delays.action", action), column_name("delays.feedback", feedback)
    log = load_log(file, *names, negative, untimed)
    column = DelayColumn(np.asarray(log.delays))
    column.time_per_round = log.time_per_round
    return column


def load_log(
    file: InputFile,
    action: Column | None = None,
    feedback: Column | None = None,
    negative: str = "refuse",
    untimed: str = "refuse",
    arm: Column | None = None,
    outcome: Column | None = None,
) -> Log:
    """Returns the named columns of a log, in the order of the `action` times or else in file order."""
    file.check_choice("negative", negative, ["refuse", "clip", "drop"])
    file.check_choice("untimed", untimed, ["refuse", "drop"])
    if action is None and (feedback is not None or arm is None):
        raise InputError(f"Set {file.group}.action to the column of the actions' times.")
    given = {"action": action, "feedback": feedback, "arm": arm, "outcome": outcome}
    names = {k: column_name(f"{file.group}.{k}", name) for k, name in given.items() if name is not None}
    with open_table(file, names.values()) as table:
        keys = dict(zip(names, table.find_each(names.values()), strict=True))
        action_key, feedback_key, arm_key, outcome_key = map(keys.get, given)
        other_keys = [key for key in (arm_key, outcome_key) if key]
        rows = table.read(other_keys) if other_keys else pl.DataFrame()
        delays = arms = outcomes = time_per_round = None
        if action_key:
            time_keys = [key for key in (action_key, feedback_key) if key]
            times, are_dates = to_times(table, time_keys)
            if arm_key and feedback_key:  # to the delays alone, feedback after the end is as good as never
                time_units.refuse_far_feedback(table, times, time_keys, are_dates)
            times, seconds = (times, 1e-6) if are_dates else time_units.in_one_unit(table, times, time_keys)
            rows = _sorted_by_action(table, times.with_columns(rows), action_key, untimed)
            if feedback_key:
                rows = _settle_early_feedback(table, rows, action_key, feedback_key, negative)
            if rows.is_empty():
                raise file.error("every row was dropped.")
            time_per_round = _time_per_round(rows[action_key], seconds)
        if arm_key:
            arms = to_arms(table, rows, arm_key)
        if action_key and feedback_key:
            delays = _delays(rows[action_key], rows[feedback_key])
        if outcome_key:
            outcomes = to_numbers(table, rows, [outcome_key])[0].cast(pl.Float64).to_numpy()
    return Log(
        delays=delays,
        arms=None if arms is None else arms.to_physical().cast(pl.Int64).to_numpy(),
        arm_names=() if arms is None else tuple(arms.unique().sort()),
        outcomes=outcomes,
        time_per_round=time_per_round,
    )


def _time_per_round(times: pl.Series, seconds: float | None) -> tuple[float, str]:
    """Returns the mean time between actions. `seconds` is the length of their unit, if it is known."""
    span = float(times[-1] - times[0]) / (1 / seconds if seconds else 1.0)
    return span / max(len(times) - 1, 1), "seconds" if seconds else ""


def _sorted_by_action(table: RawTable, rows: pl.DataFrame, action: str, untimed: str) -> pl.DataFrame:
    """Returns the rows that have an action time, sorted by it."""
    file, absent = table.file, rows[action].is_null()
    count = f"{absent.sum():,} of {rows.height:,} rows have no action time"
    if untimed == "refuse":
        advice = f"Fill them in, or set {file.option('untimed', 'drop')}."
        table.refuse_where(rows, action, absent, f"stands for an action's time. {count}. {advice}")
    elif absent.any():
        file.tell(f"{count}, and are left out.")
    return rows.drop_nulls(action).sort(action, maintain_order=True)


def _settle_early_feedback(
    table: RawTable, rows: pl.DataFrame, action: str, feedback: str, negative: str
) -> pl.DataFrame:
    """Returns the rows to keep. Feedback before its action is refused, clipped or dropped, by `negative`."""
    file, is_early = table.file, (rows[feedback] < rows[action]).fill_null(False)
    if (early := rows.filter(is_early)).is_empty():
        return rows
    problem = f"feedback comes before its action in {early.height:,} of {rows.height:,} rows"
    remedy = f" To count them as 0 or to omit them, set {file.option('negative', 'clip', 'drop')}."
    # If most early rows share a time before the log began, that time is probably a placeholder for never.
    usual, hint = early.filter(pl.col(feedback) == pl.col(feedback).mode().min()), ""
    if usual[feedback][0] <= rows[action][0] and 2 * usual.height > early.height:
        field = table.read([feedback]).filter(pl.col(ROW) == usual[ROW][0])[feedback][0]
        hint = f" If {field} means that it never came, set {file.missing_option(field)}."
        remedy = remedy if usual.height == 1 and usual[feedback][0] >= 0 else ""
    elif early.height >= _NEARLY_ALL * rows[feedback].count():
        hint = " Are the two columns swapped, or in different units?"
    if negative == "refuse":
        raise file.error(f"{problem}, first in row {early[ROW].sort()[0]}.{hint}{remedy}")
    file.tell(f"{problem}, which {'count as 0' if negative == 'clip' else 'are left out'}.{hint}")
    return rows.filter(~is_early) if negative == "drop" else rows


def _delays(taken: pl.Series, answered: pl.Series) -> NDArray[np.int64]:
    """Returns for each action the number of later ones before its feedback. `taken` is sorted."""
    delays = np.searchsorted(taken.to_numpy(), answered.fill_null(0).to_numpy())
    delays -= np.arange(1, len(delays) + 1)  # of the actions before the feedback, keep the later ones
    delays[answered.is_null().to_numpy()] = NEVER
    return np.maximum(delays, 0)
