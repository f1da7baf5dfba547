"""Arranges cells as points along a swept number, such as the horizon or a delay."""

import polars as pl

from lagbandit.analysis.labels import Labels
from lagbandit.analysis.stats.intervals import interval, moments
from lagbandit.analysis.stats.twins import is_primary

AXIS_NAMES = {
    "horizon": "horizon T",
    "arms": "arms K",
    "switches": "switches S",
    "delays.d": "delay d",
    "learner.beta": "threshold β",
}


def along(labels: Labels, cells: pl.DataFrame, axis: str) -> pl.DataFrame:
    """Returns the cells with their value of `axis` as `x`, and with labels that leave `axis` out.

    A learner's parameter that was not set takes its tuned value.
    """
    sources = [name for name in (axis, axis.replace("learner.", "tuned.")) if name in cells]
    x = pl.coalesce(
        *(pl.col(name).cast(pl.Float64, strict=False) for name in sources), pl.lit(None, pl.Float64)
    )
    return cells.with_columns(
        x=x, learner_label=labels.learner(axis), problem_label=labels.problem(axis)
    ).drop_nulls("x")


def averaged(cells: pl.DataFrame, by: list[str], confidence: float) -> pl.DataFrame:
    """Returns each group's `mean`, `low` and `high`: over its instances, or over the seeds if it has one."""
    cells = cells.filter(is_primary(*by))
    cells = cells.with_row_index("row").with_columns(pl.col("row").min().over(by))
    across = moments(cells, "regret_mean").select("row", "n", "mean", *interval(confidence, "across"))
    ends = {
        end: pl.when(pl.col("n") > 1).then(f"across_{end}").otherwise(f"regret_{end}")
        for end in ("low", "high")
    }
    return cells.unique("row", keep="first").join(across, on="row").with_columns(**ends).sort("row")
