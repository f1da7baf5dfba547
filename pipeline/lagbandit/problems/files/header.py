"""Tell the header from the titles above it and the data below."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile, zip_longest

from lagbandit.problems.files.cells import DELAY_NAMES, is_label, is_value, plain
from lagbandit.problems.files.source import Source

Row = tuple[int, list[str]]  # a row that is not blank: its number in the file, and its cells

_WORD = re.compile(r"(# )?[^\W\d]")  # unlike "?" or "3x", which may be a mistyped first value


def find_header(source: Source, sample: list[Row], wanted: Sequence[str]) -> tuple[list[str], int]:
    """The column names, if there are any, and the number of the row after them and any titles."""
    if source.header == "auto":
        header = _named_header(sample, wanted) or _guess_header(source, sample)
    else:
        header = None if source.header == "none" else sample[0]
    if header:
        return header[1], header[0] + 1
    titles = list(takewhile(lambda row: _is_title(row[1]), sample[:-1] if len(sample[-1][1]) > 1 else []))
    return [], titles[-1][0] + 1 if titles else 1


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_title(cells: list[str]) -> bool:
    return _filled(cells) == 1 and is_label(cells[0])


def _named_header(sample: list[Row], wanted: Sequence[str]) -> Row | None:
    """The row that holds the names that the user gave; the wordiest, should another row repeat one."""
    names = {plain(name) for name in wanted if not is_value(name)}
    matches = [row for row in sample if names and names <= set(map(plain, row[1]))]
    return max(matches, key=lambda row: sum(map(is_label, row[1])), default=None)


def _guess_header(source: Source, sample: list[Row]) -> Row | None:
    """The fullest row of words above the numbers, or None if there are only titles."""
    columns = zip_longest(*(cells for _, cells in sample[len(sample) // 2 :][-20:]), fillvalue="")
    valued = [
        i
        for i, column in enumerate(columns)
        if sum(map(is_value, column)) >= max(sum(map(is_label, column)), 1)
    ]
    if not valued:
        return sample[0] if any(map(is_label, sample[0][1])) else None

    def count(test: Callable[[str], bool], cells: list[str]) -> int:
        return sum(test(cells[i]) for i in valued if i < len(cells))

    above = list(takewhile(lambda row: 2 * count(is_value, row[1]) <= len(valued), sample))
    worded = [row for row in above if count(is_label, row[1])]
    present = {row for row, _ in sample}

    def likelihood(row: Row) -> tuple[int, bool, bool]:
        """Between rows equally full, one that a blank row follows is a title."""
        return _filled(row[1]), row[0] + 1 in present, plain(row[1][0]) in DELAY_NAMES

    header = max(worded, key=likelihood, default=None)
    if header and _is_title(header[1]) and _filled(sample[-1][1]) > 1:
        header = None
    if header and not count(is_value, header[1]) and (len(header[1]) > 1 or _WORD.match(header[1][0])):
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
