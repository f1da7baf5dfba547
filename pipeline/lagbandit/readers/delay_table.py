"""Reads `delays=table`: a table of delays with a column for each arm."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lagbandit.readers.fields import to_numbers
from lagbandit.readers.file_formats import open_table
from lagbandit.readers.header import refuse_if_first_row_differs
from lagbandit.readers.input_file import InputFile, as_list, reader
from lagbandit.readers.raw_table import Column, column_name
from lagbandit.readers.wide_table import choose_arms
from lagbandit.worlds.from_files import NEVER, DelayTable

_CHOOSE = "Choose the arms with delays.columns=[A,B]"


@reader("delays")
def read_delay_table(file: InputFile, columns: Sequence[Column] = ()) -> DelayTable:
    """Delays that depend on the arm, from a file with a column for each. A missing one never arrives."""
    names = [column_name("delays.columns", column) for column in as_list(columns)]
    with open_table(file, names) as table:
        keys = [table.find(name) for name in names] or list(table.names)
        frame = table.read(keys)
        if not names:
            keys = choose_arms(table, frame, in_unit_interval=False)
        if len(keys) < 2:
            raise file.error(f"a table needs at least 2 arms. {_CHOOSE}. For one column, use delays=file.")
        file.tell(f"the arms' delays are {table.labels(keys)}.")
        by_arm = [values.cast(pl.Float64) for values in to_numbers(table, frame, keys)]
    refuse_if_first_row_differs(table, frame, keys, np.column_stack(by_arm))
    for key, values in zip(keys, by_arm, strict=True):
        problem = "is not a whole number of rounds, 0 or more. If it means never, list it in delays.missing."
        table.refuse_where(frame, key, (values < 0) | (values != values.floor()), problem)
    delays = [values.fill_null(NEVER).clip(upper_bound=NEVER) for values in by_arm]
    return DelayTable(np.column_stack(delays).astype(np.int64))
