"""How much of a sweep a folder holds. It is worked out from the files in facts/, and reads no traces."""

from typing import NamedTuple

import polars as pl

from lagbandit.store import failures, plugin_inputs, same_game
from lagbandit.store.inventory import Inventory
from lagbandit.store.ownership import SEEDS
from lagbandit.store.schema import IS_PRUNED


class Progress(NamedTuple):
    spans: pl.DataFrame  # the wanted seeds that are stored and can be used, each once, the oldest first
    cells: pl.DataFrame  # for each row of the plan, its stored `seeds`, and its `error` if it failed
    other_cells: int  # stored, but not in the plan


def progress(inventory: Inventory, plan: pl.DataFrame) -> Progress:
    """Returns what the inventory has of a plan's cells."""
    owned, wanted = inventory.owned(), plan.select("cell", "seeds_wanted")
    spans = (
        owned.join(wanted, "cell", maintain_order="left")
        .filter(pl.col("seed_start") < pl.col("seeds_wanted"))
        .with_columns(seed_stop=pl.min_horizontal("seed_stop", "seeds_wanted"))
        .drop("seeds_wanted")
    )
    mixed = dict.fromkeys(same_game.mixed(inventory, spans), same_game.TWO_GAMES)
    mixed |= dict.fromkeys(plugin_inputs.mixed(inventory, spans), plugin_inputs.EDITED)
    spans = spans.filter(~pl.col("cell").is_in(list(mixed)))

    errors = failures.errors(inventory.folder) | mixed
    error = pl.col("cell").replace_strict(errors, default=None, return_dtype=pl.String)
    cells = (
        plan.select("cell", "seeds_wanted", "pruned")
        .join(spans.group_by("cell").agg(seeds=SEEDS.sum()), "cell", "left", maintain_order="left")
        .with_columns(pl.col("seeds").fill_null(0))
        .select("seeds", error=pl.when(pl.col("seeds") < pl.col("seeds_wanted"), ~IS_PRUNED).then(error))
    )
    return Progress(spans, cells, owned.join(wanted, "cell", "anti")["cell"].n_unique())
