"""Makes a table of many rows that are given as dictionaries."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl


def table(rows: Sequence[Mapping[str, Any]], schema: pl.Schema) -> pl.DataFrame:
    """Returns what `pl.DataFrame(rows, schema)` does. That makes a Series of every list, which is slow."""
    lists = {
        name: _column([row.get(name) for row in rows], kind)
        for name, kind in schema.items()
        if isinstance(kind, pl.List) and any(row.get(name) is not None for row in rows)
    }
    others = pl.DataFrame(rows, {name: kind for name, kind in schema.items() if name not in lists})
    return others.with_columns(**lists)[schema.names()]


def _column(lists: Sequence[Sequence[Any] | None], kind: pl.List) -> pl.Expr:
    """Returns a column of lists, which are cut from one Series of all their entries."""
    flat = list(chain.from_iterable(filter(None, lists)))
    if isinstance(kind.inner, pl.Struct):
        entries = table(flat, pl.Schema(kind.inner.to_schema())).to_struct()
    else:
        entries = pl.Series(flat, dtype=kind.inner)
    lengths = pl.lit(pl.Series([None if each is None else len(each) for each in lists], dtype=pl.Int64))
    return pl.lit(entries).implode().list.slice(lengths.cum_sum() - lengths, lengths)
