"""Finds the rows of a log that have a time of feedback, although nothing has happened to them yet.

An export may give such a row the time of its action, the time of the export, or the end of a window. Taken
as feedback, that would turn every young row into a failure.
"""

import numpy as np
import polars as pl

from lagbandit.logs.times import is_cut_off
from lagbandit.logs.waits import FEW
from lagbandit.readers.input_file import InputFile
from lagbandit.readers.log_outcomes import OUTCOME
from lagbandit.readers.log_times import ACTION, FEEDBACK

_NEARLY_ALL = 0.9


def without_their_times(file: InputFile, rows: pl.DataFrame, zeros: str) -> pl.DataFrame:
    """Returns the rows, which are sorted by action, with no feedback in such rows."""
    file.check_choice("zeros", zeros, ["auto", "reported", "silent"])
    if zeros == "reported" or OUTCOME not in rows or FEEDBACK not in rows or rows.is_empty():
        return rows
    is_flag = rows[OUTCOME].drop_nulls().is_in([0.0, 1.0]).all()
    for value in (0, 1) if is_flag else (0,):  # a flag may be 1 for "still alive"
        has_value = (rows[OUTCOME] == value).fill_null(False)
        if zeros == "silent" or _have_no_true_times(rows, has_value.to_numpy(), is_zero=value == 0):
            file.tell(
                f"an outcome of {value} is taken to mean that nothing has happened yet, and its time is "
                f"ignored. If it is final, set {file.option('zeros', 'reported')}."
            )
            return rows.with_columns(rows[FEEDBACK].set(has_value, None))
    return rows


def _have_no_true_times(rows: pl.DataFrame, has_value: np.ndarray, is_zero: bool) -> bool:
    """Returns whether the times of the rows with one value are unlike those of the other rows, the events."""
    actions, feedback = (
        (rows[name] - rows[ACTION][0]).cast(pl.Float64).to_numpy() for name in (ACTION, FEEDBACK)
    )
    waits, is_timed = feedback - actions, ~np.isnan(feedback)
    quiet, events = has_value & is_timed, ~has_value & is_timed
    if min(quiet.sum(), events.sum()) < FEW or 2 * quiet.sum() < has_value.sum():
        return False
    is_at_end = feedback >= _NEARLY_ALL * np.nanmax(feedback)
    if is_at_end[quiet].mean() > max(0.5, 2 * is_at_end[events].mean()):
        return True
    if not is_zero:  # a success may well be known sooner than a failure
        return False
    if (waits[quiet] == 0).mean() >= _NEARLY_ALL and (waits[events] == 0).mean() < 0.5:
        return True
    # The events stop with the export. These rows' times either go on past it, or were never waited for.
    events_stop = is_cut_off(actions[-1] - actions, np.where(events, waits, np.nan))
    go_on = np.sum(feedback[quiet] > actions[-1]) >= FEW
    return events_stop and bool(go_on or 10 * np.median(waits[quiet]) < np.median(waits[events]))
