"""A column of delays, counted in rounds."""

import numpy as np
import polars as pl

from lagbandit.readers.columns import DELAY_NAMES, measurements
from lagbandit.readers.formats import open_table
from lagbandit.readers.records import ROW, Column, Records, column_name, plain
from lagbandit.readers.source import Source, reader
from lagbandit.readers.values import to_numbers
from lagbandit.worlds.from_files import NEVER, DelayColumn


@reader("delays")
def read_delays(source: Source, column: Column | None = None, blank_lines: str = "refuse") -> DelayColumn:
    """Delays in rounds from a column of a file. Missing ones, and any above `NEVER`, are `NEVER`."""
    source.check_choice("blank_lines", blank_lines, ["refuse", "skip", "never"])
    names = [] if column is None else [column_name("delays.column", column)]
    with open_table(source, names) as records:
        key = records.find(names[0]) if names else _delay_column(records)
        frame = records.read([key])
        values = to_numbers(records, frame, [key])[0].cast(pl.Float64)
    if len(negative := values.filter(values < 0)):
        never = f"If it means never, set delays.missing=[{negative[0]:.15g}]."
        records.refuse(frame, key, values < 0, f"is negative, but a delay counts rounds. {never}")
    records.refuse(frame, key, values > values.floor(), "is fractional. A delay counts whole rounds.")

    rounds = np.arange(frame.height)
    if len(records.names) == 1 and blank_lines != "skip":
        rounds = frame[ROW].to_numpy() - records.first_row
    delays = np.full(rounds[-1] + 1, -1, np.int64)
    delays[rounds] = values.fill_null(NEVER).clip(upper_bound=NEVER).to_numpy()
    if len(delays) > frame.height and blank_lines == "refuse":
        problem = "a blank line could be spacing, or feedback that never comes."
        row = records.first_row + int(delays.argmin())
        raise source.error(f"{problem} Set {source.option('blank_lines', 'skip', 'never')}.", row)
    return DelayColumn(np.where(delays < 0, NEVER, delays))


def _delay_column(records: Records) -> str:
    """The only column, the one called delay, or the only one that is not a date, text or an index."""
    if len(records.names) == 1:
        return "1"
    keys = [key for key, name in records.names.items() if plain(name) in DELAY_NAMES]
    question = "" if any(records.names.values()) else "Name the delays with delays.column."
    keys = keys or measurements(records, records.read(list(records.names)), question)
    if len(keys) != 1:
        choices = records.labels(keys or records.names)
        raise records.source.error(f"which column holds the delays? Set delays.column to one of: {choices}.")
    records.tell_kept("the delays are column", keys)
    return keys[0]
