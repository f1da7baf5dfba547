"""A log of when each action was taken and when its feedback came, turned into delays in rounds."""

from pathlib import Path
from zoneinfo import available_timezones

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit.errors import InputError, unknown
from lagbandit.problems.files.cells import mostly_quantities
from lagbandit.problems.files.delays import NEVER
from lagbandit.problems.files.formats import open_table
from lagbandit.problems.files.numbers import to_numbers
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import ROW, Table, column_name
from lagbandit.problems.files.times import ORDERS, to_instants


def read_log(
    path: str | Path,
    action: str | int,
    feedback: str | int,
    negative: str = "refuse",
    *,
    date_order: str = "auto",
    time_zone: str | None = None,
    sheet: str | None = None,
    header: int | str = "auto",
    separator: str = "auto",
    decimal: str = "auto",
    encoding: str = "utf-8",
) -> NDArray[np.int64]:
    """Delays from a log of when each action was taken and when its feedback came.

    Rounds are the actions in time order, ties in file order. A round's delay is the number of later
    actions taken strictly before its feedback, or `NEVER` if the feedback time is missing.
    """
    source = Source("delays", path, sheet, header, separator, decimal, encoding)
    source.check_choice("negative", negative, ["refuse", "clip"])
    source.check_choice("date_order", date_order, ["auto", *ORDERS])
    if time_zone is not None and str(time_zone) not in available_timezones():
        raise unknown("delays.time_zone", time_zone, available_timezones())
    names = [column_name("delays.action", action), column_name("delays.feedback", feedback)]

    with open_table(source, names) as table:
        keys = [table.find(name) for name in names]
        if keys[0] == keys[1]:
            raise InputError(f"delays.action and delays.feedback are both '{action}'. Name two columns.")
        times = (
            _numbers(table, keys)
            if _is_numeric(table, keys[0])
            else to_instants(table, keys, date_order, time_zone)
        )
    taken, answered = (times[key] for key in keys)
    table.refuse(
        times, keys[0], taken.is_null(), "stands for an action's time. Fill it in or delete the row."
    )
    early = answered < taken
    if negative == "refuse" and early.any():
        raise source.error(
            f"feedback comes before its action in {early.sum():,} of {len(early):,} rows, first in row "
            f"{times[ROW].filter(early)[0]}. Correct them, or count them as 0 with delays.negative=clip."
        )
    return _delays(taken, answered)


def _is_numeric(table: Table, key: str) -> bool:
    """Whether the column starts with numbers rather than dates."""
    cells = next(iter(table.batches([key])))[key]
    return mostly_quantities(cells) if cells.dtype == pl.String else cells.dtype.is_numeric()


def _numbers(table: Table, keys: list[str]) -> pl.DataFrame:
    frame = table.read(keys)
    columns = to_numbers(table, frame, keys)
    for key, column in zip(keys, columns, strict=True):
        table.refuse(frame, key, column.is_infinite(), "is not a time. Leave a missing time empty.")
    common = pl.Int64 if all(column.dtype.is_integer() for column in columns) else pl.Float64
    return pl.DataFrame([frame[ROW], *(column.cast(common) for column in columns)])


def _delays(taken: pl.Series, answered: pl.Series) -> NDArray[np.int64]:
    actions, feedback = pl.DataFrame([taken, answered]).sort(taken.name, maintain_order=True)
    delays = np.searchsorted(actions.to_numpy(), feedback.fill_null(0).to_numpy())
    delays -= np.arange(1, len(delays) + 1)  # of the actions before the feedback, keep the later ones
    delays[feedback.is_null().to_numpy()] = NEVER
    return np.maximum(delays, 0)
