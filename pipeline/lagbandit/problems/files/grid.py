"""The rows of a text file or a sheet, as a table of one width."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

import polars as pl
import pyarrow as pa

from lagbandit import limits
from lagbandit.problems.files.header import Row, find_header
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import ROW, Table

CELLS = "cells"
SAMPLE_ROWS = 200
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def block(rows: Iterable[Row]) -> pl.DataFrame:
    """The rows that are not blank, as `ROW` and a list of `CELLS`."""
    kept = [row for row in rows if "".join(row[1]).strip()]
    lists = pa.array([cells for _, cells in kept], pa.list_(pa.string()))  # Polars builds lists slowly
    return pl.DataFrame([pl.Series(ROW, [row for row, _ in kept], pl.UInt32), pl.Series(CELLS, lists)])


def grid_table(
    source: Source, blocks: Callable[[], Iterable[pl.DataFrame]], wanted: Sequence[str], point_is_usual: bool
) -> Table:
    """`blocks` starts a pass over the file, in frames like those of `block`."""

    def blocks_from(row: int) -> Iterator[pl.DataFrame]:
        return filter(len, (frame.filter(pl.col(ROW) >= row) for frame in blocks()))

    start = source.header if isinstance(source.header, int) else 1
    rows = chain.from_iterable(frame.iter_rows() for frame in blocks_from(start))
    sample = [(row, [cell.strip() for cell in cells]) for row, cells in islice(rows, SAMPLE_ROWS)]
    names, first_row = find_header(source, sample, wanted) if sample else ([], 1)
    body = [cells for row, cells in sample if row >= first_row]
    if not body:
        raise source.error("there are no rows of data.")

    names = names or [""] * Counter(map(len, body)).most_common(1)[0][0]
    # R's write.table gives each row one more cell than the header has. Among commas, so could a decimal one.
    if not point_is_usual and all(len(cells) == len(names) + 1 and cells[-1] for cells in body):
        names = ["", *names]
    # A separator at the end of each row does not make a column.
    while len(names) > 1 and not names[-1] and not any(any(cells[len(names) - 1 :]) for cells in body):
        names = names[:-1]

    def batches(keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        columns = {key: pl.col(CELLS).list.get(int(key) - 1).str.strip_chars() for key in keys}
        height = 0
        for frame, following in pairwise(chain(blocks_from(first_row), [pl.DataFrame()])):
            height += frame.height
            limits.refuse_above(limits.HORIZON, height, f"The number of rows in {source.path}")
            _refuse_ragged(source, frame, len(names))
            if following.is_empty():
                _refuse_total(source, frame.row(-1), body[:-1])
            yield frame.select(ROW, **columns)

    return Table(
        source, {str(i): name for i, name in enumerate(names, 1)}, batches, first_row, point_is_usual
    )


def _refuse_ragged(source: Source, frame: pl.DataFrame, width: int) -> None:
    cells = pl.col(CELLS).list
    extra = cells.slice(width).list.join("").str.strip_chars()
    ragged = frame.filter(cells.len() != width).filter((cells.len() < width) | (extra != ""))
    if ragged.height:
        raise source.error(
            f"expected {width} cells and found {len(ragged[CELLS][0])}. Mend the row, or set "
            f"{source.group}.separator or {source.group}.header if the table was misjudged.",
            ragged[ROW][0],
        )


def _refuse_total(source: Source, last: Row, sample: list[list[str]]) -> None:
    """The last row is a total if it starts with such a word, and the word is not a usual value."""
    row, cells = last
    word = next(filter(None, map(str.strip, cells)))
    if _TOTAL.fullmatch(word) and not any(word in other for other in sample):
        raise source.error(f"'{word}' marks a summary, not a round. Delete the row.", row)
