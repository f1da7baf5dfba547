"""Removes the cells of a `Selection`. A kill at any step loses no other cell, and the same command goes on.

A shard that also holds other cells is written again without the chosen ones before it is deleted. The new
copy of each kept seed outranks the old one, as the invariant in `store/ownership.py` asks.
"""

import io
from contextlib import suppress

import polars as pl

from lagbandit.pruning import sweep_records
from lagbandit.pruning.selection import Selection
from lagbandit.store import compaction, generated_files, plugin_inputs, shard_files, shards
from lagbandit.store.folder import Folder

PASSES = 5  # over the shards, since a compaction beside us may copy a chosen seed into a new one


def shows_in_report(selection: Selection) -> bool:
    """Whether the folder has a report of ours that shows a chosen cell, or that may do so."""
    folder = selection.inventory.folder
    files = generated_files.present(folder, "report")
    if "summary.parquet" in files:
        with suppress(pl.exceptions.PolarsError):
            shown = pl.read_parquet(io.BytesIO(folder.read("summary.parquet") or b""), columns=["cell"])
            return not selection.cells.isdisjoint(shown["cell"])
    return bool(files)


def remove(selection: Selection) -> set[str]:
    """Removes the cells, and a report that shows them. Returns those of which some seeds had to stay."""
    folder, removal = selection.inventory.folder, _Removal(selection)
    folder.create()
    if shows_in_report(selection):
        generated_files.write(folder, "report", [])
    plugin_inputs.keep_versions(selection.inventory, selection.spans)
    removal.from_plans()  # first, or a sweep that had lost seeds would seem to be unfinished
    removal.from_shards()
    return selection.cells.intersection(removal.chosen_spans()["cell"]) | (selection.cells - removal.cells)


class _Removal:
    def __init__(self, selection: Selection) -> None:
        self.cells = set(selection.cells)
        self._inventory = selection.inventory
        self._folder: Folder = selection.inventory.folder
        self._records = [sweep.name for sweep in selection.sweeps[:-1]]
        self._by_learner = selection.by_learner
        self._seen = set(self._records)
        # A span keeps its time when it is merged, so this tells the chosen seeds from any stored since.
        self._chosen = selection.spans.select("cell", "written").unique()

    def from_plans(self) -> None:
        self._spare_new_sweeps()
        change = sweep_records.mark_cells if self._by_learner else sweep_records.remove_cells
        change(self._folder, self._records, self.cells)

    def from_shards(self) -> None:
        self._inventory.refresh()
        for _ in range(PASSES):
            if (chosen := self.chosen_spans()).is_empty():
                return
            for name in chosen["shard"].unique().sort():
                self._spare_new_sweeps()
                self._from_shard(name)
            self._inventory.refresh()

    def chosen_spans(self) -> pl.DataFrame:
        """Returns the spans that are still to go, as of the inventory's last refresh."""
        return shards.all_spans(self._inventory.shards.values()).join(
            self._chosen, ["cell", "written"], "semi"
        )

    def _from_shard(self, name: str) -> None:
        shard = self._inventory.shards[name]
        keep = shard.spans.join(self._chosen, ["cell", "written"], "anti", maintain_order="left")
        if keep.height == shard.spans.height:
            return
        if not keep.is_empty():
            if (data := self._inventory.read(name)) is None:  # it is damaged, or has been merged
                return
            shards.save(self._folder, *compaction.rewritten({shard: data}, keep))
        shard_files.delete(self._folder, self._inventory.files[name])

    def _spare_new_sweeps(self) -> None:
        """Keeps the cells of each sweep that has been published since the selection was made."""
        new = set(self._folder.dated("sweeps")) - self._seen
        self._seen |= new
        for sweep in sweep_records.read(self._folder, new):
            self.cells -= set(sweep.plan["cell"])
            self._chosen = self._chosen.filter(pl.col("cell").is_in(self.cells))
