"""Fits the growth of regret with T against each order of growth. `growth_verdicts` judges the fits.

A *fit* is one series against one formula, and a *point* is one of its horizons, averaged over instances.
Slopes are least squares on log-log axes, with margins from `jackknife`. If the formula is a logarithm, the
slope comes from `logarithmic_growth` instead.
"""

import polars as pl

from lagbandit.analysis.stats import growth_verdicts, jackknife, logarithmic_growth, warm_up
from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.growth_verdicts import HORIZONS
from lagbandit.analysis.stats.stated_bounds import ORDER_VALUES
from lagbandit.analysis.stats.summary import NAMES, SERIES_NAMES
from lagbandit.analysis.stats.twins import is_primary
from lagbandit.analysis.stats.warm_up import CEILINGS, SLACK
from lagbandit.store.schema import Stored

_FIT = ["series", "bound", "formula"]
_regret, _value, _weight = pl.col("regret"), pl.col("value"), pl.col("weight")


def fit_series(orders: pl.DataFrame, summary: pl.DataFrame, finals: Finals, stored: Stored) -> pl.DataFrame:
    """Returns the frame `Results.scaling`, which has a row for each series and order of growth."""
    cells, about = _cells(orders, summary, stored), stored.about
    tail = (1 - about.confidence) / max(cells["series"].n_unique(), 1)
    return pl.concat(_fitted(batch, finals, tail) for batch in finals.batches(cells, "fit"))


def _fitted(cells: pl.DataFrame, finals: Finals, tail: float) -> pl.DataFrame:
    """Returns the rows of `Results.scaling` for the cells of some fits."""
    played = _played(cells)
    points = _points(played)
    margins = jackknife.margins(played, points, finals, tail)

    fitted = pl.col("fitted")
    fits = points.group_by("fit").agg(
        horizons=pl.len().cast(pl.Int64),
        first_horizon=pl.col("horizon").filter(fitted).min(),
        horizon=pl.col("horizon").max(),
        least_regret=_regret.filter(fitted).min(),
        least_value=_value.filter(fitted).min(),
        least_seeds=pl.col("seeds").filter(fitted).min(),
        exponent=(_weight * _regret.log()).filter(fitted).sum(),
        slope=(_weight * (_regret / _value).log()).filter(fitted).sum(),
        constant=pl.col("ratio").max(),
        single_run=pl.col("single_run").filter(fitted).any(),
    )
    labels = cells.group_by("fit").agg(
        pl.col(*_FIT, *SERIES_NAMES).first(),
        pl.col("expect").max(),
        finished=(pl.col("status") == "done").all(),
        failed=(pl.col("status") == "failed").any(),
        drawn_table=pl.col("drawn_table").any(),
        instances=pl.col("instance").n_unique().cast(pl.Int64),
    )
    fits = _with_limits(labels.join(fits, on="fit", how="left").join(margins, on="fit", how="left"))

    logarithms = logarithmic_growth.logarithms(points.filter(fitted)).implode()
    is_logarithm = pl.col("fit").is_in(logarithms)
    steps = played.join(points.filter(fitted, is_logarithm), on="point", how="semi")
    fits = fits.with_columns(
        pl.when(~is_logarithm).then(pl.col("slope", "slope_low", "slope_high")),
        method=pl.when(is_logarithm).then(pl.lit("increments")).otherwise(pl.lit("ratio")),
        slack=pl.when(is_logarithm).then(logarithmic_growth.SLACK).otherwise(SLACK),
    )
    fits = fits.join(warm_up.flags(points.filter(fitted), logarithms), on="fit", how="left")
    return growth_verdicts.judge(
        fits.update(logarithmic_growth.gain_slopes(steps, finals, tail), on="fit").sort("fit")
    )


def _cells(orders: pl.DataFrame, summary: pl.DataFrame, stored: Stored) -> pl.DataFrame:
    """Returns a row for each cell and order of growth, with its regret and what its theorem proves."""
    trusted = ~(pl.col("regret_low") > pl.col("theorem")).fill_null(False) & pl.col("theorem").is_not_null()
    about = summary.with_columns(stored.cells["proved_orders"]).select(
        *["series", *NAMES, "status", "seeds", "single_run", "drawn_table", "uniform_regret"],
        pl.when(trusted).then("theorem").alias("theorem"),
        *(
            pl.when(trusted, pl.col("proved_orders").list.contains(name)).then(value).alias(f"proved {name}")
            for name, value in ORDER_VALUES.items()
        ),
        regret=pl.when(instances_failed=0).then("regret_mean"),
    )
    return (
        orders.hstack(about[orders["row"]]).with_row_index("fit").with_columns(pl.col("fit").min().over(_FIT))
    )


def _played(cells: pl.DataFrame) -> pl.DataFrame:
    """Returns the cells that have a regret and a value of the formula, with the `point` of each."""
    return (
        cells.drop_nulls(["regret", "value"])
        .filter(is_primary("fit", "horizon"))
        .select(
            "fit",
            "row",
            "horizon",
            "instance",
            "seeds",
            "single_run",
            "regret",
            "value",
            "uniform_regret",
            *CEILINGS,
        )
        .with_row_index("point")
        .with_columns(pl.col("point").min().over("fit", "horizon"), instances=pl.len().over("fit", "horizon"))
    )


def _points(played: pl.DataFrame) -> pl.DataFrame:
    """Returns the means over instances. A least-squares slope is the sum of `weight` times their heights."""
    log_horizon = pl.when("fitted").then(pl.col("horizon").log())
    ratio = pl.col("ratio")
    return (
        played.group_by("point")
        .agg(
            pl.col("fit", "horizon", "instances").first(),
            pl.col("seeds").min(),
            _regret.mean(),
            _value.mean(),
            pl.col("uniform_regret").mean(),
            *(pl.when(pl.col(name).null_count() == 0).then(pl.col(name).mean()) for name in CEILINGS),
            single_run=pl.col("single_run").all() & (pl.len() == 1),
        )
        .sort("point")
        .with_columns(
            fitted=pl.col("horizon").rank(descending=True).over("fit") <= HORIZONS,
            ratio=pl.when(_value > 0).then(_regret / _value),
        )
        .with_columns(
            weight=log_horizon - log_horizon.mean().over("fit"),
            peak=pl.col("point") == pl.col("point").get(ratio.arg_max()).over("fit"),
        )
        .with_columns(weight=_weight / (_weight**2).sum().over("fit"))
    )


def _with_limits(fits: pl.DataFrame) -> pl.DataFrame:
    """Returns the fits with the confidence limits of each estimate. Too few horizons give no slope."""

    def finite(x: pl.Expr) -> pl.Expr:
        return pl.when(x.is_finite()).then(x)

    fits = fits.with_columns(pl.col("horizons").fill_null(0))
    enough = pl.col("horizons") >= HORIZONS
    fits = fits.with_columns(pl.when(enough).then(finite(pl.col(name))) for name in ["exponent", "slope"])
    estimates: dict[str, pl.Expr] = {}
    for name in ["exponent", "slope", "constant"]:
        estimate, margin = pl.col(name), finite(pl.col(f"{name}_margin"))
        estimates |= {name: estimate, f"{name}_low": estimate - margin, f"{name}_high": estimate + margin}
    return fits.with_columns(**estimates)
