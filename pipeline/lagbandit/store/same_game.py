"""Makes sure that all seeds of a cell play one game. Another version of NumPy may draw a different one."""

from collections.abc import Collection

import polars as pl

from lagbandit.store.inventory import Inventory

_DIGESTS = pl.Schema({"cell": pl.String, "game_digest": pl.String})

ADVICE = "Go back to the versions that stored them, which sweeps/ records, or use a new `out`."
ANOTHER_GAME = f"Its stored seeds played another game than is drawn now, so none are added. {ADVICE}"
TWO_GAMES = (
    "Its seeds played two different games, as when nodes or merged folders differ in their NumPy, "
    "so none are used. Use a new `out`."
)


def digests(inventory: Inventory, cells: Collection[str]) -> dict[str, str]:
    """Returns the digest of the game of each of these cells that has stored seeds."""
    spans = inventory.owned().filter(pl.col("cell").is_in(list(cells)))
    return dict(inventory.facts(spans, _DIGESTS).collect().iter_rows())


def mixed(inventory: Inventory, spans: pl.DataFrame) -> set[str]:
    """Returns the cells whose seeds in these spans played more than one game."""
    games = inventory.facts(spans.filter(pl.col("cell").is_duplicated()), _DIGESTS).drop_nulls().unique()
    return set(games.filter(pl.col("cell").is_duplicated()).collect()["cell"])
