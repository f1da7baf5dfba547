"""Decides which cells `prune` would remove. Nothing is changed here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from lagbandit.errors import InputError
from lagbandit.pruning import sweep_records
from lagbandit.pruning.sweep_records import LATEST, Published
from lagbandit.store import ownership, shards
from lagbandit.store.folder import older_than
from lagbandit.store.inventory import Inventory
from lagbandit.store.ownership import SEEDS
from lagbandit.store.progress import progress
from lagbandit.store.reading import existing

NOT_PRUNED = pl.col("pruned").is_null()
ACTIVE = timedelta(days=1)  # an unfinished sweep may be running, unless it has done nothing for so long


@dataclass(frozen=True)
class Selection:
    """What would go, and the state of the folder when that was decided."""

    inventory: Inventory
    sweeps: list[Published]  # the oldest first, and latest.json last
    running: list[Published]  # those that may be running now
    cells: set[str]  # whether or not they have seeds stored
    by_learner: bool  # then they stay in the plans, marked as pruned. Otherwise they leave the plans too.
    learners: pl.DataFrame  # the `learner` of each `cell` that a plan has had

    @property
    def spans(self) -> pl.DataFrame:
        """Every stored copy of the cells' seeds."""
        return shards.all_spans(self.inventory.shards.values()).filter(pl.col("cell").is_in(self.cells))

    def cells_of(self, sweep: Published) -> int:
        """Returns how many of a sweep's cells would go."""
        return len(self.cells.intersection(sweep.plan["cell"]))

    def totals(self) -> pl.DataFrame:
        """Returns the `cells`, `seeds` and `bytes` of each `learner`, which is null for cells of no sweep.

        The bytes are an estimate, which shares a shard's size equally among its seeds.
        """
        per_seed = {
            name: self.inventory.files[name].total_size / ownership.seed_count(shard.spans)
            for name, shard in self.inventory.shards.items()
        }
        size = SEEDS * pl.col("shard").replace_strict(per_seed, return_dtype=pl.Float64)
        return (
            pl.DataFrame({"cell": sorted(self.cells)}, {"cell": pl.String})
            .join(self.learners, "cell", "left")
            .join(self.inventory.owned().group_by("cell").agg(seeds=SEEDS.sum()), "cell", "left")
            .join(self.spans.group_by("cell").agg(bytes=size.sum()), "cell", "left")
            .group_by("learner")
            .agg(pl.len().alias("cells"), pl.sum("seeds"), pl.sum("bytes").cast(pl.Int64))
            .sort("learner", nulls_last=True)
        )


def select(out: str, learners: Sequence[str] | None = None, unfinished: bool = False) -> Selection:
    """Chooses the cells of these learners, or else those of no current sweep.

    The latest sweep is current. So is any other that may be running, unless `unfinished` is set.
    """
    folder = existing(out)
    inventory = Inventory(folder)
    inventory.refresh()  # before the records are read, since a sweep is published before its seeds
    sweeps = sweep_records.read(folder, [*folder.dated("sweeps"), LATEST])
    if not sweeps or sweeps[-1].name != LATEST:
        raise InputError(f"{folder.url} has no {LATEST}, so nothing says which of its cells are current.")
    running = [sweep for sweep in _last_of_each_command(sweeps[:-1]) if _may_be_running(inventory, sweep)]
    stored, named = set(inventory.owned()["cell"]), sweep_records.learners(folder)
    if learners is None:
        cells = (stored | _cells(sweeps)) - _cells([sweeps[-1], *([] if unfinished else running)])
    else:
        present = stored.union(*(sweep.plan.filter(NOT_PRUNED)["cell"] for sweep in sweeps))
        _check_names(learners, named, present)
        cells = present.intersection(named.filter(pl.col("learner").is_in(learners))["cell"])
    return Selection(inventory, sweeps, running, cells, learners is not None, named)


def _cells(sweeps: list[Published]) -> set[str]:
    return {cell for sweep in sweeps for cell in sweep.plan["cell"]}


def _check_names(learners: Sequence[str], named: pl.DataFrame, present: set[str]) -> None:
    """A learner that has been pruned is still known, so the same command can be given again."""
    for name in learners:
        if name not in named["learner"]:
            known = ", ".join(sorted(set(named.filter(pl.col("cell").is_in(present))["learner"])))
            raise InputError(f"No sweep in this folder has the learner '{name}'. Choose from: {known}.")


def _last_of_each_command(sweeps: list[Published]) -> list[Published]:
    """Leaves out a record if a later one has the same command and the same cells."""
    return list({(*each.about.command, frozenset(each.plan["cell"])): each for each in sweeps}.values())


def _may_be_running(inventory: Inventory, sweep: Published) -> bool:
    """No lock tells. A sweep may be running if it lacks seeds, and lately began or stored some."""
    stored = progress(inventory, sweep.plan)
    cells = sweep.plan.hstack(stored.cells)
    if cells.filter(
        NOT_PRUNED, pl.col("error").is_null(), pl.col("seeds") < pl.col("seeds_wanted")
    ).is_empty():
        return False
    last_stored = max(stored.spans["written"], default=0) / 1e9
    return not older_than(ACTIVE, sweep.name) or time.time() - last_stored < ACTIVE.total_seconds()
