"""Which columns hold measurements, for when the user names none."""

import re

import polars as pl

from lagbandit.problems.files.cells import is_missing, mostly_quantities, plain
from lagbandit.problems.files.table import Table

DELAY_NAMES = ["delay", "delays"]
# These also name real arms: the tickers T and ROW, a stock index, arm i. So the values must agree.
_COUNTER = r"id|idx|round|row|rowid|rownames?"
_SCALE = (
    r"[tinx#]|no|nr|index|(round|row)(no|number)|time|ts|step|timestep|trial|iter(ation)?|epoch|episode"
    r"|period|hour|day|week|month|year|level\d"
)
_DATE = r"date|datetime|timestamp|unnamed\d+"
INDEX_NAME = re.compile(f"{_COUNTER}|{_SCALE}|{_DATE}")
_INDEX_SUFFIX = re.compile(r".*([ _.](?i:id|date|timestamp|at)|[a-z](Id|ID|Date))")
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d\.0$"  # 20250131, as a float


def measurements(table: Table, frame: pl.DataFrame, question: str = "") -> list[str]:
    """The keys of all but the date, text and index columns.

    One number is enough to keep a column, so that its bad cells are refused rather than dropped with it.
    A column that could be either is refused with `question`, or left out if there is none.
    """
    verdicts = {key: _is_index(table, frame[key]) for key in table.names if _is_numeric(table, frame[key])}
    for key, verdict in verdicts.items():
        if verdict is None and question:
            raise table.source.error(f"this could be an index or data. {question}", column=table.label(key))
    return [key for key, verdict in verdicts.items() if verdict is False]


def _is_numeric(table: Table, cells: pl.Series) -> bool:
    if mostly_quantities(cells) or (cells.dtype == pl.String and _floats(cells).is_finite().any()):
        return True
    return bool(table.names[cells.name]) and is_missing(cells).all()


def _is_index(table: Table, cells: pl.Series) -> bool | None:
    """None where neither its name nor its values settle it."""
    name, first = table.names[cells.name], cells.name == "1"
    if name in table.index or (first and not name and any(table.names.values())):
        return True
    if re.fullmatch(_DATE, plain(name)) or _INDEX_SUFFIX.fullmatch(name):
        return True
    named = INDEX_NAME.fullmatch(plain(name))
    if not named and not _is_whole(_floats(cells.head(10))):
        return False
    values = _floats(cells)
    steps = values.diff().slice(1)
    if values.is_between(0, 1).all() and _is_whole(values):
        return bool(named) and (len(values) == 1 or (len(values) == 2 and steps[0] == 1))
    if values.cast(pl.String).str.contains(_COMPACT_DATE).fill_null(False).all():
        return True
    if named:
        rises = len(values) >= 2 and (steps >= 0).all() and (steps > 0).any()
        if not _is_whole(values.drop_nulls()):
            return rises and len(values) >= 3 and bool(re.fullmatch(_SCALE, plain(name)))
        if name.isupper() and name != "ID" and len(name) > 1 and not rises:  # it may be a ticker
            return None
        return len(name) > 1 or values.is_unique().all() or (rises and len(values) >= 3)
    if not _is_whole(values) or len(values) < 3 or not (steps > 0).all():
        return False
    is_array = table.source.file.suffix.lower() == ".npy"  # which seldom has an index
    if (steps == 1).all():
        counter = first or (values[0] in (0, 1) and len(values) >= 5)
        return True if counter and not is_array else None
    return None if first and len(values) >= 10 else False  # row labels with gaps, or dates as numbers


def _floats(cells: pl.Series) -> pl.Series:
    """Good enough to recognise an index by; `to_numbers` does the careful reading."""
    if cells.dtype == pl.String:
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _is_whole(values: pl.Series) -> bool:
    return (values == values.floor()).fill_null(False).all()
