"""Tells the columns that hold data from dates, text and indexes, for when the user names no columns.

A name alone never leaves a column out, since an arm may be called `t`, `day` or `date`. Its values must be
those of an index too. A column that could be either is returned as unclear, for the reader to ask about.
"""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

from lagbandit.readers.fields import is_missing, mostly_quantities
from lagbandit.readers.raw_table import RawTable, normalised

Role = Literal["data", "index", "unclear"]

DELAY_NAMES = ["delay", "delays"]
_TIME_NAME = re.compile(
    r"t|ts|(date)?time(stamp)?|date|round(no|number|id)?|(time)?step|trial|iter(ation)?|epoch|episode|period"
    r"|minute|hour|(week)?day|dayofweek|dow|week|month|quarter|year"
)
_TIME_SUFFIX = re.compile(r"(?i:.*[ _.](date|timestamp|at))|.*[a-z]Date")
_COUNTER_NAME = re.compile(r"[inx#]|idx?|no|nr|index|order|row(no|number|id|names?)?|level\d|unnamed\d+")
_ID_SUFFIX = re.compile(r"(?i:.*[ _.]id)|.*[a-z]I[dD]")
_NUMBERED_ARM = re.compile(r"arm\d+")
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d\.0$"  # 20250131, as a float
_FAILED_FORMULA = r"^#(ERROR|DIV/0!|VALUE!|REF!|NUM!|NAME\?)$"
_UNIX_TIME = 1e9  # the seconds from 1970 to 2001
_SHEET_DATES = 25_000, 55_000  # a spreadsheet counts the days since 1900
_LONG_RUN = 10  # so many values do not rise by chance


@dataclass(frozen=True)
class NumericColumns:
    """The keys of a table's columns of numbers, less any index."""

    data: list[str]
    unclear: list[str]  # each could be data or an index


def numeric_columns(table: RawTable, frame: pl.DataFrame, in_unit_interval: bool = False) -> NumericColumns:
    """Returns the columns that are not text, dates or an index. `frame` holds all the columns.

    `in_unit_interval` says that data must lie in [0, 1], as losses must unless they are rescaled.
    """
    rough = {key: _rough_numbers(frame[key], name) for key, name in table.names.items()}
    numbers = {key: values for key, values in rough.items() if values is not None}
    all_sorted = not in_unit_interval and all(map(_is_sorted, numbers.values()))
    found: dict[Role, list[str]] = {"data": [], "index": [], "unclear": []}
    for key, values in numbers.items():
        column = _Column(table, key, values, in_unit_interval, is_leading=not found["data"])
        found[column.role(all_sorted)].append(key)
    return NumericColumns(found["data"], found["unclear"])


def has_time_name(name: str) -> bool:
    """Returns whether a column of times or rounds often has this name. So may an arm, like the ticker T."""
    return bool(_TIME_NAME.fullmatch(normalised(name)) or _TIME_SUFFIX.fullmatch(name))


def has_id_name(name: str) -> bool:
    """Returns whether the name is like `user_id` or `userId`."""
    return bool(_ID_SUFFIX.fullmatch(name))


def has_index_name(name: str) -> bool:
    return has_time_name(name) or has_id_name(name) or bool(_COUNTER_NAME.fullmatch(normalised(name)))


def is_numbered_arm(name: str) -> bool:
    """Returns whether the name is like `arm_1`, as are the columns of an array from Python."""
    return bool(_NUMBERED_ARM.fullmatch(normalised(name)))


def is_whole(values: pl.Series) -> bool:
    return bool((values == values.floor()).all())


def _rough_numbers(fields: pl.Series, name: str) -> pl.Series | None:
    """Returns the column as floats, read well enough to recognise an index, or None if it is not numeric.

    One number is enough to make a column numeric, so that its bad fields are refused and not left out.
    """
    if fields.dtype != pl.String and not fields.dtype.is_numeric() and fields.count():
        return None
    with_points = fields.str.replace(",", ".", literal=True) if fields.dtype == pl.String else fields
    values = with_points.cast(pl.Float64, strict=False).fill_nan(None)
    is_numeric = values.is_finite().any() or mostly_quantities(fields)
    is_numeric = is_numeric or (fields.dtype == pl.String and fields.str.contains(_FAILED_FORMULA).any())
    return values if is_numeric or (name and is_missing(with_points).all()) else None


class _Column:
    """A column of numbers. It `is_leading` if no column of data stands before it."""

    def __init__(
        self, table: RawTable, key: str, values: pl.Series, in_unit_interval: bool, is_leading: bool
    ) -> None:
        self.table, self.name, self.values = table, table.names[key], values
        self.is_first, self.is_leading = key == "1", is_leading
        self.is_whole = is_whole(values)
        is_outside = ~values.is_between(0, 1)
        self.is_inside = not is_outside.any()
        self.is_mostly_outside = 2 * is_outside.sum() >= len(values)
        self.in_unit_interval = in_unit_interval

    def role(self, all_sorted: bool) -> Role:
        """Returns what the column is. If `all_sorted`, as running totals are, its order says nothing."""
        if self.name in self.table.index_names:
            return "index"
        if is_numbered_arm(self.name) or not self.values.count():
            return "data"
        by_values = self._role_by_values()
        by_name = "data" if by_values == "index" else self._role_by_name(all_sorted)
        if by_name == "index" and self.table.file.is_from_python:  # a frame has an index of its own
            return "unclear"
        return by_values if by_name == "data" else by_name

    def _role_by_values(self) -> Role:
        if not self.is_whole or self.is_inside:
            return "data"
        if self.values.cast(pl.String).str.contains(_COMPACT_DATE).all(ignore_nulls=False):
            return "index"
        steps, rows = self.values.diff().slice(1).fill_null(0), len(self.values)
        if rows >= 3 and (steps == 1).all():  # it counts the rows
            is_array = self.table.file.absolute_path.suffix.lower() == ".npy"  # which seldom has an index
            is_long = rows >= (4 if self.values[0] in (0, 1) else _LONG_RUN)
            is_sure = self.in_unit_interval or (self.is_first and is_long and not is_array)
            return "index" if is_sure else "unclear"
        if self.is_first and rows >= _LONG_RUN and (steps > 0).all():
            return "index" if self.in_unit_interval else "unclear"
        return "data"

    def _role_by_name(self, all_sorted: bool) -> Role:
        """Returns "index" if the name and the values both suit one, and "data" if either does not."""
        is_unnamed = not self.name and self.is_first and self.table.has_names
        if is_unnamed or re.fullmatch(r"unnamed0\d*", normalised(self.name)):  # as pandas and R write one
            could_be_data = self.is_inside or not self.is_whole
            is_in_order = self.values.is_sorted() or (_is_sorted(self.values) and not self.is_inside)
            return "unclear" if could_be_data and not is_in_order else "index"
        if not has_index_name(self.name):
            return "data"
        if self.is_inside:
            return self._role_in_unit_interval()
        if not self.is_whole and not _is_sorted(self.values):
            return "data"
        if self._is_surely_index(all_sorted) or (self.in_unit_interval and self.is_mostly_outside):
            return "index"
        if self.in_unit_interval and not _is_sorted(self.values):
            return "data"  # a few values outside [0, 1] are an arm's mistakes
        is_like_x_and_y = len(self.name) == 1 and not _is_sorted(self.values) and _repeats(self.values)
        return "data" if is_like_x_and_y else "unclear"

    def _role_in_unit_interval(self) -> Role:
        if self.values.head(3).to_list() in ([0], [1], [0, 1]):  # it counts one or two rows
            return "index" if len(self.name) > 1 and self.is_first else "unclear"
        rises = _is_sorted(self.values) and self.values.is_sorted()
        return "unclear" if rises and has_time_name(self.name) else "data"

    def _is_surely_index(self, all_sorted: bool) -> bool:
        """Returns whether a column with an index's name is one, whatever range the data may have."""
        values, steps = self.values, self.values.diff().slice(1).fill_null(0)
        if len(values) > 1 and (steps == 1).all() and (len(self.name) > 1 or values[0] in (0, 1)):
            return True
        if has_time_name(self.name) and (values >= _UNIX_TIME).all() and len(self.name) > 1:
            return True
        if self.is_first and normalised(self.name) == "date" and values.is_between(*_SHEET_DATES).all():
            return True
        is_key = has_id_name(self.name) or (self.is_first and self.name in ("id", "Id"))
        if is_key and self.is_whole and self.is_mostly_outside:
            return self.is_leading or self.table.file.group == "delays"
        is_regular = len(values) >= _LONG_RUN or (
            len(values) >= 4 and steps.round_sig_figs(6).n_unique() == 1
        )
        return self.is_leading and _is_sorted(values) and is_regular and not all_sorted


def _repeats(values: pl.Series) -> bool:
    return values.n_unique() < len(values)


def _is_sorted(values: pl.Series) -> bool:
    """Returns whether there are at least three values, none missing and not all equal, in either order."""
    is_in_order = values.is_sorted() or values.is_sorted(descending=True)
    return len(values) >= 3 and not values.has_nulls() and is_in_order and values[0] != values[-1]
