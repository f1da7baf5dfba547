"""A column of delays, counted in rounds."""

import logging
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit.problems.files.cells import DELAY_NAMES, plain
from lagbandit.problems.files.columns import measurements
from lagbandit.problems.files.formats import open_table
from lagbandit.problems.files.numbers import to_numbers
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import ROW, Table, column_name

NEVER = 2**31 - 1  # the delay of feedback that never comes; longer than any game

logger = logging.getLogger("lagbandit")


def read_delays(
    path: str | Path,
    column: str | int | None = None,
    blank_lines: str = "refuse",
    *,
    sheet: str | None = None,
    header: int | str = "auto",
    separator: str = "auto",
    decimal: str = "auto",
    encoding: str = "utf-8",
) -> NDArray[np.int64]:
    """Delays in rounds from a column of a file; a missing one is feedback that never comes.

    Missing delays, and any above `NEVER`, are returned as `NEVER`.
    """
    source = Source("delays", path, sheet, header, separator, decimal, encoding)
    source.check_choice("blank_lines", blank_lines, ["refuse", "skip", "never"])
    names = [] if column is None else [column_name("delays.column", column)]

    with open_table(source, names) as table:
        key = table.find(names[0]) if names else _delay_column(table)
        frame = table.read([key])
        values = to_numbers(table, frame, [key])[0].cast(pl.Float64)
    table.refuse(frame, key, values < 0, "is negative. A delay is a count of rounds, 0 or more.")
    table.refuse(frame, key, values != values.floor(), "is fractional. A delay is a whole number of rounds.")
    delays = values.fill_null(NEVER).clip(upper_bound=NEVER).to_numpy().astype(np.int64)
    if len(table.names) > 1 or blank_lines == "skip":
        return delays

    rounds = frame[ROW].to_numpy() - table.first_row
    with_blanks = np.full(rounds[-1] + 1, -1, np.int64)
    with_blanks[rounds] = delays
    blank = with_blanks < 0
    if blank.any() and blank_lines == "refuse":
        raise source.error(
            "a blank line could be spacing, or feedback that never comes. "
            "Set delays.blank_lines=skip or delays.blank_lines=never.",
            table.first_row + int(blank.argmax()),
        )
    return np.where(blank, NEVER, with_blanks)


def _delay_column(table: Table) -> str:
    """The only column, the one called delay, or the only one that is not a date, text or an index."""
    if len(table.names) == 1:
        return "1"
    keys = [key for key, name in table.names.items() if plain(name) in DELAY_NAMES]
    keys = keys or measurements(table, table.read(list(table.names)))
    if len(keys) != 1:
        choices = table.labels(keys or table.names)
        raise table.source.error(f"which column holds the delays? Set delays.column to one of: {choices}.")
    others = table.labels(key for key in table.names if key not in keys)
    logger.info("%s: the delays are column %s. Left out: %s.", table.source.path, table.labels(keys), others)
    return keys[0]
