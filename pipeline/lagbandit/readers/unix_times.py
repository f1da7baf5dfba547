"""Recognises numbers that count the time since 1970."""

import polars as pl

UNITS = ["s", "ms", "us", "ns"]
SECONDS = 3e8, 4e9  # from 1979 to 2096


def by_unit(times: pl.Series) -> dict[str, pl.Series]:
    """Returns, for each unit, which times are recent Unix times in it."""
    low, high = SECONDS
    return {unit: times.is_between(low * 1000**i, high * 1000**i) for i, unit in enumerate(UNITS)}


def unit_of(times: pl.Series) -> str | None:
    """Returns the unit in which all these numbers are recent Unix times, if there is one."""
    return next((unit for unit, rows in by_unit(times).items() if rows.all()), None)
