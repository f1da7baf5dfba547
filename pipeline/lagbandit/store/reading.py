"""Reads one sweep out of a results folder. Reading changes nothing, and is safe during a run."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from lagbandit.errors import InputError
from lagbandit.store import older_facts, parquet, repeated_cells, shards
from lagbandit.store.folder import Folder
from lagbandit.store.inventory import Inventory
from lagbandit.store.ownership import seed_count
from lagbandit.store.progress import progress
from lagbandit.store.records import plan_file, sweep_record
from lagbandit.store.schema import FACTS, LONG_FACTS, PLAN, Stored, Sweep, traces_with
from lagbandit.store.shards import CELL_FACTS, CELL_RUNS


def read(out: str, sweep: Sweep | None = None, everything: bool = False) -> Stored:
    """Reads the given sweep, or else the latest one published, or with `everything` all of them as one."""
    folder = existing(out)
    inventory, sweep = Inventory(folder), sweep or published(folder, everything)
    stored = view(inventory, sweep)
    if not everything or not (repeated := repeated_cells.replacements(stored)):
        return stored
    is_repeated, kept = pl.col("cell").is_in(list(repeated)), pl.col("cell").replace(repeated)
    plan = _union([sweep.plan.filter(~is_repeated), sweep.plan.filter(is_repeated).with_columns(kept)])
    return replace(view(inventory, Sweep(sweep.about, plan, sweep.commands)), other_cells=stored.other_cells)


def view(inventory: Inventory, sweep: Sweep) -> Stored:
    """Returns what the folder holds of a sweep. A running command passes its own inventory."""
    sources = None
    while sources is None:
        inventory.refresh()
        spans, seeds_and_errors, other_cells = progress(inventory, sweep.plan)
        sources = inventory.sources(spans["shard"].unique().to_list())
    facts = inventory.facts(_span_of_each_cell(inventory, spans), CELL_FACTS)
    short = facts.with_columns(has_histogram=pl.col("delay_values").is_not_null()).drop(LONG_FACTS.names())
    cells = older_facts.filled_in(_with_facts(sweep.plan, short.collect(engine="streaming")))
    records = sorted(cells["records"].explode().drop_nulls().unique())
    stored = Stored(
        about=sweep.about,
        cells=cells.hstack(seeds_and_errors),
        traces=_traces(inventory, spans, sources, traces_with(records)),
        other_cells=other_cells,
        damaged=sorted(inventory.damaged),
        commands=sweep.commands,
        long_facts=facts.select("cell", *LONG_FACTS),
        runs=_runs(inventory.facts(spans, CELL_RUNS), sweep.plan),
    )
    return _with_final_records(stored, records) if records else stored


def _with_final_records(stored: Stored, records: list[str]) -> Stored:
    """Adds the numbers that learners have recorded at T to the facts that differ between runs."""
    recording = stored.cells.drop_nulls("records")["cell"].implode()
    finals = stored.traces.filter(pl.col("cell").is_in(recording), t=pl.col("horizon"))
    cells = stored.cells.with_columns(
        *(pl.lit(None, pl.Float64).alias(name) for name in records),
        varying=pl.col("varying").list.concat(pl.col("records").fill_null([])),
    )
    runs = stored.runs.join(finals.select("cell", "seed", *records), ["cell", "seed"], "full", coalesce=True)
    return replace(stored, cells=cells, runs=runs)


def _with_facts(plan: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """Returns a left join on `cell`. It empties `facts` column by column, so that none is held twice."""
    rows = plan.select("cell").join(
        facts.select("cell").with_row_index(), "cell", "left", maintain_order="left"
    )
    return plan.hstack([facts.drop_in_place(name).gather(rows["index"]) for name in facts.columns[1:]])


def _span_of_each_cell(inventory: Inventory, oldest_first: pl.DataFrame) -> pl.DataFrame:
    """Returns the span whose facts stand for each cell: its newest, which has the most columns.

    A span whose runs changed the learner's tuning comes before one whose runs happened not to.
    """
    has_several = pl.col("cell").is_duplicated()
    several = oldest_first.filter(has_several).unique(["shard", "row"]).sort("shard", "row")
    varying = inventory.facts(several, pl.Schema({"varying": FACTS["varying"]}))
    retuned = varying.select(pl.col("varying").list.contains("tuning")).collect().to_series()
    newest = several.sort(pl.lit(retuned), "written", "seed_start").unique("cell", keep="last")
    return pl.concat([oldest_first.filter(~has_several), newest])


def _runs(facts: pl.LazyFrame, plan: pl.DataFrame) -> pl.LazyFrame:
    """Returns the facts of each wanted run, once."""
    return (
        facts.explode("runs")
        .drop_nulls("runs")
        .unnest("runs")
        .join(plan.lazy().select("cell", "seeds_wanted"), on="cell")
        .filter(pl.col("seed") < pl.col("seeds_wanted"))
        .drop("seeds_wanted")
        .unique(["cell", "seed"])
    )


def _traces(
    inventory: Inventory, spans: pl.DataFrame, sources: Mapping[str, parquet.Source], schema: pl.Schema
) -> pl.LazyFrame:
    whole, parts = [], []
    for (name,), kept in spans.partition_by("shard", as_dict=True).items():
        if seed_count(kept) == seed_count(inventory.shards[name].spans):
            whole.append(sources[name])
        else:
            parts.append(shards.rows_in(parquet.scan([sources[name]], schema), kept))
    return pl.concat([parquet.scan(whole, schema), *parts])


def existing(out: str) -> Folder:
    """Returns the results folder `out`, or raises InputError if it is none."""
    folder = Folder(out)
    if not folder.holds_results():
        raise InputError(f"{folder.url} is not a results folder: it has no format.json.")
    return folder


def published(folder: Folder, everything: bool = False) -> Sweep:
    """Returns the folder's latest sweep, or with `everything` all of its sweeps as one."""
    latest = sweep_record(folder, "latest.json")
    if latest is None:
        raise InputError(f"{folder.url} holds no sweep yet.")
    if not everything:
        return Sweep(latest.about, read_plan(folder, latest.plan))
    records = [latest, *(sweep_record(folder, name) for name in reversed(folder.dated("sweeps")))]
    plans, commands, descriptions = {}, dict[str, list[str]](), dict[str, str]()
    for record in filter(None, records):
        descriptions = record.about.descriptions | descriptions
        if record.plan not in plans:
            plans[record.plan] = read_plan(folder, record.plan)
            commands = dict.fromkeys(plans[record.plan]["cell"], record.about.command) | commands
    return Sweep(replace(latest.about, descriptions=descriptions), _union(list(plans.values())), commands)


def read_plan(folder: Folder, name: str) -> pl.DataFrame:
    plan = parquet.scan([plan_file(folder, name)], PLAN)
    return plan.with_columns(pl.col("switches").fill_null(0)).collect()


def _union(plans: list[pl.DataFrame]) -> pl.DataFrame:
    """Merges plans. Each cell comes once, with its most seeds and all its grids and claims."""

    def gathered(column: str) -> pl.Expr:
        return pl.col(column).explode().drop_nulls()

    every = pl.concat(plans)
    return (
        every.group_by("cell", maintain_order=True)
        .agg(
            pl.exclude("grids", "claims", "seeds_wanted").first(),
            pl.col("seeds_wanted").max(),
            gathered("grids").unique(maintain_order=True),
            gathered("claims"),
        )
        .with_columns(pl.col("claims").list.filter(pl.element().struct.field("name").is_first_distinct()))
        .with_columns(_told_apart(every["claims"]))
        .select(PLAN.names())
    )


def _told_apart(newest_first: pl.Series) -> pl.Expr:
    """Returns `claims` with a number after each name that a newer claim has for another formula."""
    name, key = pl.field("name"), pl.format("{} = {}", pl.field("name"), pl.field("formula"))
    claims = newest_first.explode().drop_nulls().unique(maintain_order=True).struct.unnest()
    distinct = claims.unique(["name", "formula"], maintain_order=True)
    numbered = distinct.select("name", "formula", number=pl.int_range(1, pl.len() + 1).over("name"))
    renamed = {f"{old} = {formula}": f"{old} ({n})" for old, formula, n in numbered.rows() if n > 1}
    if not renamed:
        return pl.col("claims")
    return pl.col("claims").list.eval(
        pl.element().struct.with_fields(name=key.replace_strict(renamed, default=name))
    )
