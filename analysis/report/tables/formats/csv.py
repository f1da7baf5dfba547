"""Writes a table's frame as CSV."""

import re

import polars as pl
import polars.selectors as cs

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # a spreadsheet runs text that starts like this


def render(frame: pl.DataFrame) -> str:
    """Returns the whole frame, unrounded. A leading apostrophe keeps a spreadsheet from running any text."""
    guarded = frame.with_columns(cs.string().str.replace(_FORMULA, "'${1}"))
    return guarded.rename(lambda name: re.sub(_FORMULA, r"'\1", name)).write_csv()
