"""Estimates the regret that each bound is about, with confidence limits. `verdicts` judges the estimates.

That regret is a cell's mean, a quantile of its runs, or an average over instances. This module also divides
the risk of a false verdict among all the limits.
"""

from collections.abc import Iterator

import polars as pl

from lagbandit.analysis.stats import probability_bounds, samples
from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.intervals import allowing_for_rounding
from lagbandit.analysis.stats.twins import is_primary
from lagbandit.regret import NEVER_NEGATIVE
from lagbandit.store.schema import About

_value, _worst = pl.col("value"), pl.col("worst_regret")
_allowed = allowing_for_rounding(_value)
_RANGE = {"floor": "least_regret", "ceiling": "worst_regret"}

_is_bound = pl.col("kind") == "bound"
_of_average = _is_bound & pl.col("average").fill_null(False)
_of_runs = _is_bound & pl.col("probability").is_not_null()
_own = _is_bound & pl.col("own").is_not_null() & _value.is_not_null() & ~_of_average & ~_of_runs
_AVERAGE = ["series", "horizon", "bound"]  # the stated bounds that agree in these make one average

# The columns that only some kinds of bound get. A kind that a sweep lacks is skipped, which saves time.
_SAMPLED = pl.Schema([("values", pl.List(pl.Float64)), ("instances", pl.Int64())])
_COUNTED = pl.Schema(
    {"runs_above": pl.Int64, **dict.fromkeys(["share", "share_low", "likely_share"], pl.Float64)}
)


def risk_of_bounds(about: About) -> float:
    """Returns the chance allowed for any false verdict on a bound. A ledger's checks get as much again."""
    return (1 - about.confidence) / (2 if about.ledger else 1)


def risk_of_a_limit(bounds: pl.DataFrame, lemmas: int, about: About) -> float:
    """Returns the chance allowed for each limit to be wrong, given all the bounds and lemmas on all cells."""
    # The bounds that have one value on a cell all meet the same two limits, so more of them cost no risk.
    count = lemmas + bounds["row"].n_unique() + bounds.select((_own | _of_runs).sum()).item()
    count += bounds.filter(_of_average).n_unique(_AVERAGE)
    return risk_of_bounds(about) / (2 * max(count, 1))


def batches(bounds: pl.DataFrame, finals: Finals) -> Iterator[pl.DataFrame]:
    """Splits the stated bounds for `estimate`. Those of one cell stay together, as do those of an average."""
    return finals.batches(
        bounds, pl.when(~_of_average).then("row"), pl.when(_of_average).then(pl.col(_AVERAGE))
    )


def estimate(bounds: pl.DataFrame, finals: Finals, risk: float, confidence: float) -> pl.DataFrame:
    """Returns the bounds with an `estimate`, its limits, `runs_needed` to settle it, and the share above.

    `bounds` are stated bounds, with their `position` and their cells' facts. An average becomes one row.
    `no_play_exceeds` says that a bound is at least the worst possible regret. If the bound differs between
    runs or instances, that is known only of those that were seen, and `vacuous_so_far` says it instead.
    """
    bounds = bounds.with_columns(uncut=_value, no_play_exceeds=False, vacuous_so_far=False)
    runs = finals.of(bounds.filter(~_of_average)["row"])

    def limited(frame: pl.DataFrame) -> pl.DataFrame:
        return samples.with_limits(frame, risk, confidence)

    plain = bounds.filter(~_of_average & ~_of_runs & ~_own).with_columns(no_play_exceeds=_worst <= _allowed)
    regrets = runs.group_by("row").agg(values="regret")
    cells = limited(plain.select("row", **_RANGE).unique("row").join(regrets, on="row"))
    kinds = [plain.join(cells.drop("values"), on="row", how="left"), _SAMPLED.to_frame()]
    if (own := bounds.filter(_own)).height:
        kinds.append(limited(_against_own_bounds(own, runs)))
    if (averaged := bounds.filter(_of_average)).height:
        kinds.append(limited(_averages(averaged, finals)))
    means = _exact_where(pl.col("exact"), pl.concat(kinds, how="diagonal"))
    unsettled = means.filter(_is_bound, _is_open())
    unsettled = unsettled.join(regrets, on="row", how="left", suffix="_of_cell").with_columns(
        values=pl.coalesce("values", "values_of_cell")
    )
    forecast = _with_forecast(unsettled, risk)
    means = means.join(forecast.select("position", "runs_needed", "share_high"), on="position", how="left")
    probable = bounds.filter(_of_runs)
    probable = _with_probability(probable, runs, risk, confidence) if probable.height else _COUNTED.to_frame()
    return pl.concat([means, probable], how="diagonal").drop("values", "own").sort("position")


def _is_open() -> pl.Expr:
    """Returns whether a bound still lies between the confidence limits."""
    settled = (pl.col("lower") > _allowed).fill_null(False) | (pl.col("upper") <= _allowed).fill_null(False)
    return ~settled & ~pl.col("no_play_exceeds") & pl.col("estimate").is_not_null()


def _exact_where(exact: pl.Expr, frame: pl.DataFrame) -> pl.DataFrame:
    """Sets both limits to the estimate in the rows that are `exact`, where nothing in a run is random."""
    ends = (pl.when(exact).then("estimate").otherwise(end).alias(end) for end in ("lower", "upper"))
    return frame.with_columns(*ends, exact=exact)


def _with_forecast(unsettled: pl.DataFrame, risk: float) -> pl.DataFrame:
    """Adds `runs_needed`, and `share_high`, the upper limit of the share of runs above the bound."""
    unsettled = unsettled.with_columns(target=_allowed)
    above = _count_above(unsettled)
    return unsettled.with_columns(
        runs_needed=samples.runs_needed(unsettled, risk),
        share_high=probability_bounds.share_limits(above, unsettled["n"].to_numpy(), risk)[1],
    )


def _count_above(frame: pl.DataFrame) -> pl.Series:
    """Returns how many of each row's `values` lie above its bound."""
    return frame.select(_above().list.sum().cast(pl.Int64)).to_series()


def _above() -> pl.Expr:
    """Returns, for each of a row's `values`, 1 if it lies above the bound and otherwise 0."""
    return (pl.col("values") - _allowed).list.eval((pl.element() > 0).cast(pl.Float64))


def _runs_of(bounds: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """Returns a row for each run of a bound that has `own` values, with its `value` and its regrets."""
    return (
        bounds.select("position", "row", "measure", "own", **_RANGE)
        .explode("own")
        .unnest("own")
        .join(runs, on=["row", "seed"], maintain_order="left")
    )


def _against_own_bounds(bounds: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """Returns the samples for the bounds on a mean whose values differ between runs."""
    least = pl.col("own").list.eval(pl.element().struct.field("value")).list.min()
    found = samples.against_own_bounds(_runs_of(bounds, runs), "position")
    return (
        bounds.with_columns(vacuous_so_far=(_worst <= allowing_for_rounding(least)).fill_null(False))
        .join(found, on="position", how="left", suffix="_cut")
        .with_columns(value=pl.coalesce("value_cut", _value))
        .drop("value_cut")
    )


def _with_probability(
    bounds: pl.DataFrame, runs: pl.DataFrame, risk: float, confidence: float
) -> pl.DataFrame:
    """Estimates, for the bounds with a probability, the share of runs above and that quantile of regret."""
    # Against means, the noise of the losses is no part of regret.
    run = pl.when(pl.col("measure").is_in(NEVER_NEGATIVE)).then("regret").otherwise("realised_regret")
    valued = bounds.drop_nulls("value")
    same = valued.filter(pl.col("own").is_null()).select("position", "row", "measure", "value")
    runs = pl.concat([same.join(runs, on="row"), _runs_of(valued, runs)], how="diagonal")
    values = runs.group_by("position").agg(values=run - (_value - _value.mean()), least=_value.min())
    bounds = bounds.join(values, on="position", how="left").with_columns(
        pl.col("values").fill_null([]),
        no_play_exceeds=pl.col("own").is_null() & (_worst <= _allowed),
        vacuous_so_far=(_worst <= allowing_for_rounding(pl.col("least"))).fill_null(False),
    )
    indicators = bounds.select(values=_above(), floor=0.0, ceiling=1.0, target=1 - pl.col("probability"))
    shares = samples.with_limits(indicators, risk, confidence)
    bounds = bounds.hstack(probability_bounds.quantiles(bounds, risk)).with_columns(
        n=shares["n"],
        runs_above=pl.when(shares["n"] > 0).then(_count_above(bounds)),
        share=shares["estimate"],
        share_low=shares["lower"],
        share_high=shares["upper"],
        likely_share=shares["likely_high"],
        runs_needed=samples.runs_needed(indicators, risk),
    )
    return _exact_where(pl.col("exact") & pl.col("same_plays"), bounds)


def _averages(bounds: pl.DataFrame, finals: Finals) -> pl.DataFrame:
    """Returns a row for each series, horizon and bound, whose sample is its instances."""
    bounds = bounds.filter(is_primary(*_AVERAGE)).with_columns(pl.col("position").min().over(_AVERAGE))
    cells = with_first_seeds_regret(bounds, finals)
    whole = cells.filter((_value.is_not_null() & (pl.col("instances_failed") == 0)).all().over("position"))
    status, means = pl.col("status"), ["regret_mean", "uniform_regret", "uncut"]
    return (
        bounds.group_by("position")
        .agg(
            pl.exclude(
                *means, "value", "worst_regret", "vacuous_so_far", "status", "seeds", "reason"
            ).first(),
            pl.col(means).mean(),
            pl.col("seeds").min(),
            pl.col("reason").sort_by(_value.is_not_null(), pl.col("regret_mean").is_null()).first(),
            status=pl.when((status == "failed").any()).then(pl.lit("failed")).otherwise(status.max()),
            instances=pl.len().cast(pl.Int64),
            vacuous_so_far=(_worst <= _allowed).all(),
        )
        .join(samples.over_instances(whole, "position"), on="position", how="left")
        .with_columns(
            pl.when(status != "failed").then("regret_mean").alias("regret_mean"),
            instance=pl.lit(None, pl.Int64),
            no_play_exceeds=pl.col("fixed") & (_worst <= _allowed),
            exact=False,
            drawn_table=False,
        )
    )


def with_first_seeds_regret(cells: pl.DataFrame, finals: Finals) -> pl.DataFrame:
    """Returns the cells that have runs, with `regret`, the mean of the seeds wanted from the start.

    How many more seeds a cell got depends on its runs, so the mean of all its seeds would be biased.
    """
    first, _ = finals.split(cells["row"], cells["first_seeds"])
    means = pl.concat(runs.group_by("row").agg(pl.col("regret").mean()) for runs in first.by_cells(cells))
    return cells.join(means, on="row", maintain_order="left")
