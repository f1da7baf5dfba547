"""Reads one sweep out of a results folder. Reading changes nothing, and is safe during a run."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from lagbandit.errors import InputError, StoreError
from lagbandit.store import failures, older_facts, parquet, plugin_inputs, repeated_cells, same_game
from lagbandit.store.folder import Folder, checksum
from lagbandit.store.inventory import Inventory, count
from lagbandit.store.records import sweep_record
from lagbandit.store.schema import LONG_FACTS, PLAN, TRACES, Stored, Sweep
from lagbandit.store.shards import CELL_FACTS, CELL_RUNS, Seeds, Shard, among


def read(out: str, sweep: Sweep | None = None, everything: bool = False) -> Stored:
    """Reads the given sweep, or else the latest one published, or with `everything` all of them as one."""
    folder = Folder(out)
    if not folder.holds_results():
        raise InputError(f"{folder.url} is not a results folder: it has no format.json.")
    inventory, sweep = Inventory(folder), sweep or _published(folder, everything)
    stored = view(inventory, sweep)
    if not everything or not (repeated := repeated_cells.replacements(stored)):
        return stored
    is_repeated, kept = pl.col("cell").is_in(list(repeated)), pl.col("cell").replace(repeated)
    plan = _union([sweep.plan.filter(~is_repeated), sweep.plan.filter(is_repeated).with_columns(kept)])
    return replace(view(inventory, Sweep(sweep.about, plan, sweep.commands)), other_cells=stored.other_cells)


def view(inventory: Inventory, sweep: Sweep) -> Stored:
    """Returns what the folder holds of a sweep. A running command passes its own inventory."""
    wanted = dict(sweep.plan.select("cell", "seeds_wanted").iter_rows())
    inventory.refresh(wanted)
    shares = _shares(inventory, wanted)
    mixed = dict.fromkeys(same_game.mixed(shard for shard, _ in shares), same_game.TWO_GAMES)
    mixed |= dict.fromkeys(plugin_inputs.mixed(shard for shard, _ in shares), plugin_inputs.EDITED)
    if mixed:
        shares = _shares(inventory, wanted | dict.fromkeys(mixed, 0))
    done: Counter[str] = Counter()
    for _, kept in shares:
        for cell, ranges in kept.items():
            done[cell] += sum(map(len, ranges))

    errors = failures.errors(inventory.folder) | mixed
    progress = pl.DataFrame(
        {
            "seeds": [done[cell] for cell in wanted],
            "error": [errors.get(cell) if done[cell] < seeds else None for cell, seeds in wanted.items()],
        },
        schema={"seeds": pl.Int64, "error": pl.String},
    )
    facts = _facts([shard for shard, _ in shares], list(done))
    short = facts.with_columns(has_histogram=pl.col("delay_values").is_not_null()).drop(LONG_FACTS.names())
    cells = older_facts.filled_in(sweep.plan.join(short.collect(), "cell", "left", maintain_order="left"))
    stored_cells = {span.cell for shard in inventory.listed.values() for span in shard.spans}
    return Stored(
        about=sweep.about,
        cells=cells.hstack(progress),
        traces=_traces(shares, inventory.sources),
        other_cells=len(stored_cells - wanted.keys()),
        damaged=sorted(inventory.damaged),
        commands=sweep.commands,
        long_facts=facts.select("cell", *LONG_FACTS),
        runs=_runs([shard for shard, _ in shares], sweep.plan),
    )


def _shares(inventory: Inventory, wanted: Mapping[str, int]) -> list[tuple[Shard, Seeds]]:
    return [(shard, kept) for shard, share in inventory.shares() if (kept := _within(share, wanted))]


def _within(share: Seeds, wanted: Mapping[str, int]) -> Seeds:
    kept = {}
    for cell, ranges in share.items():
        limit = wanted.get(cell, 0)
        if below := [range(each.start, min(each.stop, limit)) for each in ranges if each.start < limit]:
            kept[cell] = below
    return kept


def _facts(oldest_first: list[Shard], cells: list[str]) -> pl.LazyFrame:
    """Returns a row for each cell, from its newest shard, which has the most columns.

    A shard whose runs changed the learner's tuning comes before one whose runs happened not to.
    """
    retuned = pl.col("varying").list.contains("tuning")
    rows = parquet.scan([shard.facts for shard in oldest_first], CELL_FACTS).sort(
        retuned, maintain_order=True
    )
    return rows.filter(pl.col("cell").is_in(cells)).unique("cell", keep="last", maintain_order=True)


def _runs(shards: list[Shard], plan: pl.DataFrame) -> pl.LazyFrame:
    """Returns the facts of each wanted run, once."""
    return (
        parquet.scan([shard.facts for shard in shards], CELL_RUNS)
        .explode("runs")
        .drop_nulls("runs")
        .unnest("runs")
        .join(plan.lazy().select("cell", "seeds_wanted"), on="cell")
        .filter(pl.col("seed") < pl.col("seeds_wanted"))
        .drop("seeds_wanted")
        .unique(["cell", "seed"])
    )


def _traces(shares: list[tuple[Shard, Seeds]], sources: Mapping[str, parquet.Source]) -> pl.LazyFrame:
    whole = [sources[shard.name] for shard, kept in shares if count(kept) == shard.seeds]
    parts = [
        parquet.scan([sources[shard.name]], TRACES).filter(among(kept))
        for shard, kept in shares
        if count(kept) < shard.seeds
    ]
    return pl.concat([parquet.scan(whole, TRACES), *parts])


def _published(folder: Folder, everything: bool) -> Sweep:
    latest = sweep_record(folder, "latest.json")
    if latest is None:
        raise InputError(f"{folder.url} holds no sweep yet.")
    if not everything:
        return Sweep(latest.about, _plan(folder, latest.plan))
    records = [latest, *(sweep_record(folder, name) for name in reversed(folder.dated("sweeps")))]
    plans, commands = {}, dict[str, list[str]]()
    for record in filter(None, records):
        if record.plan not in plans:
            plans[record.plan] = _plan(folder, record.plan)
            commands = dict.fromkeys(plans[record.plan]["cell"], record.about.command) | commands
    return Sweep(latest.about, _union(list(plans.values())), commands)


def _plan(folder: Folder, name: str) -> pl.DataFrame:
    data = folder.read(name)
    if data is None or name != f"plans/{checksum(data)}.parquet":
        raise StoreError(f"{folder.url}/{name} is missing or damaged. Run its sweep again to restore it.")
    return parquet.scan([data], PLAN).collect()


def _union(plans: list[pl.DataFrame]) -> pl.DataFrame:
    """Merges plans. Each cell comes once, with its most seeds and all its grids and claims."""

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
