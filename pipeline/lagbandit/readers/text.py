"""Delimited text, split into fields by Arrow, which reports a row of another width instead of padding it."""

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
from lagbandit.readers.layout import FIELDS, SAMPLE_ROWS, laid_out
from lagbandit.readers.records import ROW, Records
from lagbandit.readers.source import SEPARATORS, Source

BLOCK_CHARACTERS = 4 << 20
_LONGEST_QUOTE = 4 << 20
_ONE_COLUMN = "\x1f"  # a separator that no text holds
_ONE_FIELD = re.compile(r'(?<![^\s,;|])("[^"]*")+|^[\d.]+ [a-z]+$', re.MULTILINE)  # "a, b" or 3 days


def text_records(source: Source, wanted: Collection[str]) -> Records:
    with source.open() as file:
        lines = _ONE_FIELD.sub("_", "".join(islice(filter(str.strip, file), SAMPLE_ROWS))).splitlines()

    def widths(separator: str) -> list[int]:
        return [len(line.split(separator.strip(" ") or None)) for line in lines] or [1]

    def evenness(separator: str) -> int:
        """How many lines it splits into the same number of fields, if it splits half (spaces: most)."""
        split = Counter(width for width in widths(separator) if width > 1)
        return max(split.values(), default=0) if 2 * split.total() >= len(lines) + (separator == " ") else 0

    best = max("\t;|,", key=evenness)  # in a tie the commas are decimal ones
    separator = SEPARATORS.get(source.separator) or next(filter(evenness, [best, " "]), _ONE_COLUMN)
    width = mode(widths(separator))
    return laid_out(source, lambda: _blocks(source, separator, width), wanted, separator == ",")


def _blocks(source: Source, separator: str, width: int) -> Iterator[pl.DataFrame]:
    """The rows, each under the number of its first line."""
    mark = f"\\x{ord(separator):02x}"
    field = f'(("[^"]*")+ *|("[^"\n]*")*[^"\n{mark}][^\n{mark}]*)?'
    whole_rows = f"^({field}({mark}{field})*\n)*"  # Arrow would let a stray quote swallow the next rows
    line, rest, size = 1, "", min(1 << 16, BLOCK_CHARACTERS)  # some passes want only the top
    with source.open() as file:
        while len(rest) < _LONGEST_QUOTE and (text := file.read(size) + file.readline()):
            limits.refuse_above(limits.FILE_BYTES, file.buffer.tell(), f"The unpacked size of {source.path}")
            text, size = _unpadded(rest + text.removesuffix("\n") + "\n", separator), BLOCK_CHARACTERS
            rest = pl.Series([text]).str.replace(whole_rows, "")[0] if '"' in text else ""
            if text := text.removesuffix(rest):
                rows = _split(text, separator, width).to_frame().with_row_index(ROW, line)
                if '"' in text and rows.height < text.count("\n"):
                    breaks = pl.col(FIELDS).list.join("").str.count_matches("\n")
                    rows = rows.with_columns(pl.col(ROW) + breaks.cum_sum() - breaks)
                yield rows
                line += text.count("\n")
    if rest:
        raise source.error("a quoted field does not end. Check the quotes.", line)


def _unpadded(text: str, separator: str) -> str:
    if separator == " ":  # aligned columns, and the "# " before the header of numpy.savetxt
        return re.sub(r"(?m)^ *(# +)?| +$| (?= )", "", text)
    if separator == _ONE_COLUMN:  # pandas writes a lone NaN as ""
        return re.sub(r'(?m)^""$', "NA", text)
    return re.sub(f'{re.escape(separator)} +"', f'{separator}"', text) if '"' in text else text


def _split(text: str, separator: str, width: int) -> pl.Series:
    """A list of fields for each row. Arrow reads one width at a time, so other rows are read afterwards."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: csv.InvalidRow) -> str:
        others[row.actual_columns][row.number - 1] = row.text + "\n"
        return "skip"

    data, names = text.encode(), list(map(str, range(width)))
    read = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    by_column = pl.DataFrame(read.to_reader()).unpivot(value_name=FIELDS)[FIELDS].rechunk()
    by_row = by_column.gather(np.arange(len(by_column)).reshape(width, -1).T.ravel())
    parts = [by_row.reshape((len(read), width)).arr.to_list()]
    parts += [_split("".join(rows.values()), separator, other) for other, rows in others.items()]
    aside = [place for rows in others.values() for place in rows]
    places = np.append(np.delete(np.arange(len(read) + len(aside)), aside), aside)
    return pl.concat(parts).gather(places.argsort()) if aside else parts[0]
