"""The table among the rows of a text file or a sheet: its header, and the titles and notes around it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, takewhile, zip_longest

import polars as pl

from lagbandit import limits
from lagbandit.problems.files.cells import is_label, is_value, plain
from lagbandit.problems.files.columns import DELAY_NAMES, INDEX_NAME
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import ROW, Table

CELLS = "cells"
SAMPLE_ROWS = 200
Row = tuple[int, list[str]]  # a row that is not blank: its number in the file, and its cells

_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_NOTE = re.compile(r"©|\(c\) |copyright .|(source|note)s?:|# ", re.IGNORECASE)
_WORD = re.compile(r"(# )?[^\W\d]")  # unlike "?" or "3x", which may be a mistyped first value


def grid_table(
    source: Source, blocks: Callable[[], Iterable[pl.DataFrame]], wanted: Sequence[str], point_is_usual: bool
) -> Table:
    """`blocks` starts a pass over the rows that are not blank, in frames of `ROW` and a list of `CELLS`."""

    def blocks_from(row: int) -> Iterator[pl.DataFrame]:
        inside = pl.col(ROW).is_between(row, source.last_row or pl.col(ROW))
        return filter(len, (frame.filter(inside) for frame in blocks()))

    def sample_from(row: int) -> list[Row]:
        rows = islice(chain.from_iterable(frame.iter_rows() for frame in blocks_from(row)), SAMPLE_ROWS)
        if sample := [(row, [cell.strip() for cell in cells]) for row, cells in rows]:
            return sample
        raise source.error("there are no rows of data.")

    names, first_row = _top(source, sample_from(source.header if type(source.header) is int else 1), wanted)
    body = [cells for _, cells in sample_from(first_row)]
    width = len(names) or Counter(map(len, body)).most_common(1)[0][0]
    body = [cells for cells in body if not _is_note(cells, width)] or body
    if names and all(len(cells) == width + 1 and cells[-1] for cells in body):
        _check_row_names(source, body, first_row, point_is_usual)
        names = ["", *names]
    names = names or [""] * width
    # A separator at the end of each row does not make a column.
    while len(names) > 1 and not names[-1] and not any(any(cells[len(names) - 1 :]) for cells in body):
        names = names[:-1]

    def batches(keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        columns = {key: pl.col(CELLS).list.get(int(key) - 1).str.strip_chars() for key in keys}
        height = 0
        for frame, following in pairwise(chain(blocks_from(first_row), [pl.DataFrame()])):
            height += frame.height
            limits.refuse_above(limits.HORIZON, height, f"The number of rows in {source.path}")
            if following.is_empty() and not source.last_row:
                frame = _without_foot(source, frame, len(names), body)
            _refuse_ragged(source, frame, len(names))
            yield frame.select(ROW, **columns)

    by_key = {str(i): name for i, name in enumerate(names, 1)}
    return Table(source, by_key, batches, first_row, point_is_usual)


def _top(source: Source, sample: list[Row], wanted: Sequence[str]) -> tuple[list[str], int]:
    """The column names, if there are any, and the number of the row after them and any titles."""
    columns = zip_longest(*(cells for _, cells in sample[len(sample) // 2 :][-20:]), fillvalue="")
    valued = {i for i, cells in enumerate(columns) if sum(map(is_value, cells)) >= max(_labels(cells), 1)}

    def measured(cells: list[str]) -> list[str]:
        return [cell for i, cell in enumerate(cells) if i in valued]

    above = list(takewhile(lambda row: 2 * sum(map(is_value, measured(row[1]))) <= len(valued), sample))
    if source.header != "auto":
        header = None if source.header == "none" else sample[0]
    elif valued:
        header = _named_header(sample, wanted) or _guess_header(source, sample, above, measured)
    else:
        header = _named_header(sample, wanted) or (sample[0] if _labels(sample[0][1]) else None)

    width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    if header:  # pandas ends a header of several rows with one that holds only the name of the index
        lone = [(row, cells[0]) for row, cells in above if _is_lone(cells) and 0 in valued and width > 1]
        end = max([header[0], *(row for row, name in lone if INDEX_NAME.fullmatch(plain(name)))])
        return header[1], max(source.first_row or end + 1, header[0] + 1)

    titles = list(takewhile(lambda row: _is_lone(row[1]), sample[:-1] if width > 1 else []))
    if source.first_row or not titles:
        return [], source.first_row or 1
    end = titles[-1][0]
    row = next((row for row, cells in titles if len(cells) >= width and 0 not in valued), None)
    if row and (source.header == "auto" or sample[len(titles)][0] > end + 1):
        raise source.error(
            f"this row could be a title, or a round with empty cells. Set {source.option('first_row', row)} "
            f"if it is a round, or {source.option('first_row', end + 1)} if it is a title.",
            row,
        )
    return [], row or end + 1


def _labels(cells: Iterable[str]) -> int:
    return sum(map(is_label, cells))


def _is_lone(cells: list[str]) -> bool:
    return is_label(cells[0]) and not any(cells[1:])


def _named_header(sample: list[Row], wanted: Sequence[str]) -> Row | None:
    """The row that holds the names that the user gave; the wordiest, should another row repeat one."""
    names = {plain(name) for name in wanted if not is_value(name)}
    matches = [row for row in sample if names and names <= set(map(plain, row[1]))]
    return max(matches, key=lambda row: _labels(row[1]), default=None)


def _guess_header(
    source: Source, sample: list[Row], above: list[Row], measured: Callable[[list[str]], list[str]]
) -> Row | None:
    """Of the rows above the numbers, the one with the most different names. None if there are only titles."""
    present = {row for row, _ in sample}

    def likelihood(row: Row) -> tuple[int, bool, bool]:
        """Between rows equally full, one that a blank row follows is a title."""
        return len(set(row[1][1:]) - {""}), row[0] + 1 in present, plain(row[1][0]) in DELAY_NAMES

    header = max((row for row in above if _labels(measured(row[1]))), key=likelihood, default=None)
    if header and _is_lone(header[1]) and any(sample[-1][1][1:]):
        header = None
    row, cells = header or next((row for row in sample if not _is_lone(row[1])), sample[0])
    if header and not any(map(is_value, measured(cells))) and (len(cells) > 1 or _WORD.match(cells[0])):
        return header

    # What is left is a row with numbers in it, and numbers can be names too.
    if len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]:  # as pandas names an array's
        return row, cells
    numbers = list(filter(is_value, cells))
    counts_up = len(numbers) > 1 and any(numbers == [str(i + n) for n in range(len(numbers))] for i in (0, 1))
    if header or counts_up or _labels(measured(cells)) or measured(cells[:1]) == [""]:
        raise source.error(source.header_question(row), row)
    return None


def _check_row_names(source: Source, body: list[list[str]], row: int, commas: bool) -> None:
    """R gives each row one more cell than the header has. Among commas, so could a decimal one."""
    firsts = [cells[0] for cells in body]
    numbered = len(body) > 1 and firsts == [str(i + 1) for i in range(len(body))]
    pointed = any("." in "".join(cells[1:]) for cells in body) and "." not in "".join(firsts)
    if commas and not (numbered or pointed or source.decimal == "point"):
        raise source.error(
            "each row has one more cell than the header. If the first is the row's name, set "
            f"{source.option('decimal', 'point')}. Otherwise mend the header, or quote any decimal commas.",
            row,
        )


def _is_note(cells: list[str], width: int) -> bool:
    """Whether the row starts as a note does, or is a sentence that is too short for a row of the table."""
    sentence = len(cells) < width and len(cells[0].split()) > 2 and not any(map(is_value, cells))
    return sentence or (bool(_NOTE.match(cells[0])) and not any(map(is_value, cells[1:])))


def _without_foot(source: Source, frame: pl.DataFrame, width: int, body: list[list[str]]) -> pl.DataFrame:
    """Notes are passed over. A last row that starts with Total is refused, unless others do."""
    while frame.height > 1 and _is_note(frame.row(-1)[1], width):
        frame = frame[:-1]
    row, cells = frame.row(-1)
    word = next(filter(None, map(str.strip, cells)), "")
    if _TOTAL.fullmatch(word) and not any(word in other for other in body[:-1]):
        leave_out = source.option("last_row", row - 1)
        raise source.error(f"'{word}' marks a summary, not a round. Delete the row, or set {leave_out}.", row)
    return frame


def _refuse_ragged(source: Source, frame: pl.DataFrame, width: int) -> None:
    cells = pl.col(CELLS).list
    extra = cells.slice(width).list.join("").str.strip_chars()
    ragged = frame.filter(cells.len() != width).filter((cells.len() < width) | (extra != ""))
    if ragged.height:
        row, found = ragged.row(0)
        raise source.error(
            f"expected {width} cells and found {len(found)}. Mend the row or its quotes, or set "
            f"{source.group}.separator or {source.group}.header if the table was misjudged. "
            f"If it ends above this row, set {source.option('last_row', row - 1)}.",
            row,
        )
