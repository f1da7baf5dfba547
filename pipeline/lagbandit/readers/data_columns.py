"""Tells the columns that hold data from dates, text and indexes, for when the user names no columns."""

import re
from typing import Literal

import polars as pl

from lagbandit.readers.fields import is_missing, mostly_quantities
from lagbandit.readers.raw_table import RawTable, normalised

Role = Literal["data", "index", "unclear"]

DELAY_NAMES = ["delay", "delays"]
_CERTAIN_INDEX_NAME = re.compile(
    r"(?i:date.?time|time.stamp|(.*[ _.])?(date|timestamp)|.*[ _.](id|at)|unnamed\W*\d+)|.*[a-z](Id|ID|Date)"
)
_INDEX_NAME = re.compile(
    r"[tinx#]|idx?|no|nr|index|(round|row)(no|number|id|names?)?|date|(date)?time(stamp)?|ts|(time)?step|trial"
    r"|iter(ation)?|epoch|episode|period|hour|day|week|month|year|level\d"
)
_COUNTER_NAME = re.compile(r"idx?|no|nr|row.*")
_NUMBERED_ARM = re.compile(r"arm\d+")
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d\.0$"  # 20250131, as a float


def data_columns(table: RawTable, frame: pl.DataFrame) -> tuple[list[str], list[str]]:
    """Returns the keys of the columns that hold data, and of those that could be data or an index.

    `frame` holds all the columns.
    """
    keys: dict[Role, list[str]] = {"data": [], "index": [], "unclear": []}
    for key, name in table.names.items():
        values = _rough_numbers(frame[key], name)
        if values is not None:
            keys[_role(table, key, values)].append(key)
    return keys["data"], keys["unclear"]


def refuse_unclear(table: RawTable, unclear: list[str], advice: str) -> None:
    """Asks the user to choose among the columns, if any could be data or an index."""
    if unclear:
        problem = f"this could be an index or data. {advice} from: {table.labels(table.names)}."
        raise table.file.error(problem, column=table.label(unclear[0]))


def has_index_name(name: str) -> bool:
    """Returns whether an index often has this name. So may an arm, such as the tickers T and ROW."""
    return bool(_INDEX_NAME.fullmatch(normalised(name)))


def _rough_numbers(fields: pl.Series, name: str) -> pl.Series | None:
    """Returns the column as floats, read well enough to recognise an index, or None if it is not numeric.

    One number is enough to make a column numeric, so that its bad fields are refused and not left out.
    """
    if fields.dtype != pl.String and not fields.dtype.is_numeric() and fields.count():
        return None
    with_points = fields.str.replace(",", ".", literal=True) if fields.dtype == pl.String else fields
    values = with_points.cast(pl.Float64, strict=False)
    is_numeric = values.is_finite().any() or mostly_quantities(fields)
    return values if is_numeric or (name and is_missing(with_points).all()) else None


def _role(table: RawTable, key: str, values: pl.Series) -> Role:
    """Returns what a numeric column is, by the first of these rules that applies."""
    name = table.names[key]
    if _is_marked_as_index(table, key):
        return "index"
    if _NUMBERED_ARM.fullmatch(normalised(name)):
        return "data"
    if (values != values.floor()).any():  # a time may have fractions, but a count may not
        is_time = has_index_name(name) and not _COUNTER_NAME.fullmatch(normalised(name))
        return "index" if is_time and _rises(values) else "data"
    if values.count() and values.is_between(0, 1).all():  # only a table of one or two rows is counted so
        counts_rows = values.head(3).to_list() in ([0], [1], [0, 1])
        return "index" if has_index_name(name) and counts_rows else "data"
    if values.cast(pl.String).str.contains(_COMPACT_DATE).all(ignore_nulls=False):
        return "index"
    if has_index_name(name):
        return _role_under_index_name(name, values)
    return _role_under_other_name(table, key, values)


def _is_marked_as_index(table: RawTable, key: str) -> bool:
    """Returns whether the header or the file's metadata make the column an index, whatever its values."""
    name = table.names[key]
    is_unnamed_first = key == "1" and not name and table.has_names
    return is_unnamed_first or name in table.index_names or bool(_CERTAIN_INDEX_NAME.fullmatch(name))


def _role_under_index_name(name: str, whole_numbers: pl.Series) -> Role:
    if _rises(whole_numbers):
        return "index"
    if len(name) == 1:  # such as x, beside y
        return "index" if whole_numbers.is_unique().all() else "data"
    could_be_ticker = name.isupper() and name != "ID"
    return "unclear" if could_be_ticker else "index"


def _role_under_other_name(table: RawTable, key: str, whole_numbers: pl.Series) -> Role:
    steps, is_first = _steps(whole_numbers), key == "1"
    if len(whole_numbers) >= 3 and (steps == 1).all():  # it counts the rows
        is_array = table.file.absolute_path.suffix.lower() == ".npy"  # which seldom has an index
        return "index" if is_first and not is_array else "unclear"
    could_be_row_labels = is_first and len(whole_numbers) >= 10 and (steps > 0).all()
    return "unclear" if could_be_row_labels else "data"


def _rises(values: pl.Series) -> bool:
    """Returns whether there are at least three values, which never fall and are not all equal."""
    steps = _steps(values)
    return len(values) >= 3 and (steps >= 0).all() and (steps > 0).any()


def _steps(values: pl.Series) -> pl.Series:
    """Returns the differences between neighbours. A missing value counts as a fall."""
    return values.diff().slice(1).fill_null(-1)
