"""Puts a log's two columns of times on one clock, and asks if they may be on two."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from lagbandit.errors import InputError
from lagbandit.readers import elapsed_times, outliers, unix_times
from lagbandit.readers.input_file import NANOSECONDS
from lagbandit.readers.raw_table import ROW, RawTable

_RATIO = 10  # feedback times that are this many times the actions' times are probably in a smaller unit
_ROUNDED_DIGITS = 6  # a spreadsheet shows a Unix time as 1.77245E+15, and saves what it shows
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


def far_feedback(table: RawTable, times: pl.DataFrame, keys: list[str], are_dates: bool) -> InputError | None:
    """Returns the question about a latest feedback time such as 9999-12-31 or 99999, which may mean never."""
    action, feedback = keys
    if not times[action].count() or not times[feedback].count():
        return None
    last_action, last = (times[key].drop_nulls().to_numpy().max().item() for key in keys)
    if are_dates:
        is_far, otherwise = last_action < _FAR_FUTURE < last, "correct it"
    else:
        is_far = outliers.is_nines(last) and last > 2 * last_action and not table.file.feedback_unit
        otherwise = f"set {_unit_options(table, 's', 's')}"
    if not is_far:
        return None
    row = times.filter(pl.col(feedback) == last)[ROW][0]
    field = str(table.read([feedback]).filter(pl.col(ROW) == row)[feedback][0])
    never = table.file.missing_option(field.partition(" ")[0])
    problem = f"'{field}' is long after the last action. If it means never, set {never}. If not, {otherwise}."
    return table.file.error(problem, row, table.label(feedback))


def refuse_rounded(table: RawTable, times: pl.DataFrame, key: str) -> None:
    """Refuses large times that have so few digits that many are equal, unless the user gave their unit."""
    values = times[key].drop_nulls().head(100_000).cast(pl.Float64).to_numpy()
    if table.file.action_unit or len(values) < 3 or values.min() < unix_times.SECONDS[0]:
        return
    last_digit = 10 ** (np.floor(np.log10(values)) + 1 - _ROUNDED_DIGITS)
    has_few_digits = np.allclose(np.round(values / last_digit), values / last_digit, rtol=1e-15, atol=0)
    is_single_precision = (values.astype(np.float32) == values).all() and (values % 3600).any()
    if (has_few_digits or is_single_precision) and len(np.unique(values)) < len(values):
        unit = unix_times.unit_of(times[key]) or "s"
        problem = (
            f"these times seem rounded, as {values[0]:g} is, so the order of actions and feedback is lost. "
            "Export them again with every digit, and do not save the file from a spreadsheet. If they are "
            f"exact, give their units, as in {_unit_options(table, unit, unit)}."
        )
        raise table.file.error(problem, column=table.label(key))


def _refuse_mixed_unix_times(table: RawTable, times: pl.DataFrame, key: str) -> None:
    """Refuses a column whose positive values are nearly all Unix times, but not all in one unit."""
    found = {unit: rows for unit, rows in unix_times.by_unit(times[key]).items() if rows.any()}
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
    unix = [unix_times.unit_of(both[key]) for key in (action, feedback)]
    units = [each for each in unix if each] if all(unix) else ["s", "ms"] if is_above else ["ms", "s"]
    row = both.row(int(np.abs(answered - usual).argmin()), named=True)
    answers = [f"If so, give them, such as {_unit_options(table, *units)}."]
    if is_above:
        answers.append(f"If they are the same, set {_unit_options(table, 's', 's')}.")
    elif unix[0] and not unix[1]:  # then no unit makes both of them times
        answers = [elapsed_times.hint(table, feedback)]
    else:
        answers.append(elapsed_times.hint(table, feedback))
    if 2 * np.sum(answered == usual) > len(answered):
        answers.append(f"If that time means never, set {table.file.missing_option(row[feedback])}.")
    problem = (
        f"the action is at {row[action]} and its feedback at {row[feedback]}, so their units could differ."
    )
    raise table.file.error(f"{problem} {' '.join(answers)}", row[ROW], table.label(feedback))


def _unit_options(table: RawTable, action: str, feedback: str) -> str:
    return f"{table.file.option('action_unit', action)} {table.file.option('feedback_unit', feedback)}"
