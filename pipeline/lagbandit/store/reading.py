"""A sweep's view of a results folder. Reading changes nothing, and is safe during a run."""

from dataclasses import fields
from typing import Any

import polars as pl

from lagbandit.errors import InputError
from lagbandit.store import failures
from lagbandit.store.folder import Folder, StoreError, checksum
from lagbandit.store.inventory import Inventory, count
from lagbandit.store.schema import PLAN, TRACES, About, Stored, Sweep
from lagbandit.store.shards import CELL_FACTS, among


def read(out: str, sweep: Sweep | None = None, everything: bool = False) -> Stored:
    """The given sweep, or else the latest one published, or with `everything` all of them as one."""
    folder = Folder(out)
    if not folder.holds_results():
        raise InputError(f"{folder.url} is not a results folder: it has no format.json.")
    sweep = sweep or _published(folder, everything)
    wanted = dict(sweep.plan.select("cell", "seeds_wanted").iter_rows())
    inventory = Inventory(folder, keep_facts=True)
    inventory.refresh()

    whole, filtered, facts = [], [], [CELL_FACTS.to_frame()]
    done: dict[str, int] = {}
    others: set[str] = set()
    for shard, share in inventory.shares():
        others.update(cell for cell in share if cell not in wanted)
        keep = {
            cell: kept
            for cell, ranges in share.items()
            if (
                kept := [each[: n - each.start] for each in ranges if each.start < (n := wanted.get(cell, 0))]
            )
        }
        if new := [cell for cell in keep if cell not in done]:
            facts.append(shard.facts().filter(pl.col("cell").is_in(new)))
        for cell, ranges in keep.items():
            done[cell] = done.get(cell, 0) + sum(map(len, ranges))
        if count(keep) == shard.seeds:
            whole.append(shard.name)
        elif keep:
            filtered.append(folder.scan([shard.name], TRACES).filter(among(keep)))

    errors = failures.errors(folder)
    progress = pl.DataFrame(
        {
            "seeds": [done.get(cell, 0) for cell in wanted],
            "error": [
                errors.get(cell) if done.get(cell, 0) < seeds else None for cell, seeds in wanted.items()
            ],
        },
        schema={"seeds": pl.Int64, "error": pl.String},
    )
    cells = sweep.plan.join(pl.concat(facts), on="cell", how="left", maintain_order="left").hstack(progress)
    scans = [folder.scan(whole, TRACES), *filtered] if whole else filtered
    traces = pl.concat(scans) if scans else pl.LazyFrame(schema=TRACES)
    return Stored(sweep.about, cells, traces, len(others), sorted(inventory.damaged))


def _published(folder: Folder, everything: bool) -> Sweep:
    latest = folder.read_json("latest.json")
    if latest is None:
        raise InputError(f"{folder.url} holds no sweep yet.")
    known = {field.name for field in fields(About)}
    about = About(**{name: value for name, value in latest["about"].items() if name in known})
    if not everything:
        return Sweep(about, _plan(folder, latest["plan"]))
    records: list[Any] = [latest, *map(folder.read_json, reversed(folder.dated("sweeps")))]
    plans = [_plan(folder, name) for name in dict.fromkeys(record["plan"] for record in records)]
    return Sweep(about, _union(plans))


def _plan(folder: Folder, name: str) -> pl.DataFrame:
    data = folder.read(name)
    if data is None or name != f"plans/{checksum(data)}.parquet":
        raise StoreError(f"{folder.url}/{name} is missing or damaged. Run its sweep again to restore it.")
    return pl.read_parquet(data)


def _union(plans: list[pl.DataFrame]) -> pl.DataFrame:
    """Each cell once, with its most seeds and all its grids and claims. The first plan wins a clash."""

    def gathered(column: str) -> pl.Expr:
        return pl.col(column).explode().drop_nulls()

    return (
        pl.concat(plans)
        .group_by("cell", maintain_order=True)
        .agg(
            pl.exclude("grids", "claims", "seeds_wanted").first(),
            pl.col("seeds_wanted").max(),
            gathered("grids").unique(maintain_order=True),
            gathered("claims"),
        )
        .with_columns(pl.col("claims").list.filter(pl.element().struct.field("name").is_first_distinct()))
        .select(PLAN.names())
    )
