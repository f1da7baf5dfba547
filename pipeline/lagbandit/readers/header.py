"""Finds the column names and the first row of data, among the top rows of a text file or a sheet."""

import re
from collections.abc import Collection, Iterable
from itertools import takewhile, zip_longest
from statistics import mode
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit.errors import InputError
from lagbandit.readers.data_columns import DELAY_NAMES, has_index_name
from lagbandit.readers.fields import is_label, is_value
from lagbandit.readers.input_file import InputFile
from lagbandit.readers.raw_table import ROW, RawTable, normalised

_WORD = re.compile(r"(# )?[^\W\d]")  # unlike "?" or "3x", which may be a mistyped first value


class Row(NamedTuple):
    """A row that is not blank."""

    number: int  # in the file, from 1
    fields: list[str]

    @property
    def is_one_label(self) -> bool:
        """Whether the row holds a label in its first field and nothing else, as a title does."""
        return is_label(self.fields[0]) and not any(self.fields[1:])


class _Sample:
    """The top rows of a file. The later ones are taken to be data, and show which columns hold values."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.row_numbers = {row.number for row in rows}
        self.width = mode(len(row.fields) for row in reversed(rows))  # in a tie, the later rows decide
        later_rows = rows[len(rows) // 2 :][-20:]
        columns = zip_longest(*(row.fields for row in later_rows), fillvalue="")
        self.value_columns = {
            i for i, fields in enumerate(columns) if _count_values(fields) >= max(_count_labels(fields), 1)
        }
        self.rows_above_data = list(takewhile(lambda row: not self._is_mostly_values(row), rows))

    def in_value_columns(self, row: Row) -> list[str]:
        """Returns the row's fields in the columns that hold values."""
        return [field for i, field in enumerate(row.fields) if i in self.value_columns]

    def _is_mostly_values(self, row: Row) -> bool:
        return 2 * _count_values(self.in_value_columns(row)) > len(self.value_columns)


def names_and_first_row(file: InputFile, rows: list[Row], wanted: Collection[str]) -> tuple[list[str], int]:
    """Returns the column names (none if there is no header) and the number of the row where the data start.

    `rows` are the top of the file, from the header on if the user gave its number. `wanted` are the columns
    that the user named.
    """
    if file.header == "auto":  # the user's own word for a missing value is not a name
        words = set(filter(is_label, file.placeholders))
        rows = [Row(number, ["NA" if each in words else each for each in fields]) for number, fields in rows]
    sample = _Sample(rows)
    header = _header(file, sample, wanted)
    if header is None:
        if file.first_row:
            return [], file.first_row
        first_row = _row_after_titles(file, sample)
        row = next(row for row in rows if row.number >= first_row)
        if file.header == "auto" and (_could_head_one_column(row) or _has_unlike_label(sample, row)):
            raise _header_question(file, row.number)
        return [], first_row
    first_row = file.first_row or _last_row_of_header(sample, header) + 1
    return header.fields, max(first_row, header.number + 1)


def refuse_if_first_row_differs(
    table: RawTable, frame: pl.DataFrame, keys: list[str], values: NDArray[np.float64]
) -> None:
    """Asks whether a first row of numbers is a header, if it is unlike the rows below it.

    `values` are the columns `keys` of `frame`, as numbers.
    """
    file, first = table.file, values[0]
    is_settled = file.header != "auto" or file.first_row or table.has_names or not table.may_have_header
    if is_settled or len(values) < 3 or len(set(first)) < len(first):  # no two columns have one name
        return
    below = values[1:]
    if _is_written_differently(frame.head(1000).select(keys), first) or (
        np.isfinite(below).any() and (_is_a_series(first, below) or _is_out_of_range(file, first, below))
    ):
        raise _header_question(file, frame[ROW][0])


def _is_written_differently(fields: pl.DataFrame, first: NDArray[np.float64]) -> bool:
    """Returns whether the first row has the fewest decimals, or is alone in having any or in being words."""
    given = fields.filter(pl.any_horizontal(pl.all().str.contains(r"(?i)\d|true|false")))
    if given.height < (3 if given.width > 1 else 4) or np.isnan(first).all():
        return False
    decimals = pl.all().str.extract(r"[.,](\d{1,4})").str.len_chars().fill_null(0)
    own, *others = given.select(pl.max_horizontal(decimals)).to_series()
    has_digits = given.select(pl.any_horizontal(pl.all().str.contains(r"\d"))).to_series()
    if not has_digits[0]:  # TRUE and FALSE
        return has_digits[1:].all()
    is_zero_and_one = len(first) == 2 and set(first) == {0, 1}  # the usual losses, in any table
    return bool((own < min(others) and not is_zero_and_one) or ((first % 1 > 0).any() and max(others) == 0))


def _is_a_series(first: NDArray[np.float64], below: NDArray[np.float64]) -> bool:
    """Returns whether the first row alone rises in equal steps, or rises through five columns or more."""
    steps = np.diff(np.nan_to_num(np.vstack([first, below[:1000]]), nan=0, posinf=0, neginf=0))
    rises = (steps > 0).all(axis=1)
    is_even = rises & np.isclose(steps, steps[:, :1]).all(axis=1)
    return any(
        len(first) >= least and rows[0] and rows[1:].mean() < 0.1
        for least, rows in ((3, is_even), (5, rises))
    )


def _is_out_of_range(file: InputFile, first: NDArray[np.float64], below: NDArray[np.float64]) -> bool:
    """Returns whether the first row doubles the range of losses, or lies wholly far above the delays."""
    below = below[np.isfinite(below)]
    if file.group == "losses":
        return bool(np.abs(first).max() > 1 and np.ptp(np.append(below, first)) > 2 * np.ptp(below))
    could_be_names = len(first) > 1 or 1900 < first[0] < 2100  # one long delay is usual, unless it is a year
    return bool(could_be_names and first.min() > 2 * below.max())


def _header_question(file: InputFile, row: int) -> InputError:
    """Returns the error that asks whether this row is the header."""
    answers = f"{file.option('header', row)} if it is names, or {file.option('header', 'none')} if not"
    return file.error(f"this row could be column names or data. Set {answers}.", row)


def _header(file: InputFile, sample: _Sample, wanted: Collection[str]) -> Row | None:
    """Returns the row of column names, if there is one, by the first of these rules that applies."""
    first = sample.rows[0]
    if file.header != "auto":
        return None if file.header == "none" else first
    if named := _row_with_names(sample, wanted):
        return named
    if not sample.value_columns:
        return first if _count_labels(first.fields) else None

    labelled = _likeliest_row_of_labels(sample)
    if labelled and _is_clearly_names(sample, labelled):
        return labelled
    row = labelled or next((row for row in sample.rows if not row.is_one_label), first)
    if _is_numbered_by_pandas(row):
        return row
    if _could_be_names(sample, row):
        raise _header_question(file, row.number)
    return None


def _row_with_names(sample: _Sample, wanted: Collection[str]) -> Row | None:
    """Returns the row that holds every name in `wanted`. Of several, it is the one with the most labels."""
    names = {normalised(name) for name in wanted if not is_value(name)}  # a number is a position
    rows = [row for row in sample.rows if names and names <= set(map(normalised, row.fields))]
    return max(rows, key=lambda row: _count_labels(row.fields), default=None)


def _likeliest_row_of_labels(sample: _Sample) -> Row | None:
    """Returns the likeliest header among the rows above the data that have a label in a column of values."""

    def rank(row: Row) -> tuple[int, bool, bool]:
        different_names = len(set(row.fields[1:]) - {""})
        has_row_below = row.number + 1 in sample.row_numbers  # a blank row tends to follow a title
        return different_names, has_row_below, normalised(row.fields[0]) in DELAY_NAMES

    rows = [row for row in sample.rows_above_data if _count_labels(sample.in_value_columns(row))]
    best = max(rows, key=rank, default=None)
    has_several_columns = any(sample.rows[-1].fields[1:])
    is_title = best is not None and best.is_one_label and has_several_columns
    return None if is_title else best


def _is_clearly_names(sample: _Sample, row: Row) -> bool:
    """Returns whether a row of labels has no values, and is more than one stray mark."""
    if _count_values(sample.in_value_columns(row)):
        return False
    return len(row.fields) > 1 or bool(_WORD.match(row.fields[0]))


def _is_numbered_by_pandas(row: Row) -> bool:
    """Returns whether the row is `,0,1,2`, the header that pandas writes for an array."""
    return len(row.fields) > 1 and row.fields == ["", *_counting(0, len(row.fields) - 1)]


def _could_be_names(sample: _Sample, row: Row) -> bool:
    """Returns whether the row has a label among its values, counts its columns, or has an empty corner."""
    numbers, fields = list(filter(is_value, row.fields)), sample.in_value_columns(row)
    counts_columns = len(numbers) > 1 and numbers in (_counting(0, len(numbers)), _counting(1, len(numbers)))
    has_empty_corner = not row.fields[0] and fields[:1] == [""]
    return _count_labels(fields) > 0 or counts_columns or has_empty_corner


def _could_head_one_column(row: Row) -> bool:
    """Returns whether the row is what pandas or Polars write above a column that has no name."""
    return row.fields in (["0"], ['""'])


def _has_unlike_label(sample: _Sample, row: Row) -> bool:
    """Returns whether the row could be names like `dose,0.1,0.2`, with a word above a column of text.

    It is not if a row below has that word, or the same but for its digits, as `p2` is to `p1`.
    """
    numbers = sample.in_value_columns(row)
    if not all(numbers) or len(set(numbers)) < len(numbers) or not sample.rows[-1].number > row.number:
        return False

    def pattern(field: str) -> str:
        return "id" if re.fullmatch(r"[\da-f-]{8,}", field) else re.sub(r"\d+", "0", field)

    below = {(i, pattern(f)) for other in sample.rows if other > row for i, f in enumerate(other.fields)}
    labels = {(i, pattern(field)) for i, field in enumerate(row.fields) if is_label(field)}
    return bool(labels) and not labels & below


def _last_row_of_header(sample: _Sample, header: Row) -> int:
    """Returns where the header ends. pandas ends one of several rows with the name of the index, alone."""
    if sample.width == 1 or 0 not in sample.value_columns:
        return header.number
    index_names = [r for r in sample.rows_above_data if r.is_one_label and has_index_name(r.fields[0])]
    return max(row.number for row in [header, *index_names])


def _row_after_titles(file: InputFile, sample: _Sample) -> int:
    """Returns where the data start in a file with no header, or asks if a title could be a round."""
    titles = list(takewhile(lambda row: row.is_one_label, sample.rows[:-1]))
    if sample.width == 1 or not titles:
        return 1
    after_titles = titles[-1].number + 1
    # Under a first column of text, `north,,` is a title or else a round whose values are missing.
    full_rows = [row.number for row in titles if len(row.fields) >= sample.width]
    if 0 in sample.value_columns or not full_rows:
        return after_titles
    is_blank_after_titles = after_titles not in sample.row_numbers
    if file.header == "none" and not is_blank_after_titles:
        return full_rows[0]
    problem = "this row could be a round with empty fields, or a title. Say where the rounds start:"
    raise file.error(f"{problem} {file.option('first_row', full_rows[0], after_titles)}.", full_rows[0])


def _counting(start: int, length: int) -> list[str]:
    return [str(number) for number in range(start, start + length)]


def _count_labels(fields: Iterable[str]) -> int:
    return sum(map(is_label, fields))


def _count_values(fields: Iterable[str]) -> int:
    return sum(map(is_value, fields))
