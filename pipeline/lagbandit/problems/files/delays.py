"""A column of delays, counted in rounds."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit.problems.files.cells import plain
from lagbandit.problems.files.columns import DELAY_NAMES, measurements
from lagbandit.problems.files.formats import open_table
from lagbandit.problems.files.source import Source, reader
from lagbandit.problems.files.table import ROW, Column, Table, column_names
from lagbandit.problems.files.values import to_numbers

NEVER = 2**31 - 1  # the delay of feedback that never comes; longer than any game


@reader("delays")
def read_delays(
    source: Source, column: Column | None = None, blank_lines: str = "refuse"
) -> NDArray[np.int64]:
    """Delays in rounds from a column of a file. Missing ones, and any above `NEVER`, are `NEVER`."""
    source.check_choice("blank_lines", blank_lines, ["refuse", "skip", "never"])
    names = list(column_names(source, column=column).values())
    with open_table(source, names) as table:
        key = table.find(names[0]) if names else _delay_column(table)
        frame = table.read([key])
        values = to_numbers(table, frame, [key])[0].cast(pl.Float64)
    if len(negative := values.filter(values < 0)):
        never = f"If it means never, set delays.missing=[{negative[0]:.15g}]."
        table.refuse(frame, key, values < 0, f"is negative. A delay is a count of rounds, 0 or more. {never}")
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
    question = "" if any(table.names.values()) else "Name the delays with delays.column."
    keys = keys or measurements(table, table.read(list(table.names)), question)
    if len(keys) != 1:
        choices = table.labels(keys or table.names)
        raise table.source.error(f"which column holds the delays? Set delays.column to one of: {choices}.")
    others = table.labels(key for key in table.names if key not in keys)
    table.source.tell(f"the delays are column {table.labels(keys)}. Left out: {others}.")
    return keys[0]
