"""Which columns hold measurements, for when the user names none."""

import re

import polars as pl

from lagbandit.readers.records import Records, plain
from lagbandit.readers.values import is_missing, mostly_quantities

DELAY_NAMES = ["delay", "delays"]
_ALWAYS_INDEX = re.compile(
    r"(?i:date.?time|time.stamp|(.*[ _.])?(date|timestamp)|.*[ _.](id|at)|unnamed\W*\d+)|.*[a-z](Id|ID|Date)"
)
# Some of these also name real arms: the tickers T and ROW, a stock index, arm i. So the values must agree.
INDEX_NAME = re.compile(
    r"[tinx#]|idx?|no|nr|index|(round|row)(no|number|id|names?)?|date|(date)?time(stamp)?|ts|(time)?step|trial"
    r"|iter(ation)?|epoch|episode|period|hour|day|week|month|year|level\d"
)
_COUNTER_NAME = re.compile(r"idx?|no|nr|row.*")  # unlike a time, a count has no fractions
_NUMBERED_ARM = re.compile(r"arm\d+")
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d\.0$"  # 20250131, as a float


def measurements(records: Records, frame: pl.DataFrame, question: str = "") -> list[str]:
    """The keys of all but the date, text and index columns.

    One number is enough to keep a column, so that its bad fields are refused rather than dropped with it.
    A column that could be either is refused with `question`, or left out if there is none.
    """
    keys = []
    for key, name in records.names.items():
        fields = frame[key]
        if fields.dtype == pl.String:  # enough to know an index by; `to_numbers` does the careful reading
            fields = fields.str.replace(",", ".", literal=True)
        elif not fields.dtype.is_numeric() and fields.count():
            continue
        values = fields.cast(pl.Float64, strict=False)
        if values.is_finite().any() or mostly_quantities(frame[key]) or (name and is_missing(fields).all()):
            is_index = _is_index(records, key, values)
            if is_index is None and question:
                raise records.source.error(f"this could be an index or data. {question}", column=name or key)
            if is_index is False:
                keys.append(key)
    return keys


def _is_index(records: Records, key: str, values: pl.Series) -> bool | None:
    """None where neither its name nor its values settle it."""
    name, first = records.names[key], key == "1"
    left_unnamed = first and not name and any(records.names.values())
    if left_unnamed or name in records.index or _ALWAYS_INDEX.fullmatch(name):
        return True
    if _NUMBERED_ARM.fullmatch(plain(name)):  # as the columns of an array from Python are named
        return False
    named, steps = bool(INDEX_NAME.fullmatch(plain(name))), values.diff().slice(1).fill_null(-1)
    rises = len(values) >= 3 and (steps >= 0).all() and (steps > 0).any()
    if not (values == values.floor()).all():
        return named and rises and not _COUNTER_NAME.fullmatch(plain(name))
    if values.count() and values.is_between(0, 1).all():
        return named and values.head(3).to_list() in ([0], [1], [0, 1])
    if values.cast(pl.String).str.contains(_COMPACT_DATE).all(ignore_nulls=False):
        return True
    if named and name.isupper() and name != "ID" and len(name) > 1 and not rises:  # it may be a ticker
        return None
    if named:
        return len(name) > 1 or values.is_unique().all() or rises
    if rises and (steps == 1).all():
        is_array = records.source.file.suffix.lower() == ".npy"  # which seldom has an index
        return True if (first or (values[0] in (0, 1) and len(values) >= 5)) and not is_array else None
    return None if first and len(values) >= 10 and (steps > 0).all() else False  # row labels with gaps
