"""Reads `losses=file`: a table of losses or rewards, with a column for each arm or a row for each."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit import limits, validate
from lagbandit.errors import InputError
from lagbandit.readers.fields import to_numbers
from lagbandit.readers.file_formats import open_table
from lagbandit.readers.header import refuse_if_first_row_differs
from lagbandit.readers.input_file import InputFile, as_list, reader
from lagbandit.readers.long_table import CHOOSE_ARMS, read_long
from lagbandit.readers.outliers import placeholder_question, possible_placeholder
from lagbandit.readers.raw_table import Column, RawTable, column_name
from lagbandit.readers.wide_table import choose_arms, refuse_unlike_arms
from lagbandit.worlds.from_files import LossTable


@reader("losses")
def read_losses(
    file: InputFile,
    columns: Sequence[Column] | Column | None = (),
    kind: str = "loss",
    rescale: bool = False,
    *,
    round: Column | None = None,
    arm: Column | None = None,
    value: Column | None = None,
    incomplete: str = "refuse",
    outliers: str = "refuse",
) -> LossTable:
    """Losses or rewards from a file of yours, with a value for every arm in every round.

    Returns T x K losses in [0, 1]. `rescale` maps the extremes of the chosen arms to 0 and 1.
    """
    file.check_choice("kind", kind, ["loss", "reward"])
    file.check_choice("incomplete", incomplete, ["refuse", "drop"])
    file.check_choice("outliers", outliers, ["refuse", "keep"])
    validate.flag("losses.rescale", rescale)
    chosen = [column_name("losses.columns", column) for column in as_list(columns)]
    long = [column_name("A long table", name) for name in (round, arm, value) if name is not None]
    if 0 < len(long) < 3:
        raise InputError("A long table needs all three of losses.round, losses.arm and losses.value.")

    with open_table(file, long or chosen) as table:
        if long:
            frame, value_key, arm_names = read_long(table, long, chosen, incomplete)
            keys, arms = [value_key], len(arm_names)
        else:
            frame, keys = _read_wide(table, chosen, rescale)
            arms = len(keys)
        tip = "" if chosen or long else f"{CHOOSE_ARMS}, if this is not one."
        numbers = to_numbers(table, frame, keys, tip)
    values = np.column_stack([column.cast(pl.Float64) for column in numbers]).reshape(-1, arms)
    if not long:
        refuse_if_first_row_differs(table, frame, keys, values)
    if rescale and outliers == "refuse":
        _refuse_placeholder(table, frame, numbers, values[np.isfinite(values).all(axis=1)])
    if not long and not chosen:
        refuse_unlike_arms(table, frame, numbers, rescale)

    is_complete = ~np.isnan(values).any(axis=1)
    lacking = f"{np.sum(~is_complete):,} of {len(is_complete):,} rounds lack a {kind}"
    for key, column in zip(keys, numbers, strict=True):
        if incomplete == "refuse" or not is_complete.any():
            problem = f"stands for a missing {kind}: {lacking}. To omit those, set losses.incomplete=drop."
            table.refuse_where(frame, key, column.is_null(), f"{problem} {tip}")
        table.refuse_where(frame, key, column.is_infinite(), "is not a finite number. Correct it.")
        if not rescale:
            problem = f"is outside [0, 1]. Correct it, or set losses.rescale=true. {tip}"
            table.refuse_where(frame, key, ~column.is_between(0, 1), problem)
    if not is_complete.all():
        file.tell(f"{lacking}, and are left out.")
        values = values[is_complete]
    return LossTable(_as_losses(file, values, kind, rescale))


def _read_wide(table: RawTable, chosen: list[str], rescale: bool) -> tuple[pl.DataFrame, list[str]]:
    """Returns the fields of a table with a column for each arm, and the keys of those columns."""
    keys = table.find_each(chosen) or list(table.names)
    limits.refuse_above(limits.ARMS, len(keys), f"The number of columns to read from {table.file.name}")
    frame = table.read(keys)
    if not chosen:
        keys = choose_arms(table, frame, in_unit_interval=not rescale)
        table.tell_kept("the arms are", keys)
    if len(keys) < 2:
        problem = f"a game needs at least 2 arms, and this has {len(keys)}."
        raise table.file.error(f"{problem} {CHOOSE_ARMS} from: {table.labels(table.names)}.")
    return frame, keys


def _refuse_placeholder(
    table: RawTable, frame: pl.DataFrame, numbers: list[pl.Series], complete_rounds: NDArray[np.float64]
) -> None:
    if (end := possible_placeholder(complete_rounds)) is not None:
        problem = placeholder_question(table.file, end, "losses.incomplete=drop")
        for column in numbers:
            table.refuse_where(frame, column.name, column.cast(pl.Float64) == end, problem)


def _as_losses(file: InputFile, values: NDArray[np.float64], kind: str, rescale: bool) -> NDArray[np.float64]:
    low, high = (float(values.min()), float(values.max())) if rescale else (0.0, 1.0)
    if not 0 < high - low < np.inf:
        raise file.error(f"values from {low:g} to {high:g} cannot be rescaled. Set losses.rescale=false.")
    if rescale:
        file.tell(f"rescaled from the range {low:g} to {high:g}.")
    return (high - values if kind == "reward" else values - low) / (high - low)
