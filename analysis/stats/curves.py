"""Averages the traces of some cells over their seeds, without holding all of those traces."""

from collections.abc import Iterator

import polars as pl

ROWS_AT_ONCE = 1 << 20


def over_seeds(traces: pl.LazyFrame, cells: pl.DataFrame, y: str) -> pl.DataFrame:
    """Returns the `mean` and `sd` of the column `y` over `n` seeds, for each `cell` and checkpoint `x`.

    `cells` have their number of `seeds`.
    """
    rows = traces.filter(pl.col("cell").is_in(cells["cell"].implode())).select("cell", x="t", y=y)
    if (first := rows.head(ROWS_AT_ONCE + 1).collect(engine="streaming")).height <= ROWS_AT_ONCE:
        return _moments(first).sort("cell", "x")
    # If one cell has too many rows, each pass over the traces takes some of its checkpoints.
    largest = cells["cell"][cells["seeds"].arg_max() or 0]
    passes = 1 + rows.filter(cell=largest).select(pl.len()).collect().item() // ROWS_AT_ONCE
    parts = (rows.filter(pl.col("x").hash() % passes == number) for number in range(passes))
    return pl.concat(found for part in parts for found in _in_batches(part, cells)).sort("cell", "x")


def _in_batches(rows: pl.LazyFrame, cells: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Streams the rows, and yields the moments at each checkpoint once all of its seeds have come."""
    is_whole = pl.col("n") == pl.col("cell").replace_strict(cells["cell"], cells["seeds"])
    waiting = rows.collect_schema().to_frame()
    for batch in rows.collect_batches(chunk_size=ROWS_AT_ONCE, engine="streaming"):
        waiting = pl.concat([waiting, batch])
        moments = _moments(waiting)
        yield moments.filter(is_whole)
        waiting = waiting.join(moments.filter(~is_whole), on=["cell", "x"], how="semi")
    yield _moments(waiting)


def _moments(rows: pl.DataFrame) -> pl.DataFrame:
    # The last digits of a sum depend on its order, and traces are read in any order. Sorting fixes one.
    value = pl.col("y").sort()
    grouped = rows.lazy().group_by("cell", "x").agg(n=pl.len(), mean=value.mean(), sd=value.std())
    return grouped.collect(engine="in-memory")
