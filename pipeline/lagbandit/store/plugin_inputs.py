"""What the stored cells of plug-ins were made from: which version of each plug-in, and what it read."""

from collections.abc import Iterable

import polars as pl

from lagbandit.store import parquet
from lagbandit.store.shards import CELL_INPUTS, Shard

EDITED = "A file that its plug-in reads changed while its seeds were played. Run the command again."


def of_latest_versions(shards: Iterable[Shard]) -> pl.DataFrame:
    """Returns a row for each plug-in: its `key`, its latest `version`, and that version's `inputs`."""
    return (
        _rows(shards)
        .filter(pl.col("version") == pl.col("version").max().over("key"))
        .group_by("key", "version")
        .agg(pl.col("inputs").explode().drop_nulls().unique())
        .collect()
    )


def mixed(shards: Iterable[Shard]) -> set[str]:
    """Returns the cells of each plug-in that read two different contents from one file."""
    files = _rows(shards).explode("inputs").unnest("inputs").filter(kind="file")
    return set(files.filter(pl.col("digest").n_unique().over("key", "version", "name") > 1).collect()["cell"])


def _rows(shards: Iterable[Shard]) -> pl.LazyFrame:
    rows = parquet.scan([shard.facts for shard in shards], CELL_INPUTS)
    return rows.explode("plugins").drop_nulls("plugins").unnest("plugins")
