"""Builds the samples that bounds are judged on, and applies `confidence_limits` to many samples at once.

A frame of samples has a row for each: its `values`, as a list, and the `floor` and `ceiling` that no value
can pass.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from lagbandit.analysis.stats import confidence_limits
from lagbandit.analysis.stats.intervals import interval
from lagbandit.regret import NEVER_NEGATIVE

AT_ONCE = 1 << 16  # values, which then stay in the processor's cache

_floor, _ceiling = pl.col("floor"), pl.col("ceiling")


def with_limits(samples: pl.DataFrame, risk: float, confidence: float) -> pl.DataFrame:
    """Returns the samples with their size `n`, the `estimate` of the mean, its limits and its interval.

    The confidence limits, `lower` and `upper`, are guaranteed, and are null where the range is infinite. The
    interval, `likely_low` to `likely_high`, is only what the values seen suggest.
    """

    def described(values: np.ndarray, floor: np.ndarray, ceiling: np.ndarray) -> list[np.ndarray]:
        mean = values.mean(axis=1)
        deviations = values - mean[:, None]
        squares = deviations * deviations
        moments = [mean, squares.mean(axis=1), (squares * deviations).mean(axis=1)]
        return [*moments, *confidence_limits.limits(values, floor, ceiling, risk)]

    found = _for_each(samples, ["floor", "ceiling"], described, ["mean", "m2", "m3", "lower", "upper"])
    found = found.with_columns(n=samples["values"].list.len().cast(pl.Int64))
    return samples.hstack(
        found.select("n", "lower", "upper", *interval(confidence, "likely"), estimate="mean")
    )


def runs_needed(samples: pl.DataFrame, risk: float) -> pl.Series:
    """Returns the size at which each sample's limits would exclude its `target`, or null if none would."""

    def needed(values: np.ndarray, *edges: np.ndarray) -> list[np.ndarray]:
        return [np.ceil(confidence_limits.runs_needed(values, edges[0], edges[1], risk, edges[2]))]

    return _for_each(samples, ["floor", "ceiling", "target"], needed, ["needed"]).to_series()


def against_own_bounds(runs: pl.DataFrame, by: str) -> pl.DataFrame:
    """Returns samples for a bound that differs between runs, from each run's `regret`, `value` and range.

    The sample is each run's regret less its own bound, cut to the ceiling: a larger bound says no more than
    the ceiling does. The mean of the cut bounds becomes the `value`, and is added to every difference and to
    both ends of the range. That moves the limits by just as much, and makes the sample's mean the mean
    regret.

    A bound that has been seen below the floor could be any lower, so the differences then have no ceiling.
    """
    cut = pl.col("value").clip(upper_bound=_ceiling)
    width = (_ceiling - _floor).first()
    return runs.group_by(by, maintain_order=True).agg(
        values=pl.col("regret") - cut + cut.mean(),
        value=cut.mean(),
        floor=cut.mean() - width,
        ceiling=pl.when((cut >= _floor).all()).then(cut.mean() + width).otherwise(np.inf),
    )


def over_instances(cells: pl.DataFrame, by: str) -> pl.DataFrame:
    """Returns samples of instances, from each cell's `regret` and `value`, and if that value is `fixed`."""
    cells = with_instance_range(cells, [by])
    same = (
        cells.filter("fixed")
        .group_by(by, maintain_order=True)
        .agg(pl.col("regret").alias("values"), pl.col("value", "floor", "ceiling").first())
    )
    found = pl.concat([same, against_own_bounds(cells.filter(~pl.col("fixed")), by)])
    return found.join(cells.select(by, worst_regret="ceiling").unique(by), on=by, maintain_order="left")


def with_instance_range(cells: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """Adds the `floor` and `ceiling` of regret on any instance of each group, drawn or not."""
    any_losses = pl.max_horizontal("horizon", "worst_regret")
    least = pl.when(pl.col("measure").is_in(NEVER_NEGATIVE)).then(0.0).otherwise(-any_losses)
    random = pl.col("random_losses").fill_null(True)
    return cells.with_columns(
        floor=pl.when(random).then(least).otherwise("least_regret").min().over(by),
        ceiling=pl.when(random).then(any_losses).otherwise("worst_regret").max().over(by),
    )


def _for_each(
    samples: pl.DataFrame, columns: list[str], compute: Callable[..., Sequence[np.ndarray]], names: list[str]
) -> pl.DataFrame:
    """Applies `compute` to the samples of each size, as one array. Results that are not finite are null."""
    results = np.full((len(names), samples.height), np.nan)
    sized = samples.select("values", *columns, size=pl.col("values").list.len()).with_row_index("place")
    for (size,), alike in sized.filter(pl.col("size") > 0).group_by("size"):
        for some in alike.iter_slices(max(AT_ONCE // size, 1)):
            values = some["values"].explode().to_numpy().reshape(-1, size)
            results[:, some["place"].to_numpy()] = compute(values, *(some[c].to_numpy() for c in columns))
    finite = np.where(np.isfinite(results), results, np.nan)
    return pl.DataFrame(dict(zip(names, finite, strict=True)), nan_to_null=True)
