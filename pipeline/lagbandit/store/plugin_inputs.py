"""What the stored cells of plug-ins were made from: which version of each plug-in, and what it read."""

import polars as pl

from lagbandit.store.inventory import Inventory
from lagbandit.store.shards import CELL_INPUTS, all_spans

EDITED = "A file that its plug-in reads changed while its seeds were played. Run the command again."


def of_latest_versions(inventory: Inventory) -> pl.DataFrame:
    """Returns a row for each plug-in: its `key`, its latest `version`, and that version's `inputs`."""
    return (
        _rows(inventory, all_spans(inventory.shards.values()))
        .filter(pl.col("version") == pl.col("version").max().over("key"))
        .group_by("key", "version")
        .agg(pl.col("inputs").explode().drop_nulls().unique())
        .collect()
    )


def mixed(inventory: Inventory, spans: pl.DataFrame) -> set[str]:
    """Returns the cells of each plug-in that read two different contents from one file in these spans."""
    files = _rows(inventory, spans).explode("inputs").unnest("inputs").filter(kind="file")
    return set(files.filter(pl.col("digest").n_unique().over("key", "version", "name") > 1).collect()["cell"])


def _rows(inventory: Inventory, spans: pl.DataFrame) -> pl.LazyFrame:
    return inventory.facts(spans, CELL_INPUTS).explode("plugins").drop_nulls("plugins").unnest("plugins")
