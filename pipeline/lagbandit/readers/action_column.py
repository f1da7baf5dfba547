"""Finds the times of the actions in a log of plays, where the user has named no such column.

Without them, a ramp in a file that is not in time order would go unseen.
"""

import re

import polars as pl

from lagbandit.readers import unix_times
from lagbandit.readers.fields import is_date
from lagbandit.readers.raw_table import RawTable

_TIME_NAME = re.compile(r"time|date|^ts?$|_(at|ts|ms)$", re.IGNORECASE)
_OTHER_TIME_NAME = re.compile("birth|dob|sign.?up|regist|joined|since|expir|updated|export", re.IGNORECASE)
_SAMPLE_ROWS = 200


def likely_action_column(table: RawTable, used: list[str]) -> str | None:
    """Returns the key of the first other column that is full of dates or Unix times, if there is one."""
    keys = [key for key, name in table.names.items() if key not in used and not _OTHER_TIME_NAME.search(name)]
    if not keys:
        return None
    top = next(iter(table.batches(keys))).head(_SAMPLE_ROWS).select(keys)
    kinds = pl.selectors.string() | pl.selectors.numeric() | pl.selectors.date() | pl.selectors.datetime()
    for fields in top.select(kinds.cast(pl.String).fill_null("")):
        is_unix = unix_times.unit_of(fields.cast(pl.Float64, strict=False).fill_null(0)) is not None
        if all(map(is_date, fields)) or (is_unix and _TIME_NAME.search(table.names[fields.name])):
            return fields.name
    return None
