"""Splits delimited text, such as CSV, into rows and fields, and keeps each row's line number.

Arrow does the splitting, because it reports a row of another width where Polars would pad it. Two things are
added. Quotes are checked first, since Arrow lets a stray quote swallow the rows after it. And rows of another
width are kept, since `layout` must see them to tell a title or a note from a damaged row.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from statistics import mode

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from lagbandit import limits
from lagbandit.readers.input_file import SEPARATORS, InputFile
from lagbandit.readers.layout import FIELDS, SAMPLE_ROWS, table_of_rows
from lagbandit.readers.raw_table import ROW, RawTable

BLOCK_CHARACTERS = 4 << 20
_FIRST_BLOCK_CHARACTERS = 1 << 16  # small, because the search for the header reads only the top
_LONGEST_QUOTE = 4 << 20
_NO_SEPARATOR = "\x1f"  # a character that no text holds, for a file of one column
_UNSPLIT_FIELD = re.compile(r'(?<![^\s,;|])("[^"]*")+|^[\d.]+ [a-z]+$', re.MULTILINE)  # "a, b" or 3 days


def open_text(file: InputFile, wanted: Collection[str]) -> RawTable:
    """Returns the table in a text file. The column names in `wanted` help to find its header."""
    with file.open() as stream:
        top = "".join(islice(filter(str.strip, stream), SAMPLE_ROWS))
    lines = _UNSPLIT_FIELD.sub("_", top).splitlines()
    separator = SEPARATORS.get(file.separator) or _likeliest_separator(lines)
    width = mode(_widths(lines, separator) or [1])
    return table_of_rows(file, lambda: _blocks(file, separator, width), wanted, separator == ",")


def _likeliest_separator(lines: list[str]) -> str:
    """Returns the mark that splits the most lines into equally many fields. Spaces are the last resort."""

    def evenly_split_lines(separator: str) -> int:
        lines_by_width = Counter(width for width in _widths(lines, separator) if width > 1)
        # A separator must split half of the lines, and a space more than half.
        splits_enough = 2 * lines_by_width.total() >= len(lines) + (separator == " ")
        return max(lines_by_width.values(), default=0) if splits_enough else 0

    best = max("\t;|,", key=evenly_split_lines)  # the comma is last, since in a tie it is a decimal comma
    return next(filter(evenly_split_lines, [best, " "]), _NO_SEPARATOR)


def _widths(lines: list[str], separator: str) -> list[int]:
    return [len(line.split(None if separator == " " else separator)) for line in lines]


def _blocks(file: InputFile, separator: str, width: int) -> Iterator[pl.DataFrame]:
    """Yields the rows a block at a time, each with the number of its first line. Most have `width` fields."""
    line, unfinished, size = 1, "", min(_FIRST_BLOCK_CHARACTERS, BLOCK_CHARACTERS)
    with file.open() as stream:
        while len(unfinished) < _LONGEST_QUOTE and (text := stream.read(size) + stream.readline()):
            limits.refuse_above(limits.FILE_BYTES, stream.buffer.tell(), f"The unpacked size of {file.name}")
            text = _tidied(unfinished + text.removesuffix("\n") + "\n", separator)
            unfinished = _from_unclosed_quote(text, separator)  # the next block may close it
            if text := text.removesuffix(unfinished):
                yield _numbered(_split(text, separator, width), text, line)
                line += text.count("\n")
            size = BLOCK_CHARACTERS
    if unfinished:
        raise file.error("a quoted field does not end. Check the quotes.", line)


def _tidied(text: str, separator: str) -> str:
    """Returns the text without the padding that Arrow would misread."""
    if separator == " ":  # aligned columns, and the "# " before the header of numpy.savetxt
        return re.sub(r"(?m)^ *(# +)?| +$| (?= )", "", text)
    if separator == _NO_SEPARATOR:  # a lone NaN, or an empty name, is written "". It must not become blank.
        return re.sub(r'(?m)^""$', '"' * 6, text)
    return re.sub(f'{re.escape(separator)} +"', f'{separator}"', text) if '"' in text else text


def _from_unclosed_quote(text: str, separator: str) -> str:
    """Returns the text from the first row on in which a quoted field does not end, or "" if all do."""
    if '"' not in text:
        return ""
    mark = f"\\x{ord(separator):02x}"
    quoted = '("[^"]*")+ *'  # it may span lines, but nothing follows its last quote
    on_one_line = f'("[^"\n]*")*[^"\n{mark}][^\n{mark}]*'  # such as 0.5, 5" disk or "Hello" she said
    field = f"({quoted}|{on_one_line})?"
    whole_rows = f"^({field}({mark}{field})*\n)*"
    return pl.Series([text]).str.replace(whole_rows, "")[0]  # unlike `re`, Polars takes linear time


def _numbered(rows: pl.Series, text: str, first_line: int) -> pl.DataFrame:
    """Returns the rows of `text` beside the numbers of the lines on which they start."""
    numbered = rows.to_frame().with_row_index(ROW, first_line)
    if '"' in text and len(rows) < text.count("\n"):  # some field spans lines
        breaks = pl.col(FIELDS).list.join("").str.count_matches("\n")
        return numbered.with_columns(pl.col(ROW) + breaks.cum_sum() - breaks)
    return numbered


def _split(text: str, separator: str, width: int) -> pl.Series:
    """Returns a list of fields for each row. Arrow reads one width at a time, starting with `width`."""
    rows, skipped = _split_rows_of_width(text, separator, width)
    if not skipped:
        return rows
    skipped_by_width = defaultdict(list)
    for row in skipped:
        skipped_by_width[row.actual_columns].append(row)
    parts = [rows]
    positions = [np.delete(np.arange(len(rows) + len(skipped)), [row.number - 1 for row in skipped])]
    for other_width, others in skipped_by_width.items():
        parts.append(_split("".join(row.text + "\n" for row in others), separator, other_width))
        positions.append(np.array([row.number - 1 for row in others]))
    return pl.concat(parts).gather(np.concatenate(positions).argsort())


def _split_rows_of_width(text: str, separator: str, width: int) -> tuple[pl.Series, list[csv.InvalidRow]]:
    """Returns a list of fields for each row that is blank or has `width` fields, and the other rows."""
    skipped = []

    def skip(row: csv.InvalidRow) -> str:
        skipped.append(row)
        return "skip"

    data, names = text.encode(), list(map(str, range(width)))
    table = csv.read_csv(
        pa.BufferReader(data),
        # With threads, Arrow would not number the skipped rows.
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=skip),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    column_by_column = pl.DataFrame(table.to_reader()).unpivot(value_name=FIELDS)[FIELDS].rechunk()
    row_by_row = column_by_column.gather(np.arange(len(column_by_column)).reshape(width, -1).T.ravel())
    return row_by_row.reshape((len(table), width)).arr.to_list(), skipped
