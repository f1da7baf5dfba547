"""Puts a log's two columns of times on one clock, and asks if they may be on two."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from lagbandit.readers import outliers
from lagbandit.readers.input_file import NANOSECONDS
from lagbandit.readers.raw_table import ROW, RawTable

_UNIX_UNITS = ["s", "ms", "us", "ns"]
_UNIX_SECONDS = 3e8, 4e9  # from 1979 to 2096
_RATIO = 10  # feedback times that are this many times the actions' times are probably in a smaller unit
_FAR_FUTURE = datetime(2098, 12, 31, tzinfo=UTC).timestamp() * 1e6  # as in 2099-12-31 and 9999-12-31


def in_one_unit(table: RawTable, times: pl.DataFrame, keys: list[str]) -> tuple[pl.DataFrame, float | None]:
    """Returns the times of actions and feedback in one unit, and its length in seconds if that is known."""
    file = table.file
    for key in keys:
        _refuse_mixed_unix_times(table, times, key)
    if len(keys) == 1 or not (file.action_unit or file.feedback_unit):
        if len(keys) == 2:
            _refuse_different_sizes(table, times, *keys)
        return times, NANOSECONDS[file.action_unit] / 1e9 if file.action_unit else None
    if not (file.action_unit and file.feedback_unit):
        raise file.error(f"set both {file.group}.action_unit and {file.group}.feedback_unit, or neither.")
    units = NANOSECONDS[file.action_unit], NANOSECONDS[file.feedback_unit]
    factors = [unit // min(units) for unit in units]
    # Integers keep every digit, where they have room.
    fits = all(
        times[key].cast(pl.Float64).abs().lt(9e18 / f).all() for key, f in zip(keys, factors, strict=True)
    )
    common = pl.Int64 if fits and times[keys[0]].dtype.is_integer() else pl.Float64
    scaled = (pl.col(key).cast(common) * factor for key, factor in zip(keys, factors, strict=True))
    return times.with_columns(scaled), min(units) / 1e9


def refuse_far_feedback(table: RawTable, times: pl.DataFrame, keys: list[str], are_dates: bool) -> None:
    """Refuses a feedback time such as 9999-12-31 or 99999, which would count as feedback that came."""
    action, feedback = keys
    if not times[action].count() or not times[feedback].count():
        return
    last_action, last = (times[key].drop_nulls().to_numpy().max().item() for key in keys)
    if are_dates:
        is_far, otherwise = last_action < _FAR_FUTURE < last, "correct it"
    else:
        is_far = outliers.is_nines(last) and last > 2 * last_action and not table.file.feedback_unit
        otherwise = f"set {_unit_options(table, 's', 's')}"
    if is_far:
        row = times.filter(pl.col(feedback) == last)[ROW][0]
        field = str(table.read([feedback]).filter(pl.col(ROW) == row)[feedback][0])
        never = table.file.missing_option(field.partition(" ")[0])
        problem = (
            f"'{field}' is long after the last action. If it means never, set {never}. If not, {otherwise}."
        )
        raise table.file.error(problem, row, table.label(feedback))


def _unix_units(times: pl.Series) -> dict[str, pl.Series]:
    """Returns, for each unit, which times are recent Unix times in it."""
    low, high = _UNIX_SECONDS
    return {unit: times.is_between(low * 1000**i, high * 1000**i) for i, unit in enumerate(_UNIX_UNITS)}


def _refuse_mixed_unix_times(table: RawTable, times: pl.DataFrame, key: str) -> None:
    """Refuses a column whose positive values are nearly all Unix times, but not all in one unit."""
    found = {unit: rows for unit, rows in _unix_units(times[key]).items() if rows.any()}
    if len(found) > 1 and sum(int(rows.sum()) for rows in found.values()) >= 0.9 * int(
        (times[key] > 0).sum()
    ):
        rarest, *_, usual = sorted(found, key=lambda unit: found[unit].sum())
        problem = (
            f"is a Unix time in {rarest}, and others in this column are in {usual}. Convert them to one unit."
        )
        table.refuse_where(times, key, found[rarest], problem)


def _refuse_different_sizes(table: RawTable, times: pl.DataFrame, action: str, feedback: str) -> None:
    """Asks for the units if the feedback times are far above all the actions', or far below their own."""
    both = times.filter(pl.col(action) > 0, pl.col(feedback) > 0)
    if both.is_empty():
        return
    taken, answered = (both[key].cast(pl.Float64).to_numpy() for key in (action, feedback))
    usual = np.median(answered)
    is_above = usual > _RATIO * float(times[action].drop_nulls().to_numpy().max())
    if not is_above and np.median(taken) <= _RATIO * usual:
        return
    unix = [[u for u, rows in _unix_units(both[key]).items() if rows.all()] for key in (action, feedback)]
    units = [each[0] for each in unix] if all(unix) else ["s", "ms"] if is_above else ["ms", "s"]
    row = both.row(int(np.abs(answered - usual).argmin()), named=True)
    answers = [f"If so, give them, such as {_unit_options(table, *units)}."]
    if is_above:
        answers.append(f"If they are the same, set {_unit_options(table, 's', 's')}.")
    else:
        answers.append("If this column holds waits, add the times of the actions to it.")
    if 2 * np.sum(answered == usual) > len(answered):
        answers.append(f"If that time means never, set {table.file.missing_option(row[feedback])}.")
    problem = (
        f"the action is at {row[action]} and its feedback at {row[feedback]}, so their units could differ."
    )
    raise table.file.error(f"{problem} {' '.join(answers)}", row[ROW], table.label(feedback))


def _unit_options(table: RawTable, action: str, feedback: str) -> str:
    return f"{table.file.option('action_unit', action)} {table.file.option('feedback_unit', feedback)}"
