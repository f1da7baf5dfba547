"""Which columns hold measurements, for when the user names none."""

import re

import polars as pl

from lagbandit.problems.files.cells import is_missing, mostly_quantities, plain
from lagbandit.problems.files.table import Table

_INDEX_NAME = re.compile(r"id|idx|round|row|rowid|rownames?|date|datetime|timestamp|unnamed\d+")
_INDEX_SUFFIX = re.compile(r".*([ _.](?i:id|date|timestamp|at)|[a-z](Id|ID|Date))")
# These also name real arms: the ticker T, a stock index, arm i.
_MAYBE_INDEX_NAME = re.compile(
    r"[tinx#]|no|nr|index|(round|row)(no|number)|time|ts|step|timestep|trial|iter(ation)?|epoch|episode"
    r"|period|hour|day|week|month|year|level\d"
)
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d\.0$"  # 20250131, as a float


def measurements(table: Table, frame: pl.DataFrame) -> list[str]:
    """The keys of all but the date, text and index columns.

    One number is enough to keep a column, so that its bad cells are refused rather than dropped with it.
    """
    return [key for key in table.names if _is_numeric(table, frame[key]) and not _is_index(table, frame[key])]


def _is_numeric(table: Table, cells: pl.Series) -> bool:
    if cells.dtype.is_numeric():
        return True
    if cells.dtype == pl.String and (_floats(cells).is_finite().any() or mostly_quantities(cells)):
        return True
    return bool(table.names[cells.name]) and is_missing(cells).all()


def _is_index(table: Table, cells: pl.Series) -> bool:
    name, first = table.names[cells.name], cells.name == "1"
    if _INDEX_NAME.fullmatch(plain(name)) or _INDEX_SUFFIX.fullmatch(name):
        return True
    if name in table.index or (first and not name and any(table.names.values())):
        return True
    maybe = _MAYBE_INDEX_NAME.fullmatch(plain(name))
    if not maybe and not _is_whole(_floats(cells.head(10))):
        return False
    values = _floats(cells)
    steps = values.diff().slice(1)
    if values.is_between(0, 1).all() and _is_whole(values):
        return bool(maybe) and len(values) == 2 and steps[0] == 1
    if values.cast(pl.String).str.contains(_COMPACT_DATE).fill_null(False).all():
        return True
    if maybe:
        labels = _is_whole(values.drop_nulls()) and (len(name) > 1 or values.is_unique().all())
        return labels or (len(values) >= 3 and (steps >= 0).all() and (steps > 0).any())
    rising = first and len(values) >= 10 and (steps > 0).all()  # row labels with gaps, or dates as numbers
    return _is_whole(values) and (rising or (len(values) >= 3 and (steps == 1).all()))


def _floats(cells: pl.Series) -> pl.Series:
    """Good enough to recognise an index by; `to_numbers` does the careful reading."""
    if cells.dtype == pl.String:
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _is_whole(values: pl.Series) -> bool:
    return (values == values.floor()).fill_null(False).all()
