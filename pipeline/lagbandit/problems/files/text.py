"""Delimited text, split into cells.

`polars.read_csv` would pad a short row with missing values, and cannot say which line a row came from.
"""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import polars as pl

from lagbandit import limits
from lagbandit.problems.files.cells import is_label, is_value
from lagbandit.problems.files.grid import CELLS, SAMPLE_ROWS, block, grid_table
from lagbandit.problems.files.header import Row
from lagbandit.problems.files.source import SEPARATORS, Source
from lagbandit.problems.files.table import ROW, Table

BLOCK_CHARACTERS = 4 << 20
_ONE_COLUMN = "\0"  # a separator that no text holds
_QUOTED = re.compile(r'(?<![^\s,;|])("[^"]*")+')  # a whole cell, unlike the quote in 5" disk


def text_table(source: Source, path: Path, wanted: Sequence[str]) -> Table:
    with _open(source, path) as file:
        lines = list(islice(filter(str.strip, file), SAMPLE_ROWS))
    if any("\0" in line for line in lines):
        raise UnicodeError
    separator = SEPARATORS.get(source.separator) or _separator(lines)
    return grid_table(
        source, lambda: _blocks(source, path, separator), wanted, point_is_usual=separator == ","
    )


def _open(source: Source, path: Path) -> TextIO:
    encoding = "utf-8-sig" if source.encoding.lower() in ("utf-8", "utf8") else source.encoding
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding)
    return path.open(encoding=encoding)


def _separator(lines: list[str]) -> str:
    """The separator that splits the most lines evenly."""
    lines = _QUOTED.sub("_", "".join(lines)).splitlines()

    def width(line: str, separator: str) -> int:
        if separator != " ":
            return line.count(separator) + 1
        words = line.split()
        return 1 if len(words) == 2 and is_value(words[0]) and is_label(words[1]) else len(words)  # "3 days"

    def evenness(separator: str) -> int:
        widths = Counter(width(line, separator) for line in lines)
        if 2 * widths[1] >= widths.total() + (separator != " "):
            return 0
        return max((count for cells, count in widths.items() if cells > 1), default=0)

    best = max("\t;|,", key=evenness)  # in a tie the commas are decimal ones
    return next(filter(evenness, [best, " "]), _ONE_COLUMN)


def _blocks(source: Source, path: Path, separator: str) -> Iterator[pl.DataFrame]:
    done = 0
    with _open(source, path) as file:
        while lines := file.readlines(BLOCK_CHARACTERS):
            limits.refuse_above(limits.FILE_BYTES, file.buffer.tell(), f"The unpacked size of {source.path}")
            frame = _split_lines(lines, separator, done)
            if frame is not None:
                done += len(lines)
            else:
                rows, done = _split_any(source, lines, file, separator, done)
                frame = block(rows)
            yield frame


def _split_lines(lines: list[str], separator: str, done: int) -> pl.DataFrame | None:
    """What `_split_any` gives, several times faster, if each line is a row and its quotes are regular."""
    if separator == " ":
        return None
    text = pl.Series(CELLS, lines).str.strip_suffix("\n")
    mark = f"\\x{ord(separator):02x}"
    if text.str.contains('"', literal=True).any():
        cell = f'(?:"[^"]*")+|[^"{mark}]*'
        if not text.str.contains(f"^({cell})({mark}({cell}))*$").all() or (text == '""').any():
            return None
        bare = pl.element().str.strip_suffix(separator).str.strip_prefix('"').str.strip_suffix('"')
        cells = (text + separator).str.extract_all(f"(?:{cell}){mark}")
        cells = cells.list.eval(bare.str.replace_all('""', '"', literal=True))
    else:
        cells = text.str.split(separator)
    return (
        cells.to_frame().with_row_index(ROW, done + 1).filter(text.str.contains(f'[^\\s\\x1c-\\x1f"{mark}]'))
    )


def _split_any(
    source: Source, lines: list[str], rest: Iterator[str], separator: str, done: int
) -> tuple[list[Row], int]:
    """The rows that start in `lines`, and the last line read: a quoted cell may run on into `rest`."""
    text: Iterator[str] = chain(lines, rest)
    if separator == " ":
        text = (line.strip(" \n").removeprefix("# ") for line in text)  # the header of numpy.savetxt
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    while reader.line_num < len(lines):
        row = done + reader.line_num + 1
        try:
            cells = next(reader)
        except csv.Error as error:
            raise source.error(f"cannot be split into cells ({error}). Check its quotes.", row) from None
        lone_nan = separator == _ONE_COLUMN and lines[row - done - 1].strip() == '""'  # as pandas writes it
        rows.append((row, ["NA"] if lone_nan else cells))
    return rows, done + reader.line_num
