"""Reads the records of a folder's sweeps, and notes in their plans which cells are pruned."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from lagbandit.errors import StoreError
from lagbandit.store import parquet, records
from lagbandit.store.folder import Folder
from lagbandit.store.reading import read_plan
from lagbandit.store.schema import PLAN, About

LATEST = "latest.json"


class Published(NamedTuple):
    """A sweep, as one record has it. A command publishes a new record whenever it adds seeds."""

    name: str  # of the record's file
    about: About
    plan: pl.DataFrame  # PLAN


def read(folder: Folder, names: Collection[str]) -> list[Published]:
    """Returns the sweeps of those of the named records that exist. Equal plans are read once."""
    sweeps, plans = [], {}
    for name in names:
        if record := records.sweep_record(folder, name):
            if record.plan not in plans:
                plans[record.plan] = read_plan(folder, record.plan)
            sweeps.append(Published(name, record.about, plans[record.plan]))
    return sweeps


def learners(folder: Folder) -> pl.DataFrame:
    """Returns the `learner` of each `cell` that any plan has had, even one that no record names now."""
    plans = []
    for name in folder.names("plans"):
        with suppress(StoreError):  # it is damaged, or not ours
            plans.append(records.plan_file(folder, name))
    return parquet.scan(plans, PLAN).select("cell", "learner").unique("cell").collect()


def remove_cells(folder: Folder, names: Collection[str], cells: Collection[str]) -> None:
    """Takes the cells out of the named records in sweeps/. A record with no cell left is deleted."""
    for name in names:
        _change_plan(folder, name, lambda plan: plan.filter(~pl.col("cell").is_in(list(cells))))


def mark_cells(folder: Folder, names: Collection[str], cells: Collection[str]) -> None:
    """Marks the cells as pruned in the named records in sweeps/, and then in latest.json."""

    def marked(plan: pl.DataFrame) -> pl.DataFrame:
        if set(cells).isdisjoint(plan["cell"]):
            return plan
        before = plan.get_column("pruned", default=None)
        return plan.with_columns(
            pruned=pl.when(pl.col("cell").is_in(list(cells))).then(True).otherwise(before)
        )

    for name in (*names, LATEST):
        _change_plan(folder, name, marked)
    newest = folder.dated("sweeps")[-1:]
    if set(newest) - set(names) and (data := folder.read(newest[0])):
        folder.write(LATEST, data)  # we may have overwritten what a run has just published


def _change_plan(folder: Folder, name: str, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
    """Gives a record a new plan.

    The old plan stays, since a command that is starting may be about to name it, and since `learners` reads
    it after a kill.
    """
    if not (data := folder.read(name)):
        return
    record = json.loads(data)
    old = pl.read_parquet(records.plan_file(folder, record["plan"]))  # with any columns of later releases
    if (new := change(old)).equals(old):
        return
    if new.is_empty():
        folder.delete(name)
        return
    folder.write_json(name, record | {"plan": folder.write_plan(new)})
