"""What the stored cells of plug-ins were made from: which version of each plug-in, and what it read."""

import polars as pl

from lagbandit.errors import StoreError
from lagbandit.store import records
from lagbandit.store.folder import Folder, fresh_name
from lagbandit.store.inventory import Inventory
from lagbandit.store.shards import CELL_INPUTS, all_spans

EDITED = "A file that its plug-in reads changed while its seeds were played. Run the command again."


def of_latest_versions(inventory: Inventory) -> pl.DataFrame:
    """Returns a row for each plug-in: its `key`, its latest `version`, and that version's `inputs`."""
    stored = _rows(inventory, all_spans(inventory.shards.values()))
    return (
        pl.concat([stored, _pruned_versions(inventory.folder)], how="diagonal")
        .filter(pl.col("version") == pl.col("version").max().over("key"))
        .group_by("key", "version")
        .agg(pl.col("inputs").explode().drop_nulls().unique())
        .collect()
    )


def keep_versions(inventory: Inventory, spans: pl.DataFrame) -> None:
    """Records the versions in spans that are about to be pruned, or a stale one could be the latest again."""
    latest = _rows(inventory, spans).filter(pl.col("version") > 0).group_by("key").agg(pl.max("version"))
    if versions := dict(latest.collect().iter_rows()):
        inventory.folder.write_json(f"versions/{fresh_name()}.json", versions)


def mixed(inventory: Inventory, spans: pl.DataFrame) -> set[str]:
    """Returns the cells of each plug-in that read two different contents from one file in these spans."""
    files = _rows(inventory, spans).explode("inputs").unnest("inputs").filter(kind="file")
    return set(files.filter(pl.col("digest").n_unique().over("key", "version", "name") > 1).collect()["cell"])


def _rows(inventory: Inventory, spans: pl.DataFrame) -> pl.LazyFrame:
    return inventory.facts(spans, CELL_INPUTS).explode("plugins").drop_nulls("plugins").unnest("plugins")


def _pruned_versions(folder: Folder) -> pl.LazyFrame:
    rows: list[tuple[str, int]] = []
    for name in folder.dated("versions"):
        try:
            rows += records.parsed(folder.read(name), dict[str, int]).items()
        except ValueError as error:
            raise StoreError(f"{folder.url}/{name} is damaged ({error}). Correct it, or delete it.") from None
    return pl.LazyFrame(rows, {"key": pl.String, "version": pl.Int64}, orient="row")
