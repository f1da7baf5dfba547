"""Reads `delays=file`: a column with a delay for each round."""

import re

import numpy as np
import polars as pl

from lagbandit.readers.data_columns import DELAY_NAMES, numeric_columns
from lagbandit.readers.fields import to_numbers
from lagbandit.readers.file_formats import open_table
from lagbandit.readers.header import refuse_if_first_row_differs
from lagbandit.readers.input_file import InputFile, reader
from lagbandit.readers.raw_table import ROW, Column, RawTable, column_name, normalised
from lagbandit.worlds.from_files import NEVER, DelayColumn

_LIKE_DELAYS = re.compile(r"\b(delay|wait|lag|latency|duration|elapsed)", re.IGNORECASE)


@reader("delays")
def read_delays(file: InputFile, column: Column | None = None, blank_lines: str = "refuse") -> DelayColumn:
    """Delays in rounds, from a column of a file of yours. A missing one never arrives."""
    file.check_choice("blank_lines", blank_lines, ["refuse", "skip", "never"])
    names = [] if column is None else [column_name("delays.column", column)]
    with open_table(file, names) as table:
        key = table.find(names[0]) if names else _delay_column(table)
        frame = table.read([key])
        values = to_numbers(table, frame, [key])[0].cast(pl.Float64)
    refuse_if_first_row_differs(table, frame, [key], values.to_numpy()[:, None])
    if len(negative := values.filter(values < 0)):
        never = f"If it means never, set delays.missing=[{negative[0]:.15g}]."
        table.refuse_where(frame, key, values < 0, f"is negative, but a delay counts rounds. {never}")
    table.refuse_where(frame, key, values > values.floor(), "is fractional. A delay counts whole rounds.")

    rounds = np.arange(frame.height)
    if len(table.names) == 1 and blank_lines != "skip":
        rounds = frame[ROW].to_numpy() - table.first_row  # so a blank line leaves a gap
    delays = np.full(rounds[-1] + 1, -1, np.int64)  # -1 stays in the gaps
    delays[rounds] = values.fill_null(NEVER).clip(upper_bound=NEVER).to_numpy()
    if len(delays) > frame.height and blank_lines == "refuse":
        problem = "a blank line could be spacing, or feedback that never comes."
        row = table.first_row + int(delays.argmin())
        raise file.error(f"{problem} Set {file.option('blank_lines', 'skip', 'never')}.", row)
    return DelayColumn(np.where(delays < 0, NEVER, delays))


def _delay_column(table: RawTable) -> str:
    """Returns the key of the only column, of the one called delay, or of the only one that holds data."""
    keys = [key for key, name in table.names.items() if name not in table.index_names]
    if len(keys) == 1:
        return keys[0]
    keys = [key for key, name in table.names.items() if normalised(name) in DELAY_NAMES]
    if not keys:
        columns = numeric_columns(table, table.read(list(table.names)))
        named = [key for key, name in table.names.items() if _LIKE_DELAYS.search(name)]  # even if it is text
        keys = sorted({*columns.data, *columns.unclear, *named}, key=int) if columns.data else []
    if len(keys) != 1:
        choices = table.labels(keys or table.names)
        raise table.file.error(
            f"which column holds the delays? Set delays.column to one of: {choices}. "
            "If each arm has a column, use delays=table."
        )
    table.tell_kept("the delays are column", keys)
    return keys[0]
