"""Keeps the seeds of a cell to one game, though another NumPy or another plug-in package may draw another."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from lagbandit.store import parquet
from lagbandit.store.shards import CELL_FACTS, Shard

ADVICE = "Go back to the versions that stored them, which sweeps/ records, or use a new `out`."
ANOTHER_GAME = f"Its stored seeds played another game than is drawn now, so none are added. {ADVICE}"
TWO_GAMES = (
    "Its seeds played two different games, as when nodes or merged folders differ in their NumPy, "
    "so none are used. Use a new `out`."
)


class Drawn(NamedTuple):
    """The facts that tell a cell's game from another. Format 1 has no digest, so the others stand in."""

    game_digest: str | None
    total_delay: int
    squared_loss: float
    best_loss: float

    def matches(self, facts: Mapping[str, Any]) -> bool:
        if self.game_digest:
            return self.game_digest == facts["game_digest"]
        return all(math.isclose(getattr(self, name), facts[name]) for name in self._fields[1:])


def drawn(shards: Iterable[Shard], cells: Collection[str]) -> dict[str, Drawn]:
    """The game of each of these cells that has seeds in the shards."""
    rows = _rows(shards).filter(pl.col("cell").is_in(list(cells))).sort(pl.col("game_digest").is_not_null())
    return {cell: Drawn(*facts) for cell, *facts in rows.select("cell", *Drawn._fields).collect().iter_rows()}


def mixed(shards: Iterable[Shard]) -> set[str]:
    """The cells whose seeds in these shards played more than one game."""
    games = _rows(shards).select("cell", "game_digest").drop_nulls().unique()
    return set(games.filter(pl.col("cell").is_duplicated()).collect()["cell"])


def _rows(shards: Iterable[Shard]) -> pl.LazyFrame:
    return parquet.scan([shard.facts for shard in shards], CELL_FACTS)
