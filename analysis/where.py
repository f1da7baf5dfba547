"""Chooses cells by the values in a column, for `where` in a ledger, a figure or a table."""

import re

import polars as pl


def listed(value: object) -> list:
    """Returns one value or several as a list, and None as an empty list."""
    if isinstance(value, list | tuple | set | range):
        return list(value)
    return [] if value is None else [value]


def as_text(value: object) -> str:
    """Returns a value that a user gave as the summary spells it. A class stands for its name."""
    if isinstance(value, bool):
        return str(value).lower()
    text = value.__name__ if isinstance(value, type) else str(value)
    return re.sub(r",\s*", ", ", text) if text.startswith("[") else text


def matches(cells: pl.DataFrame, column: str, values: object) -> pl.Expr:
    """Returns whether a cell has one of `values` in `column`. Numbers are compared as numbers.

    A list, such as `grids`, matches by any of its entries. No cell matches in a column that `cells` lack.
    """
    if column not in cells:
        return pl.lit(False)
    if cells.schema[column].is_nested():
        return (
            pl.col(column)
            .list.eval(pl.element().cast(pl.String).is_in(list(map(as_text, listed(values)))))
            .list.any()
        )
    kind = pl.Float64 if cells.schema[column].is_numeric() else pl.String
    wanted = pl.Series(map(as_text, listed(values)), dtype=pl.String).cast(kind, strict=False)
    return pl.col(column).cast(kind).is_in(wanted.implode())
