"""Find the table in the rows of a text file or a sheet: its title, its header and its width."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, dropwhile, islice, takewhile, zip_longest

import polars as pl

from lagbandit import limits
from lagbandit.problems.files.cells import is_label, is_value, plain
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import ROW, Table

Row = tuple[int, list[str]]  # a row that is not blank: its number in the file, and its cells

SAMPLE_ROWS = 200
BATCH_CELLS = 600_000
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def grid_table(
    source: Source, rows: Callable[[], Iterator[Row]], wanted: Sequence[str], point_is_usual: bool
) -> Table:
    start = source.header if isinstance(source.header, int) else 1
    sample = [
        (row, [cell.strip() for cell in cells]) for row, cells in islice(_from(start, rows()), SAMPLE_ROWS)
    ]
    if source.header == "auto" and sample:
        header = _named_header(sample, wanted) or _guess_header(source, sample)
    else:
        header = sample[0] if sample and source.header != "none" else None
    above = [header] if header else list(takewhile(lambda row: _is_title(row[1]), sample[:-1]))
    first_row = above[-1][0] + 1 if above else 1
    body = [cells for row, cells in sample if row >= first_row]
    if not body:
        raise source.error("there are no rows of data.")

    usual_width = Counter(map(len, body)).most_common(1)[0][0]
    names = header[1] if header else [""] * usual_width
    if all(_has_row_name(cells, names) for cells in body) and not point_is_usual:
        names = ["", *names]
    # A separator at the end of each row does not make a column.
    while len(names) > 1 and not names[-1] and not any(any(cells[len(names) - 1 :]) for cells in body):
        names = names[:-1]

    def batches(keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        return _batches(source, _from(first_row, rows()), len(names), keys, body[:-1])

    return Table(
        source, {str(i): name for i, name in enumerate(names, 1)}, batches, first_row, point_is_usual
    )


def _from(first_row: int, rows: Iterator[Row]) -> Iterator[Row]:
    return dropwhile(lambda row: row[0] < first_row, rows)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_title(cells: list[str]) -> bool:
    return len(cells) > 0 and _filled(cells) == 1 and is_label(cells[0])


def _has_row_name(cells: list[str], names: list[str]) -> bool:
    """R's write.table gives each row one more cell than the header has."""
    return len(cells) == len(names) + 1 and bool(cells[-1])


def _named_header(sample: list[Row], wanted: Sequence[str]) -> Row | None:
    """The row that holds the names that the user gave; the fullest, should a title repeat one."""
    names = {plain(name) for name in wanted if not is_value(name)}
    matches = [row for row in sample if names and names <= set(map(plain, row[1]))]
    return max(matches, key=lambda row: _filled(row[1]), default=None)


def _guess_header(source: Source, sample: list[Row]) -> Row | None:
    """The fullest row of words above the numbers, or None if there are only titles."""
    columns = zip_longest(*(cells for _, cells in sample[len(sample) // 2 :][-20:]), fillvalue="")
    valued = [
        i for i, column in enumerate(columns) if sum(map(is_value, column)) > sum(map(is_label, column))
    ]
    if not valued:
        return sample[0]

    def count(test: Callable[[str], bool], cells: list[str]) -> int:
        return sum(test(cells[i]) for i in valued if i < len(cells))

    above = list(takewhile(lambda row: 2 * count(is_value, row[1]) <= len(valued), sample))
    worded = [row for row in above if count(is_label, row[1])]
    blank = set(range(sample[-1][0])) - {row for row, _ in sample}
    # Between rows equally full, one that a blank row follows is a title.
    header = max(worded, key=lambda row: (_filled(row[1]), row[0] + 1 not in blank), default=None)
    if header and _is_title(header[1]) and _filled(sample[-1][1]) > 1:
        header = None
    if header and not count(is_value, header[1]):
        return header

    # What is left is a row with numbers in it, and numbers can be names too.
    row, cells = header or next((row for row in sample if not _is_title(row[1])), sample[0])
    numbered = cells[1:] == [str(i) for i in range(len(cells) - 1)]
    if len(cells) > 1 and numbered and not cells[0]:  # as pandas names the columns of an array
        return row, cells
    if header or count(is_label, cells) or _counts_up(cells) or (not cells[0] and 0 in valued):
        raise source.error(
            f"this row could be column names or data. Set {source.group}.header={row} if it is names, "
            f"or {source.group}.header=none if it is data.",
            row,
        )
    return None


def _counts_up(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, ... or 1, 2, ..., apart from any words."""
    numbers = [cell for cell in cells if is_value(cell)]
    return len(numbers) > 1 and any(numbers == [str(i + n) for n in range(len(numbers))] for i in (0, 1))


def _batches(
    source: Source, rows: Iterator[Row], width: int, keys: Sequence[str], sample: list[list[str]]
) -> Iterator[pl.DataFrame]:
    height, rest = 0, rows
    while True:
        numbers: list[int] = []
        flat: list[str] = []  # one list of all the cells is several times faster than a list of rows
        for row, cells in islice(rows, BATCH_CELLS // width + 1):
            if len(cells) != width:
                if len(cells) < width or "".join(cells[width:]).strip():
                    raise source.error(
                        f"expected {width} cells and found {len(cells)}. Mend the row, or set "
                        f"{source.group}.separator or {source.group}.header if the table was misjudged.",
                        row,
                    )
                cells = cells[:width]
            numbers.append(row)
            flat += cells
        if not numbers:
            break
        height += len(numbers)
        limits.refuse_above(limits.HORIZON, height, f"The number of rows in {source.path}")
        if following := next(rows, None):
            rows = chain([following], rest)
        else:
            _refuse_total(source, row, cells, sample)
        frame = pl.DataFrame(
            {key: flat[int(key) - 1 :: width] for key in keys}, dict.fromkeys(keys, pl.String)
        )
        yield frame.select(pl.all().str.strip_chars(), pl.Series(ROW, numbers, pl.UInt32))


def _refuse_total(source: Source, row: int, cells: list[str], sample: list[list[str]]) -> None:
    """The last row is a total if it starts with such a word, and the word is not a usual value."""
    word = next(filter(None, map(str.strip, cells)))
    if _TOTAL.fullmatch(word) and not any(word in other for other in sample):
        raise source.error(f"'{word}' marks a summary, not a round. Delete the row.", row)
