"""What the text of a cell, or of a column name, looks like."""

import re
from collections.abc import Sequence

import polars as pl

_MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "never"]
_NUMBER = r"[-+−]?(\d[\d.,'’\s]*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?[-/ ][a-z]{3,9}[-/ ]\d\d|[a-z]{3,9} \d\d?,? \d{4}"
_DATE = rf"([a-z]+, )?({_DAY}|\d\d[a-z]{{3}}\d{{4}}|\d{{8}}T\d\d).*"
_VALUE = re.compile(f"{_NUMBER}|{_DATE}|true|false", re.IGNORECASE)
_QUANTITY = rf"[-(\p{{Sc}}\s]*({_NUMBER})\s*([-)%\p{{Sc}}]|[a-z]{{1,7}})?"


def is_value(cell: str) -> bool:
    """Whether this is a number, a date or a truth value."""
    return bool(_VALUE.fullmatch(cell))


def is_label(cell: str) -> bool:
    return not is_value(cell) and cell.lower() not in _MISSING


def is_among(cells: pl.Series, words: Sequence[str], ending: str = "") -> pl.Series:
    return cells.cast(pl.String).str.contains(f"(?i)^({'|'.join(map(pl.escape_regex, words))}){ending}$")


def is_missing(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return is_among(cells, _MISSING).fill_null(True)
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null()


def mostly_quantities(cells: pl.Series) -> bool:
    """Whether most cells are meant as numbers, even if a unit or a currency makes them unreadable."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    cells = cells.head(1000)
    cells = cells.filter(~is_missing(cells))
    quantities = cells.str.contains(f"(?i)^{_QUANTITY}$") & ~cells.str.contains(f"(?i)^{_DATE}$")
    return 2 * quantities.sum() > len(cells)


def plain(name: str) -> str:
    """A column name without its case, spaces or punctuation.

    >>> plain(" Shown At") == plain("shown_at")
    True
    """
    return re.sub(r"[\W_]", "", name).casefold() or name
