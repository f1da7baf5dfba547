"""Delimited text, split into cells by Arrow, which reports a row of another width instead of padding it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from lagbandit import limits
from lagbandit.problems.files.cells import is_label, is_value
from lagbandit.problems.files.layout import CELLS, SAMPLE_ROWS, grid_table
from lagbandit.problems.files.source import SEPARATORS, Source
from lagbandit.problems.files.table import ROW, Table

BLOCK_CHARACTERS = 4 << 20
_LONGEST_QUOTE = 4 << 20
_ONE_COLUMN = "\x1f"  # a separator that no text holds
_QUOTED = re.compile(r'(?<![^\s,;|])("[^"]*")+')  # a whole cell, unlike the quote in 5" disk


def text_table(source: Source, wanted: Sequence[str]) -> Table:
    with source.open() as file:
        lines = _QUOTED.sub("_", "".join(islice(filter(str.strip, file), SAMPLE_ROWS))).splitlines()
    separator = SEPARATORS.get(source.separator) or _separator(lines)
    widths = _widths(lines, separator)
    width = max(widths, key=widths.__getitem__, default=1)
    return grid_table(source, lambda: _blocks(source, separator, width), wanted, separator == ",")


def _widths(lines: list[str], separator: str) -> Counter[int]:
    if separator != " ":
        return Counter(line.count(separator) + 1 for line in lines)
    rows = map(str.split, lines)  # but "3 days" is one cell
    return Counter(1 if len(row) == 2 and is_value(row[0]) and is_label(row[1]) else len(row) for row in rows)


def _separator(lines: list[str]) -> str:
    """The separator that splits the most lines evenly."""

    def evenness(separator: str) -> int:
        widths = _widths(lines, separator)
        if 2 * widths[1] >= widths.total() + (separator != " "):
            return 0
        return max((count for cells, count in widths.items() if cells > 1), default=0)

    best = max("\t;|,", key=evenness)  # in a tie the commas are decimal ones
    return next(filter(evenness, [best, " "]), _ONE_COLUMN)


def _blocks(source: Source, separator: str, width: int) -> Iterator[pl.DataFrame]:
    """The rows that are not blank, each under the number of its first line."""
    line, unfinished, mark = 1, "", f"\\x{ord(separator):02x}"
    unclosed = "a quoted cell does not end. Check the quotes."
    with source.open() as file:
        size = min(1 << 16, BLOCK_CHARACTERS)  # some passes want only the top
        while len(unfinished) < _LONGEST_QUOTE and (text := file.read(size) + file.readline()):
            size = min(4 * size, BLOCK_CHARACTERS)
            limits.refuse_above(limits.FILE_BYTES, file.buffer.tell(), f"The unpacked size of {source.path}")
            text = _unpadded(unfinished + text.removesuffix("\n") + "\n", separator)
            # The blank line added here is the last row, unless a quoted cell runs on into the next block.
            cells = _split(text + "\n", separator, width)
            lines = pl.Series([text]).str.split("\n")[0]
            starts = np.arange(len(cells))
            if len(cells) < len(lines):
                starts[1:] += cells[:-1].list.join("").str.count_matches("\n").cum_sum().to_numpy()
                # Arrow would close a stray quote with the next one, and swallow the rows between.
                quotes = np.add.reduceat(lines.str.count_matches('"').to_numpy(), starts)[:-1]
                if (stray := (quotes % 2 == 1) & (np.diff(starts) > 1)).any():
                    raise source.error(unclosed, line + starts[stray.argmax()])
            filled = lines.str.contains(f'[^\\s"{mark}]').to_numpy()
            frame = pl.DataFrame({ROW: line + starts, CELLS: cells}, {ROW: pl.UInt32, CELLS: cells.dtype})
            yield frame[:-1].filter(np.logical_or.reduceat(filled, starts)[:-1])
            line, unfinished = line + int(starts[-1]), "\n".join(lines[int(starts[-1]) :])
    if unfinished:
        raise source.error(unclosed, line)


def _unpadded(text: str, separator: str) -> str:
    if separator == " ":  # aligned columns, and the "# " before the header of numpy.savetxt
        return re.sub(r"(?m)^ *(# +)?| +$| (?= )", "", text)
    if separator == _ONE_COLUMN:  # pandas writes a lone NaN as ""
        return re.sub(r'(?m)^""$', "NA", text)
    return re.sub(f'{re.escape(separator)} +"', f'{separator}"', text) if '"' in text else text


def _split(text: str, separator: str, width: int) -> pl.Series:
    """A list of cells for each row. Arrow reads one width at a time, so other rows are read afterwards."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: csv.InvalidRow) -> str:
        others[row.actual_columns][row.number - 1] = row.text + "\n"
        return "skip"

    data, names = text.encode(), list(map(str, range(width)))
    table = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    by_column = pa.concat_arrays([column.combine_chunks() for column in table.columns])
    by_row = by_column.take(np.arange(len(by_column)).reshape(width, -1).T.ravel())
    cells = pl.Series(CELLS, pa.ListArray.from_arrays(np.arange(0, len(by_row) + 1, width), by_row))
    if not others:
        return cells
    aside = [place for rows in others.values() for place in rows]
    places = np.concatenate([np.delete(np.arange(len(cells) + len(aside)), aside), aside])
    rest = (_split("".join(rows.values()), separator, other) for other, rows in others.items())
    return pl.concat([cells, *rest]).gather(places.argsort())
