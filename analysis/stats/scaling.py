"""Whether regret grows with T as an order of growth says.

A *fit* is one series against one formula, and a *point* is one of its horizons, averaged over instances.
Intervals come from the jackknife: leave out one seed index, or one instance, at every horizon at once.
A logarithm gets its slope from `increments` instead.
"""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.stats import increments, warm_up
from lagbandit.analysis.stats.intervals import student
from lagbandit.analysis.stats.outcomes import outcome
from lagbandit.analysis.stats.summary import NAMES
from lagbandit.analysis.stats.verdicts import ONE_DRAW
from lagbandit.analysis.stats.warm_up import CEILINGS, SLACK
from lagbandit.store.schema import Stored

HORIZONS = 3  # the largest of a series, on which slopes are fitted
LONGER = (4, 16, 64)  # times the largest, the horizons to add where the games are too short

_FIT = ["series", "bound", "formula"]
_NAMES = [name for name in NAMES if name not in ("horizon", "instance")]
_regret, _value, _weight = pl.col("regret"), pl.col("value"), pl.col("weight")


def fit_series(
    stated: pl.DataFrame, summary: pl.DataFrame, finals: pl.DataFrame, stored: Stored
) -> pl.DataFrame:
    """A row for each series and order of growth."""
    cells, about = _cells(stated, summary, stored), stored.about
    tail = (1 - about.confidence) / max(cells["series"].n_unique(), 1)
    played = _played(cells)
    points = _points(played)
    margins = pl.concat([_over_seeds(played, points, finals, tail), _over_instances(played, points, tail)])
    margins = margins.group_by("fit").agg((pl.exclude("fit").fill_null(float("nan")) ** 2).sum().sqrt())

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
        pl.col(*_FIT, *_NAMES).first(),
        pl.col("expect").max(),
        finished=(pl.col("status") == "done").all(),
        failed=(pl.col("status") == "failed").any(),
        drawn_table=pl.col("drawn_table").any(),
        instances=pl.col("instance").n_unique().cast(pl.Int64),
    )
    fits = _with_limits(labels.join(fits, on="fit", how="left").join(margins, on="fit", how="left"))

    # Cells stored in format 1 name no measure. They keep the verdicts that they have always had.
    current = played.filter(stored.cells["measure"].is_not_null().gather(played["row"]))
    logarithms = increments.logarithms(points.filter(fitted).join(current, on="point", how="semi")).implode()
    is_logarithm = pl.col("fit").is_in(logarithms)
    steps = played.join(points.filter(fitted, is_logarithm), on="point", how="semi")
    fits = fits.with_columns(
        pl.when(~is_logarithm).then(pl.col("slope", "slope_low", "slope_high")),
        method=pl.when(is_logarithm).then(pl.lit("increments")).otherwise(pl.lit("ratio")),
        slack=pl.when(is_logarithm).then(increments.SLACK).otherwise(SLACK),
    )
    fits = fits.join(warm_up.flags(points.filter(fitted), logarithms), on="fit", how="left")
    return _judged(fits.update(increments.gain_slopes(steps, finals, tail), on="fit").sort("fit"))


def _cells(stated: pl.DataFrame, summary: pl.DataFrame, stored: Stored) -> pl.DataFrame:
    """The orders of growth on each cell, beside its regret and what its learner's theorem proves."""
    orders = stated.filter(kind="order").drop("own")
    trusted = ~(pl.col("regret_low") > pl.col("theorem")).fill_null(False) & pl.col("theorem").is_not_null()
    values = {"rate": pl.col("rate"), "oracle_rate": pl.col("oracle_rate"), "ln(T)": pl.col("horizon").log()}
    about = summary.with_columns(stored.cells["proved_orders"]).select(
        *["series", *NAMES, "status", "seeds", "single_run", "drawn_table", "uniform_regret"],
        pl.when(trusted).then("theorem").alias("theorem"),
        *(
            pl.when(trusted, pl.col("proved_orders").list.contains(name)).then(value).alias(f"proved {name}")
            for name, value in values.items()
        ),
        regret=pl.when(instances_failed=0).then("regret_mean"),
    )
    return (
        orders.hstack(about[orders["row"]]).with_row_index("fit").with_columns(pl.col("fit").min().over(_FIT))
    )


def _played(cells: pl.DataFrame) -> pl.DataFrame:
    """The cells with a regret and a value. Of those that differ only in what they record, one is enough."""
    return (
        cells.drop_nulls(["regret", "value"])
        .sort("seeds", descending=True, maintain_order=True)
        .unique(["fit", "horizon", "instance"], keep="first", maintain_order=True)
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
    """Means over instances. A least-squares slope is the sum of `weight` times the points' heights."""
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


def _over_seeds(
    played: pl.DataFrame, points: pl.DataFrame, finals: pl.DataFrame, tail: float
) -> pl.DataFrame:
    """Margins from leaving out each seed index. A cell that lacks that seed stays where it is."""
    used = played.join(points.filter(pl.col("fitted") | pl.col("peak")), on="point", how="semi")
    share = 1.0 / (pl.col("instances") * (pl.col("seeds") - 1))
    moves = (
        finals.lazy()
        .join(used.lazy().select("row", "point", mean=_regret, share=share), on="row")
        .group_by("point", unit="seed")
        .agg(regret_move=_total((pl.col("mean") - _regret) * pl.col("share")))
        .with_columns(value_move=0.0)
    )
    return _margins(moves, points.with_columns(units="seeds"), tail)


def _over_instances(played: pl.DataFrame, points: pl.DataFrame, tail: float) -> pl.DataFrame:
    """Margins from leaving out each instance, for the series that have several."""
    others = pl.col("instances") - 1
    moves = played.filter(others > 0).select(
        "point",
        unit="instance",
        regret_move=(_regret.mean().over("point") - _regret) / others,
        value_move=(_value.mean().over("point") - _value) / others,
    )
    return _margins(moves.lazy(), points.filter(others > 0).with_columns(units="instances"), tail)


def _margins(moves: pl.LazyFrame, points: pl.DataFrame, tail: float) -> pl.DataFrame:
    """Half-widths for each fit, from how far its points move when each unit is left out."""
    regret, value = _regret + pl.col("regret_move"), _value + pl.col("value_move")
    scale = (1 - 1 / pl.col("units")).sqrt()
    estimates = ["exponent_margin", "slope_margin", "constant_margin"]
    errors = (
        moves.join(points.lazy(), on="point")
        .select(
            "fit",
            "unit",
            exponent_margin=scale * _weight * (regret / _regret).log(),
            slope_margin=scale * _weight * (regret / value / pl.col("ratio")).log(),
            constant_margin=pl.when("peak").then(scale * (regret / value - pl.col("ratio"))),
        )
        .group_by("fit", "unit")
        .agg(_total(pl.col(estimates)))
        .group_by("fit")
        .agg(_total(pl.col(estimates) ** 2).sqrt())
        .collect(engine="streaming")
    )
    units = points.filter(pl.col("fitted") | pl.col("peak")).group_by("fit").agg(pl.col("units").min())
    quantiles = units.select("fit", quantile=student(pl.col("units"), tail))
    return errors.join(quantiles, on="fit").select("fit", pl.col(estimates) * pl.col("quantile"))


def _total(terms: pl.Expr) -> pl.Expr:
    """A group's sum, in sorted order, so that its last bits do not depend on the number of threads."""
    return terms.implode().list.sort().list.sum()


def closeness(low: pl.Expr, high: pl.Expr, slack: pl.Expr | float = SLACK) -> pl.Expr:
    """How regret tracks a formula, from the limits of their ratio's slope. Null if they allow either."""
    return (
        pl.when(low >= -slack).then(pl.lit("tightly")).when(high < -slack).then(pl.lit("with room to spare"))
    )


def _with_limits(fits: pl.DataFrame) -> pl.DataFrame:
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


def _judged(fits: pl.DataFrame) -> pl.DataFrame:
    estimates = [
        f"{name}{end}" for name in ("exponent", "slope", "constant") for end in ("", "_low", "_high")
    ]
    fits = fits.with_columns(pl.when(~pl.col("single_run")).then(cs.ends_with("_low", "_high")))
    low, high, slack = pl.col("slope_low"), pl.col("slope_high"), pl.col("slack")
    by_increments = pl.col("method") == "increments"
    longer = pl.concat_str((pl.col("horizon") * factor for factor in LONGER), separator=",")
    steep, proves, too_short = low > slack, pl.col("proves"), pl.col("too_short")
    proved = "The learner's theorem proves this order, so these games are too short to show it."
    rules = [
        (pl.col("failed"), "inconclusive", "Some of its cells failed."),
        (
            pl.col("horizons") < HORIZONS,
            "inconclusive",
            f"Fewer than {HORIZONS} horizons have a regret and a value of the formula.",
        ),
        (pl.col("least_regret") <= 0, "inconclusive", "A mean regret is not positive."),
        (pl.col("least_value") <= 0, "inconclusive", "The formula is not positive."),
        (pl.col("single_run"), "inconclusive", "Every seed is one run on one drawn table. Add instances."),
        (steep & proves, "inconclusive", proved),
        (steep & too_short, "inconclusive", "The learner is still warming up: these games are too short."),
        (by_increments & (high <= slack), "tracks", "Regret grows no faster than a logarithm."),
        (by_increments & steep, "outgrows", "Regret gains more and more for each unit of ln T."),
        (pl.col("least_seeds") < 2, "inconclusive", "One seed gives no limits."),
        (by_increments & high.is_null(), "inconclusive", "Regret does not clearly rise in the first step."),
        (by_increments, "inconclusive", f"The limits of the slope lie on both sides of {increments.SLACK}."),
        (high.is_null(), "inconclusive", "A mean regret is positive only thanks to one seed or instance."),
        (high <= SLACK, "tracks", "Regret grows no faster than the formula."),
        (steep, "outgrows", "Regret grows faster than the formula."),
        (pl.lit(True), "inconclusive", f"The limits of the slope lie on both sides of {SLACK}."),
    ]
    return fits.select(
        *["series", *_NAMES, "first_horizon", "horizon", "horizons", "instances"],
        *["finished", "bound", "formula", "expect", "method", "slack"],
        *estimates,
        "drawn_table",
        too_short=(too_short | (steep & proves)).fill_null(False),
        horizons_to_add=pl.when(steep & (proves | too_short) & ~pl.col("failed")).then(longer),
        verdict=pl.coalesce(pl.when(applies).then(pl.lit(verdict)) for applies, verdict, _ in rules),
        reason=pl.coalesce(pl.when(applies).then(pl.lit(reason)) for applies, _, reason in rules),
    ).with_columns(
        outcome=outcome(pl.col("finished"), "outgrows"),
        reason=pl.concat_str(
            "reason",
            pl.format("Add the horizons {}.", "horizons_to_add"),
            pl.when("drawn_table", instances=1).then(pl.lit(ONE_DRAW)),
            separator=" ",
            ignore_nulls=True,
        ),
        closeness=pl.when(pl.col("verdict") == "tracks").then(closeness(low, high, slack)),
    )
