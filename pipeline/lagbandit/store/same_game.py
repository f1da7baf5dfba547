"""Makes sure that all seeds of a cell play one game. Another version of NumPy may draw a different one."""

from collections.abc import Collection, Iterable

import polars as pl

from lagbandit.store import parquet
from lagbandit.store.shards import CELL_FACTS, Shard

ADVICE = "Go back to the versions that stored them, which sweeps/ records, or use a new `out`."
ANOTHER_GAME = f"Its stored seeds played another game than is drawn now, so none are added. {ADVICE}"
TWO_GAMES = (
    "Its seeds played two different games, as when nodes or merged folders differ in their NumPy, "
    "so none are used. Use a new `out`."
)


def digests(shards: Iterable[Shard], cells: Collection[str]) -> dict[str, str]:
    """Returns the digest of the game of each of these cells that has seeds in the shards."""
    rows = _rows(shards).filter(pl.col("cell").is_in(list(cells))).select("cell", "game_digest")
    return dict(rows.collect().iter_rows())


def mixed(shards: Iterable[Shard]) -> set[str]:
    """Returns the cells whose seeds in these shards played more than one game."""
    games = _rows(shards).select("cell", "game_digest").drop_nulls().unique()
    return set(games.filter(pl.col("cell").is_duplicated()).collect()["cell"])


def _rows(shards: Iterable[Shard]) -> pl.LazyFrame:
    return parquet.scan([shard.facts for shard in shards], CELL_FACTS)
