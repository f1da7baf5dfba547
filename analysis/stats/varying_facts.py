"""Handles facts that differ from run to run, such as D where each seed draws its own delays."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from statistics import mean as exact_mean
from typing import Literal

import polars as pl

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.symbols import LISTS, with_symbols
from lagbandit.analysis.parameters import PREFIXES, parameters
from lagbandit.analysis.stats.finals import batches
from lagbandit.cell import records_among
from lagbandit.store.schema import FACTS, OF_DELAYS, RUN_FACTS, TERMS, Stored

RUNS_AT_ONCE = 1 << 18  # whose facts are held in memory, at up to a kilobyte each

_NUMBERS = [*OF_DELAYS, "best_loss", "mean_delay", *GUARANTEES]


def with_run_means(stored: Stored) -> Stored:
    """Replaces each varying fact of the cells by its mean over the runs, or by null if a run lacks it."""
    varying = stored.cells.select("cell", "seeds").filter(stored.cells["varying"].list.len() > 0)
    if varying.is_empty():
        return stored
    if varying["seeds"].sum() <= RUNS_AT_ONCE:  # few enough to keep, which saves reading them for each bound
        stored = replace(stored, runs=stored.runs.collect().lazy())
    means = pl.concat(_means(runs.sort("cell", "seed").collect()) for _, runs in _batches(varying, stored))
    return replace(stored, cells=_replaced(stored.cells, means, "left"))


def _batches(cells: pl.DataFrame, stored: Stored) -> Iterator[tuple[pl.DataFrame, pl.LazyFrame]]:
    """Yields a few of the cells at a time, with the facts of their runs."""
    for batch in batches(cells, cells["seeds"].to_numpy(), RUNS_AT_ONCE):
        yield batch, stored.runs.filter(pl.col("cell").is_in(batch["cell"].implode()))


def _means(runs: pl.DataFrame) -> pl.DataFrame:
    """Returns a row for each cell of these runs, with the means of their facts."""

    def mean(values: pl.Expr) -> pl.Expr:
        return pl.when(values.null_count() == 0).then(values.mean())

    def terms(name: str) -> pl.Expr:
        return pl.struct(mean(pl.col(name).struct.field(term.name)) for term in TERMS.fields).alias(name)

    curves = (
        runs.select("cell", "sharp_curve", place=pl.int_ranges(pl.col("sharp_curve").list.len()))
        .drop_nulls()
        .explode("sharp_curve", "place")
        .group_by("cell", "place", maintain_order=True)
        .mean()
        .group_by("cell")
        .agg("sharp_curve")
    )
    return (
        runs.group_by("cell")
        .agg(
            *(mean(pl.col(name)) for name in [*_NUMBERS, *records_among(runs.columns)]),
            *(terms(name) for name in ("theorem_terms", "sharp_terms")),
            pl.col("theorem_reason", "sharp_reason").drop_nulls().first(),
            pl.col("tuning").drop_nulls(),
        )
        .with_columns(pl.col("tuning").map_elements(_mean_tuning, pl.String))
        .with_columns(pl.col(name).round().cast(pl.Int64) for name in _NUMBERS if FACTS[name].is_integer())
        .join(curves, on="cell", how="left")
        .with_columns(pl.when(pl.col("sharp").is_not_null()).then("sharp_curve").alias("sharp_curve"))
    )


def _mean_tuning(texts: pl.Series) -> str:
    """Returns, as JSON, the mean of each tuned value that every run has."""
    runs = [json.loads(text) for text in texts]
    names = [name for name in (runs[0] if runs else ()) if all(name in run for run in runs)]
    return json.dumps({name: exact_mean(run[name] for run in runs) for name in names})


def varies(formula: str, summary: pl.DataFrame, stored: Stored) -> pl.Series:
    """Returns, for each cell, whether the formula's value may differ between its runs."""
    return any_varies(parser.facts_named(formula, summary.columns), stored)


def any_varies(facts: Collection[str], stored: Stored) -> pl.Series:
    """Returns, for each cell, whether any of these facts differs between its runs."""
    named = pl.lit(sorted(facts), pl.List(pl.String))
    shared = pl.col("varying").list.set_intersection(named).list.len() > 0
    return stored.cells.select(shared.fill_null(False)).to_series()


def any_may_vary(facts: Collection[str], stored: Stored) -> pl.Series:
    """Like `any_varies`, but counts the tuning of a random plug-in, which a run not yet seen could change."""
    if "tuning" not in facts:
        return any_varies(facts, stored)
    watched = stored.runs.filter(pl.col("tuning").is_not_null()).select(pl.col("cell").unique()).collect()
    may_retune = pl.col("cell").is_in(watched["cell"].implode()) & ~pl.col("single_run").fill_null(False)
    return any_varies(facts, stored) | stored.cells.select(may_retune).to_series()


def values_by_run(formula: str, stored: Stored, rows: pl.Series) -> Iterator[pl.DataFrame]:
    """Evaluates the formula on each run of the cells in `rows`. Yields batches of `row`, `seed`, `value`."""
    for runs in symbols_by_run([formula], stored, rows):
        yield runs.select("row", "seed", parser.expression(formula)).sort("row", "seed")


def symbols_by_run(formulas: list[str], stored: Stored, rows: pl.Series) -> Iterator[pl.DataFrame]:
    """Yields, in batches, all that the formulas may name for each run of the cells in `rows`."""
    numbers = [name for name, kind in FACTS.items() if kind.is_numeric()]
    records = records_among(stored.cells.columns)
    columns = ["cell", "seeds", "arms", "horizon", "switches", "varying", "theorem_terms", "sharp_terms"]
    cells = stored.cells.select(*columns, *PREFIXES, *LISTS, *records, pl.col(numbers).cast(pl.Float64))
    facts = ["cell", *(name for name in RUN_FACTS if name in cells), *records, "seed", "delay_laws"]
    for batch, runs in _batches(cells.with_row_index("row")[rows], stored):
        yield _symbols(formulas, _replaced(batch, runs.select(facts).collect(), "inner"), stored)


def _symbols(formulas: list[str], runs: pl.DataFrame, stored: Stored) -> pl.DataFrame:
    runs = runs.rename({"delay_laws": "own_laws"})
    symbols = runs.drop(*LISTS, *PREFIXES).hstack(parameters(runs))
    symbols = with_symbols(symbols, replace(stored, cells=runs), formulas)
    if "delay_laws" in symbols:
        symbols = symbols.with_columns(delay_laws=pl.coalesce("own_laws", "delay_laws"))
    return symbols


def _replaced(cells: pl.DataFrame, facts: pl.DataFrame, how: Literal["left", "inner"]) -> pl.DataFrame:
    """Joins the cells to `facts`, which replace their varying facts and those bounds' terms and reasons."""
    joined = cells.join(
        facts.with_columns(found=True),
        on="cell",
        how=how,
        suffix=" by run",
        maintain_order="left",
    )

    def chosen(name: str) -> pl.Expr:
        owner = next((bound for bound in GUARANTEES if name.startswith(bound)), name)
        replace_it = pl.col("found") & pl.col("varying").list.contains(owner)
        return pl.when(replace_it).then(f"{name} by run").otherwise(name).alias(name)

    shared = [name for name in facts.columns if name in cells and name != "cell"]
    return joined.with_columns(map(chosen, shared)).drop("found", *(f"{name} by run" for name in shared))
