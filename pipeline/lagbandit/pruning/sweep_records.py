"""Reads the records of a folder's sweeps, and takes pruned cells out of their plans."""

import io
import json
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from lagbandit.errors import StoreError
from lagbandit.store import parquet, records
from lagbandit.store.folder import Folder, checksum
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
                plans[record.plan] = parquet.scan([records.plan_file(folder, record.plan)], PLAN).collect()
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
    """Takes the cells out of the named records in sweeps/, and then out of latest.json.

    A record with no cell left is deleted, and the one before it becomes the latest. The old plans stay,
    since a command that is starting may be about to name one, and since `learners` reads them after a kill.
    """
    for name in names:
        if (old := folder.read(name)) and (new := _without(folder, old, cells)) != old:
            _replace(folder, name, new)
    if not (old := folder.read(LATEST)) or (new := _without(folder, old, cells)) == old:
        return
    _replace(folder, LATEST, new or _newest(folder))
    if set(folder.dated("sweeps")) - set(names):  # we may have overwritten what a run has just published
        _replace(folder, LATEST, _newest(folder))


def _without(folder: Folder, data: bytes, cells: Collection[str]) -> bytes | None:
    """Returns the record with a plan that lacks the cells, or None if that leaves none. It saves the plan."""
    record = json.loads(data)
    plan = pl.read_parquet(records.plan_file(folder, record["plan"]))  # with any columns of later releases
    kept = plan.filter(~pl.col("cell").is_in(list(cells)))
    if kept.height == plan.height:
        return data
    if kept.is_empty():
        return None
    kept.write_parquet(buffer := io.BytesIO())
    record["plan"] = f"plans/{checksum(buffer.getvalue())}.parquet"
    folder.write(record["plan"], buffer.getvalue())
    return json.dumps(record, indent=2).encode() + b"\n"


def _newest(folder: Folder) -> bytes | None:
    names = folder.dated("sweeps")
    return folder.read(names[-1]) if names else None


def _replace(folder: Folder, name: str, data: bytes | None) -> None:
    if data is None:
        folder.delete(name)
    else:
        folder.write(name, data)
