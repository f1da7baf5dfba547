"""Computes a digest of each cell's traces, which is the same however they were divided among shards."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from lagbandit.analysis.stats.finals import batches

RUNS_AT_ONCE = 1 << 16  # about so many runs' traces are in memory together, unless one cell has more


def columns_of(traces: pl.LazyFrame) -> list[str]:
    """Returns the columns that a digest covers: all of them but the cell's id."""
    return sorted(set(traces.collect_schema().names()) - {"cell"})


def digests(traces: pl.LazyFrame, seeds: Mapping[str, int], columns: Sequence[str]) -> dict[str, str]:
    """Returns the digest of these columns for each cell in `seeds`, over that many of its first seeds."""
    present = traces.collect_schema().names()
    numbers = [(pl.col(name) if name in present else pl.lit(None)).cast(pl.Float64) for name in columns]
    numbers = [each.fill_nan(None).alias(name) for each, name in zip(numbers, columns, strict=True)]
    found, cells = {}, pl.DataFrame({"cell": list(seeds), "seeds": list(seeds.values())})
    for some in batches(cells, cells["seeds"].to_numpy(), RUNS_AT_ONCE):
        batch = dict(some.iter_rows())
        wanted = pl.col("cell").replace_strict(batch, default=0, return_dtype=pl.Int64)
        rows = traces.filter(pl.col("cell").is_in(list(batch)), pl.col("seed") < wanted)
        table = rows.sort("cell", "seed", "t").select("cell", *numbers).collect()
        values, start = table.drop("cell").fill_null(np.nan).to_numpy(order="c"), 0
        for cell, count in table.group_by("cell", maintain_order=True).len().iter_rows():
            found[cell] = hashlib.sha256(values[start : start + count].tobytes()).hexdigest()[:32]
            start += count
    return found
