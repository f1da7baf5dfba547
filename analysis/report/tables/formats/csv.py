"""Writes a table's frame as CSV."""

import re
from io import BytesIO

import polars as pl
import polars.selectors as cs

ROWS_AT_ONCE = 1 << 16
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # a spreadsheet runs text that starts like this


def render(frame: pl.DataFrame) -> bytes:
    """Returns the whole frame, unrounded. A leading apostrophe keeps a spreadsheet from running any text."""
    text = BytesIO()
    frame.clear().rename(lambda name: re.sub(_FORMULA, r"'\1", name)).write_csv(text)
    for rows in frame.iter_slices(ROWS_AT_ONCE):
        rows.with_columns(cs.string().str.replace(_FORMULA, "'${1}")).write_csv(text, include_header=False)
    return text.getvalue()
