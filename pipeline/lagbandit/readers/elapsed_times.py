"""Reads a log's column of waits, such as the seconds until a sale, in place of the times of feedback."""

import re

import numpy as np
import polars as pl

from lagbandit.readers import outliers, unix_times
from lagbandit.readers.fields import to_numbers
from lagbandit.readers.input_file import NANOSECONDS
from lagbandit.readers.raw_table import RawTable

_CLOCK = r"^(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:\.\d+)?)$"  # 0:51:00, or 2 days 00:51:00
_UNIT_WORDS = {"ms": r"milli|(\b|_)ms\b", "s": r"sec|_s\b", "min": "min", "h": r"hour|hrs?\b", "d": "day"}


def hint(table: RawTable, key: str) -> str:
    """Returns the advice for a column of waits that was given as the times of feedback."""
    file = table.file
    option = file.option("elapsed", table.as_option(key))
    return f"If this column holds waits, set {option} in place of {file.group}.feedback."


def added(
    table: RawTable, times: pl.DataFrame, keys: list[str], are_dates: bool
) -> tuple[pl.DataFrame, float | None]:
    """Returns `times` with the times of feedback added, and the seconds in their unit if that is known.

    `keys` are the column of the actions, which `times` has, and that of the waits.
    """
    file, (action, key) = table.file, keys
    frame, unit = table.read([key]), file.feedback_unit
    if isinstance(frame[key].dtype, pl.Duration):
        frame, unit = frame.with_columns(pl.col(key).dt.total_microseconds()), "us"
    elif frame[key].dtype == pl.String and frame[key].str.contains(_CLOCK).any():
        frame, unit = frame.with_columns(_clock_seconds(frame[key])), "s"
    (waits,) = to_numbers(table, frame, [key])
    _refuse_placeholders(table, frame, key, waits)

    action_unit = "us" if are_dates else file.action_unit or unix_times.unit_of(times[action])
    if action_unit and not unit:
        named = (unit for unit, words in _UNIT_WORDS.items() if re.search(words, table.label(key).lower()))
        example = file.option("feedback_unit", next(named, "s"))
        problem = f"in what unit are these waits? Give one of {', '.join(NANOSECONDS)}, as in {example}."
        raise file.error(problem, column=table.label(key))
    if not action_unit and (unit or _outlast_the_log(waits, times[action])):
        example = f"{file.option('action_unit', 'd')} {file.option('feedback_unit', unit or 's')}"
        problem = f"the actions and these waits may have different units. Give both, as in {example}."
        raise file.error(problem, column=table.label(key))
    if action_unit and unit:
        waits = waits * (NANOSECONDS[unit] / NANOSECONDS[action_unit])
    if action_unit in ("us", "ns") and times[action].dtype.is_integer():  # as floats, they would lose digits
        waits = waits.round().cast(pl.Int64)
    feedback = (times[action] + waits).alias(key)
    times = times.with_columns(feedback, pl.col(action).cast(feedback.dtype))
    return times, NANOSECONDS[action_unit] / 1e9 if action_unit else None


def _clock_seconds(fields: pl.Series) -> pl.Series:
    """Returns the fields with each wait like 0:51:00 written as its seconds."""
    days, hours, minutes, seconds = fields.str.extract_groups(_CLOCK).struct.unnest().cast(pl.Float64)
    total = 86_400 * days.fill_null(0) + 3600 * hours + 60 * minutes + seconds
    return total.cast(pl.String).fill_null(fields).alias(fields.name)


def _outlast_the_log(waits: pl.Series, actions: pl.Series) -> bool:
    """Returns whether most waits are several times as long as the whole log."""
    taken = actions.drop_nulls().to_numpy()
    return len(taken) > 1 and 2 * (waits > 3 * np.ptp(taken)).sum() > waits.count()


def _refuse_placeholders(table: RawTable, frame: pl.DataFrame, key: str, waits: pl.Series) -> None:
    """Refuses a wait such as -1 or 99999, which probably stands for feedback that never came."""
    if not waits.count():
        return
    table.refuse_where(frame, key, waits.is_infinite(), "is not a wait. Leave a missing wait empty.")
    least, most = (float(end) for end in waits.drop_nulls().sort()[[0, -1]])
    if least < 0 and (waits == least).sum() == (waits < 0).sum():
        never = table.file.missing_option(f"{least:g}")
        table.refuse_where(frame, key, waits == least, f"is no wait. If it means never, set {never}.")
    if outliers.is_nines(most) and not waits.is_between(most / 2, most, closed="none").any() and most > 99:
        never = table.file.missing_option(f"{most:.15g}")
        problem = f"is far above the other waits. If it means never, set {never}. If not, add 1 to it."
        table.refuse_where(frame, key, waits == most, problem)
