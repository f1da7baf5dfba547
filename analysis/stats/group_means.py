"""Estimates, at T, the mean of a trace's column or the ratio of regret to a bound, on groups of cells.

A group is one cell, whose sample is its seeds, or the cells of several instances, whose sample is their
means. The functions take `cells` with their `row`, `cell`, `instance` and `single_run`, the `entry` that
names their group, and whether that is `averaged` over instances.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import polars as pl

from lagbandit.analysis.claims import BUILT_IN
from lagbandit.analysis.stats import varying_facts
from lagbandit.analysis.stats.intervals import interval, moments, standard_error
from lagbandit.analysis.stats.stated_bounds import stated_bounds

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis

LAI_ROBBINS = "lai_robbins"  # a column of the cells: the constant of ln T in that lower bound

_GROUP = ["row", "entry", "instance", "averaged", "single_run"]
_y, _value = pl.col("y"), pl.col("value")


def runs_at_end(sweep: "Analysis", cells: pl.DataFrame, column: str) -> pl.DataFrame:
    """Returns the `row`, `seed` and value `y` of each run of these cells. `y` is null unless it is finite."""
    y = pl.col(column).cast(pl.Float64)
    return (
        sweep.stored.traces.filter(pl.col("t") == pl.col("horizon"))
        .join(cells.lazy().select("cell", "row"), on="cell")
        .select("row", "seed", y=pl.when(y.is_finite()).then(y))
        .collect(engine="streaming")
        .sort("row", "seed")
    )


def of_column(sweep: "Analysis", cells: pl.DataFrame, column: str) -> pl.DataFrame:
    """Returns each entry's `mean` of a column, its standard `error`, and its interval, `low` to `high`."""
    runs = runs_at_end(sweep, cells, column).with_columns(value=1.0)
    found = _ratios_of_means(_samples(cells, runs), sweep.about.confidence)
    return found.select("entry", "mean", "error", "low", "high")


def of_ratios(sweep: "Analysis", cells: pl.DataFrame, bounds: Sequence[str]) -> pl.DataFrame:
    """Returns a row for each entry and `bound`, with the columns of `of_column` for regret / bound.

    `value` is the bound's mean, and `value_error` its standard error if it differs within the sample. Where
    a bound holds with a `probability`, that quantile of regret stands for the mean. Where some cell has no
    value, the entry has only a `reason`.
    """
    stated = stated_bounds(sweep.stored, sweep.summary, sweep.extra_claims)
    limit = pl.col(LAI_ROBBINS) * pl.col("horizon").log()
    why = pl.lit("It needs the arms' means, as in losses=iid.")
    limits = sweep.summary.with_row_index("row").select(
        "row", bound=pl.lit(LAI_ROBBINS), value=limit, reason=why
    )
    stated = pl.concat([stated, limits], how="diagonal")
    return pl.concat(
        _of_ratio(sweep, cells, stated.filter(bound=bound), bound).with_columns(bound=pl.lit(bound))
        for bound in bounds
    )


def _of_ratio(sweep: "Analysis", cells: pl.DataFrame, stated: pl.DataFrame, bound: str) -> pl.DataFrame:
    stated = stated.select("row", "formula", "value", "probability", "reason").unique("row", keep="first")
    quantiles = sweep.verdicts.filter(pl.col("probability").is_not_null(), bound=bound)
    cells = (
        cells.select(_GROUP)
        .join(stated, on="row", how="left", maintain_order="left")
        .join(
            quantiles.select("row", "estimate", "ratio_low", "ratio_high").unique("row", keep="first"),
            on="row",
            how="left",
            maintain_order="left",
        )
        .with_columns(pl.col("reason").fill_null("It is not claimed of this cell."))
    )
    valued = cells.filter(_value.is_not_null().all().over("entry"))
    of_means = valued.filter(pl.col("probability").is_null())
    samples = [_samples(batch, runs) for batch, runs in _runs_with_values(sweep, of_means, bound)]
    of_quantiles = valued.drop_nulls("probability")
    samples.append(_samples(of_quantiles, of_quantiles.select("row", "value", seed=0, y="estimate")))
    found = _ratios_of_means(pl.concat(samples), sweep.about.confidence)
    entries = cells.group_by("entry", maintain_order=True).agg(
        pl.col("probability").first(),
        pl.col("ratio_low", "ratio_high").filter(~pl.col("averaged")).first(),
        pl.col("reason").filter(_value.is_null()).first(),
    )
    return entries.join(found, on="entry", how="left", maintain_order="left").select(
        *["entry", "value", "value_error", "mean", "error"],
        pl.coalesce("low", "ratio_low"),  # a quantile of one cell has the limits of its verdict
        pl.coalesce("high", "ratio_high"),
        pl.when(_value.is_not_null()).then("probability"),
        "reason",
    )


def _runs_with_values(
    sweep: "Analysis", cells: pl.DataFrame, bound: str
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Yields a few of the cells at a time, with each run's regret `y` and its own `value` of the bound."""
    formula = bound if bound in BUILT_IN else next(iter(cells["formula"]), None)
    varies = varying_facts.varies(formula, sweep.summary, sweep.stored) if formula else None
    for batch in sweep.finals.batches(cells):
        runs = sweep.finals.of(batch["row"]).select("row", "seed", y="regret")
        runs = runs.join(batch.select("row", "value"), on="row", maintain_order="left")
        if formula and varies is not None and len(rows := batch["row"].filter(varies[batch["row"]])):
            own = pl.concat(varying_facts.values_by_run(formula, sweep.stored, rows.sort()))
            runs = runs.update(own, on=["row", "seed"], maintain_order="left")
        yield batch, runs


def _samples(cells: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """Returns the `entry`, `y` and `value` of each seed, or of each instance if the entry is averaged."""
    unit = pl.when("averaged").then("instance").when("single_run").then(0).otherwise("seed")
    return (
        cells.select(_GROUP)
        .join(runs, on="row", maintain_order="left_right")
        .group_by("entry", unit=unit.cast(pl.Int64), maintain_order=True)
        .agg(_y.mean(), _value.mean())
    )


def _ratios_of_means(samples: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """Returns each entry's mean `y` over its mean `value`, with the error that the delta method gives.

    To first order, the ratio r is the mean of r + (y - r value) / mean value, and so has that mean's error.
    """
    mean_value = pl.when(_value.mean() > 0).then(_value.mean()).over("entry")
    ratio = _y.mean().over("entry") / mean_value
    linear = samples.with_columns(linear=ratio + (_y - ratio * _value) / mean_value).drop_nulls("linear")
    ratios = moments(linear, "linear", "entry").with_columns(*interval(confidence, "ratio"))
    values = samples.group_by("entry").agg(
        _value.mean(),
        value_error=pl.when(_value.max() - _value.min() > 1e-12 * _value.abs().max()).then(
            _value.std() / pl.len().sqrt()
        ),
    )
    ratios = ratios.select("entry", "mean", error=standard_error, low="ratio_low", high="ratio_high")
    return values.join(ratios, on="entry", how="left")
