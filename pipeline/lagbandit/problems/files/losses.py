"""A table of losses or rewards: a row for each round, a column for each arm."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit import checks, limits
from lagbandit.errors import InputError
from lagbandit.problems.files.columns import measurements
from lagbandit.problems.files.formats import open_table
from lagbandit.problems.files.numbers import to_numbers
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import Table, column_name

logger = logging.getLogger("lagbandit")


def read_losses(
    path: str | Path,
    columns: Sequence[str | int] | str | int | None = (),
    kind: str = "loss",
    rescale: bool = False,
    *,
    sheet: str | None = None,
    header: int | str = "auto",
    separator: str = "auto",
    decimal: str = "auto",
    encoding: str = "utf-8",
) -> NDArray[np.float64]:
    """Losses or rewards from a table, with a row for each round and a column for each arm.

    Returns T x K losses in [0, 1]. `rescale` maps the extremes of the chosen columns to 0 and 1.
    """
    source = Source("losses", path, sheet, header, separator, decimal, encoding)
    source.check_choice("kind", kind, ["loss", "reward"])
    checks.flag("losses.rescale", rescale)
    if isinstance(columns, str) or not isinstance(columns, Sequence):
        columns = [] if columns is None else [columns]
    names = [column_name("losses.columns", column) for column in columns]

    with open_table(source, names) as table:
        frame, keys = _arms(table, names)
        advice = "Correct the cell" + ("." if names else ", or choose the arms with losses.columns=[A,B].")
        values = np.empty((frame.height, len(keys)))
        for arm, column in enumerate(to_numbers(table, frame, keys, advice)):
            values[:, arm] = column.to_numpy()

    def refuse(bad: NDArray[np.bool_], problem: str) -> None:
        if bad.any():
            index, arm = divmod(int(bad.argmax()), len(keys))
            raise table.cell_error(frame, keys[arm], index, problem)

    refuse(
        ~np.isfinite(values), f"is not a finite number, and each arm needs a {kind} in each round. {advice}"
    )
    low, high = (float(values.min()), float(values.max())) if rescale else (0.0, 1.0)
    refuse((values < low) | (values > high), "is outside [0, 1]. Correct it, or set losses.rescale=true.")
    if not 0 < high - low < np.inf:
        raise source.error(f"values from {low:g} to {high:g} cannot be rescaled. Set losses.rescale=false.")
    return (high - values if kind == "reward" else values - low) / (high - low)


def _arms(table: Table, names: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """The cells, and the keys of the columns that are arms."""
    source = table.source
    keys = [table.find(name) for name in names] or list(table.names)
    limits.refuse_above(limits.ARMS, len(keys), f"The number of columns to read from {source.path}")
    if len(set(keys)) < len(keys):
        raise InputError(f"losses.columns names a column twice: {table.labels(keys)}.")
    frame = table.read(keys)
    if not names:
        keys = measurements(table, frame)
        others = sorted(table.names.keys() - keys, key=int)
        logger.info(
            "%s: the arms are %s. Left out: %s.", source.path, table.labels(keys), table.labels(others)
        )
    if len(keys) < 2:
        raise source.error(
            f"a game needs at least 2 arms, and this has {len(keys)}. "
            f"Choose them with losses.columns=[A,B] from: {table.labels(table.names)}."
        )
    return frame, keys
