"""Delimited text. The csv module splits it, because it reports line numbers and lets short rows be seen."""

import csv
import gzip
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

from lagbandit import limits
from lagbandit.problems.files.grid import SAMPLE_ROWS, Row, grid_table
from lagbandit.problems.files.source import SEPARATORS, Source
from lagbandit.problems.files.table import Table


def text_table(source: Source, path: Path, wanted: Sequence[str]) -> Table:
    with _open(source, path) as file:
        lines = list(islice(filter(str.strip, file), SAMPLE_ROWS))
    if any("\0" in line for line in lines):
        raise UnicodeError
    separator = SEPARATORS.get(source.separator) or _separator(lines)
    return grid_table(source, lambda: _rows(source, path, separator), wanted, point_is_usual=separator == ",")


def _open(source: Source, path: Path) -> TextIO:
    encoding = "utf-8-sig" if source.encoding.lower() in ("utf-8", "utf8") else source.encoding
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding, newline="")
    return path.open(encoding=encoding, newline="")


def _separator(lines: list[str]) -> str | None:
    """The separator that splits the most lines evenly, or None for a file of one column."""

    def evenness(separator: str) -> float:
        rows = csv.reader((line.strip(" \r\n") for line in lines), delimiter=separator, skipinitialspace=True)
        widths = Counter(map(len, rows))
        if 2 * widths[1] >= widths.total() + (separator != " "):
            return 0
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max("\t;|,", key=evenness)  # in a tie the commas are decimal ones
    return next(filter(evenness, [best, " "]), None)


def _rows(source: Source, path: Path, separator: str | None) -> Iterator[Row]:
    with _open(source, path) as file:
        lines = (line.strip(" \r\n").removeprefix("# ") for line in file) if separator == " " else file
        reader = csv.reader(lines, delimiter=separator or "\0", skipinitialspace=bool(separator), strict=True)
        row = 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield row, cells
                elif cells == [""] and not separator:  # a quoted "", which is how pandas writes a lone NaN
                    yield row, ["NA"]
                if not row % 4096:
                    limits.refuse_above(limits.FILE_BYTES, file.buffer.tell(), f"The unpacked size of {path}")
                row = reader.line_num + 1
        except csv.Error as error:
            raise source.error(f"cannot be split into cells ({error}). Check its quotes.", row) from None
