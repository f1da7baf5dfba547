"""Margins of error for the fits of `scaling`, by the jackknife.

It leaves out one seed index, or one instance, at every horizon at once, so noise that the horizons share
cancels.
"""

from collections.abc import Iterable

import polars as pl

from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.intervals import student

_regret, _value, _weight = pl.col("regret"), pl.col("value"), pl.col("weight")


def margins(played: pl.DataFrame, points: pl.DataFrame, finals: Finals, tail: float) -> pl.DataFrame:
    """Returns each fit's `exponent_margin`, `slope_margin` and `constant_margin`, or NaN where it has none.

    The margins from the seeds and from the instances add in quadrature.
    """
    both = pl.concat([_over_seeds(played, points, finals, tail), _over_instances(played, points, tail)])
    return both.group_by("fit").agg((pl.exclude("fit").fill_null(float("nan")) ** 2).sum().sqrt())


def _over_seeds(played: pl.DataFrame, points: pl.DataFrame, finals: Finals, tail: float) -> pl.DataFrame:
    """Returns the margins from leaving out each seed index. A cell that lacks the seed keeps its mean."""
    used = played.join(points.filter(pl.col("fitted") | pl.col("peak")), on="point", how="semi")
    share = 1.0 / (pl.col("instances") * (pl.col("seeds") - 1))
    moves = (
        runs.lazy()
        .join(used.lazy().select("row", "point", mean=_regret, share=share), on="row")
        .group_by("point", unit="seed")
        .agg(regret_move=_total((pl.col("mean") - _regret) * pl.col("share")))
        .with_columns(value_move=0.0)
        for runs in finals.by_seeds(used)
    )
    return _half_widths(moves, points.with_columns(units="seeds"), tail)


def _over_instances(played: pl.DataFrame, points: pl.DataFrame, tail: float) -> pl.DataFrame:
    """Returns the margins from leaving out each instance, for the series that have several."""
    others = pl.col("instances") - 1
    moves = played.filter(others > 0).select(
        "point",
        unit="instance",
        regret_move=(_regret.mean().over("point") - _regret) / others,
        value_move=(_value.mean().over("point") - _value) / others,
    )
    return _half_widths([moves.lazy()], points.filter(others > 0).with_columns(units="instances"), tail)


def _half_widths(moves: Iterable[pl.LazyFrame], points: pl.DataFrame, tail: float) -> pl.DataFrame:
    """Returns each fit's margins, from how far its points move when each seed or instance is left out.

    `moves` come in batches, each with all the moves of some of those seeds or instances.
    """
    regret, value = _regret + pl.col("regret_move"), _value + pl.col("value_move")
    scale = (1 - 1 / pl.col("units")).sqrt()
    estimates = ["exponent_margin", "slope_margin", "constant_margin"]
    by_unit = (
        batch.join(points.lazy(), on="point")
        .select(
            "fit",
            "unit",
            exponent_margin=scale * _weight * (regret / _regret).log(),
            slope_margin=scale * _weight * (regret / value / pl.col("ratio")).log(),
            constant_margin=pl.when("peak").then(scale * (regret / value - pl.col("ratio"))),
        )
        .group_by("fit", "unit")
        .agg(_total(pl.col(estimates)))
        .collect(engine="streaming")
        for batch in moves
    )
    errors = pl.concat(by_unit).group_by("fit").agg(_total(pl.col(estimates) ** 2).sqrt())
    units = points.filter(pl.col("fitted") | pl.col("peak")).group_by("fit").agg(pl.col("units").min())
    quantiles = units.select("fit", quantile=student(pl.col("units"), tail))
    return errors.join(quantiles, on="fit").select("fit", pl.col(estimates) * pl.col("quantile"))


def _total(terms: pl.Expr) -> pl.Expr:
    """Sums a group in sorted order, so that the last bits do not depend on the number of threads."""
    return terms.implode().list.sort().list.sum()
