"""Computes the points of curves of regret and of bounds. Each point keeps its cell's `panel` and `line`."""

from collections.abc import Sequence

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.report.view import LAI_ROBBINS, View
from lagbandit.analysis.stats import curves, group_means
from lagbandit.analysis.stats.intervals import student

_LINE = ["panel", "line"]


def of_cells(view: View, cells: pl.Series, y: str = "regret") -> pl.DataFrame:
    """Returns each cell's `mean` over `n` seeds at each checkpoint `x`, and a Student band's `margin`."""
    chosen = view.cells.select("cell", "seeds").filter(pl.col("cell").is_in(cells.implode()))
    return curves.over_seeds(view.results.traces, chosen, y).with_columns(margin=_margin(view))


def has_long_steps(view: View, cells: pl.DataFrame) -> bool:
    """Returns whether the first cell's checkpoints get much further apart as it goes, as by default."""
    traces = view.results.traces.filter(cell=cells["cell"][0], seed=0)
    rounds = traces.select(pl.col("t").sort()).collect()["t"].to_list()
    return len(rounds) > 2 and rounds[-1] - rounds[-2] > 3 * rounds[-1] / len(rounds)


def over_time(view: View, cells: pl.DataFrame, y: str) -> tuple[pl.DataFrame, str]:
    """Returns each line's `mean`, `low` and `high` at each checkpoint, and a sentence that names the band.

    The band is over a line's instances if it has several, and otherwise over its seeds.
    """
    own = cells.select("cell", *_LINE, instances=pl.len().over(_LINE))
    mean, margin = pl.col("mean"), pl.when(pl.col("n") > 1).then(_margin(view)).otherwise("margin")
    points = (
        of_cells(view, cells["cell"], y)
        .filter(mean.is_finite())
        .join(own, on="cell", maintain_order="left")
        .group_by(*_LINE, "x")
        .agg(mean.sort().mean(), pl.col("margin", "instances").first(), n=pl.len(), sd=mean.sort().std())
        .filter(pl.col("n") == pl.col("instances"))
        .with_columns(low=mean - margin, high=mean + margin)
        .sort("x", *_LINE)
    )
    sample, over = formatting.spread(cells["seeds"], "seed"), ""
    if (own["instances"] > 1).any():
        sample, over = f"{formatting.spread(own['instances'], 'instance')} of {sample}", " over instances"
    else:
        sample += view.draw(cells)
    return points, f"Mean of {sample}, with its {view.level} interval in each round{over}"


def runs(view: View, cells: pl.DataFrame, y: str) -> pl.DataFrame:
    """Returns each seed's `y` at T, as `mean`."""
    cells = cells.select("cell", *_LINE, row="position")
    finals = group_means.runs_at_end(view.analysis, cells, y).rename({"y": "mean"})
    return cells.join(finals, on="row", maintain_order="left_right")


def grouped(cells: pl.DataFrame) -> pl.DataFrame:
    """Returns the cells as `group_means` takes them, with an `entry` for each point and its `n` instances."""
    point = [*_LINE, "x"]
    return cells.with_columns(
        row="position",
        entry=pl.col("position").min().over(point),
        n=pl.len().over(point),
        averaged=pl.len().over(point) > 1,
    )


def means_at_end(view: View, cells: pl.DataFrame, y: str) -> pl.DataFrame:
    """Returns each point's `mean` of `y` at T, and its interval from `low` to `high`."""
    cells = grouped(cells)
    points = cells.unique("entry", keep="first", maintain_order=True)
    return points.join(group_means.of_column(view.analysis, cells, y), on="entry", maintain_order="left")


def ratios_at_end(view: View, cells: pl.DataFrame, bounds: Sequence[str]) -> pl.DataFrame:
    """Returns a row for each `bound` and point, with regret / bound as its `mean`."""
    cells = grouped(cells)
    points = cells.unique("entry", keep="first", maintain_order=True)
    ratios = group_means.of_ratios(view.analysis, cells, bounds)
    return ratios.join(points, on="entry", maintain_order="left")


def bounds_at_end(view: View, cells: pl.DataFrame, bounds: Sequence[str]) -> pl.DataFrame:
    """Returns each `bound`'s `value` at each cell's T, uncut, and averaged over instances."""
    parts = [cells.clear().select(*_LINE, "x", bound=pl.lit(""), value=pl.lit(0.0))]
    for bound in bounds:
        if bound == LAI_ROBBINS:
            valued = cells.with_columns(value=pl.col(LAI_ROBBINS) * pl.col("horizon").log())
        else:
            stated = view.verdicts.select("cell", "bound", value="uncut").filter(bound=bound)
            valued = cells.select("cell", *_LINE, "x").join(stated, on="cell", maintain_order="left")
        parts.append(valued.select(*_LINE, "x", bound=pl.lit(bound), value="value"))
    return _averaged(pl.concat(parts))


def bounds_over_time(
    view: View, cells: pl.DataFrame, points: pl.DataFrame, bounds: Sequence[str]
) -> pl.DataFrame:
    """Returns `sharp` and the Lai-Robbins curve at each checkpoint, and other bounds at T."""
    rounds = points.group_by(_LINE).agg("x")
    own = cells.select("position", *_LINE, LAI_ROBBINS).join(rounds, on=_LINE, maintain_order="left")
    own = own.with_columns(sharp=view.stored.cells["sharp_curve"].gather(own["position"]))
    traced = {
        "sharp": own.filter(pl.col("sharp").list.len() == pl.col("x").list.len())
        .select(*_LINE, "x", value="sharp")
        .explode("x", "value"),
        LAI_ROBBINS: own.select(*_LINE, "x", LAI_ROBBINS)
        .explode("x")
        .select(*_LINE, "x", value=pl.col(LAI_ROBBINS) * pl.col("x").log()),
    }
    parts = [_averaged(traced[name].with_columns(bound=pl.lit(name))) for name in bounds if name in traced]
    finals = bounds_at_end(view, cells, [name for name in bounds if name not in traced])
    return pl.concat([finals, *parts])


def _averaged(values: pl.DataFrame) -> pl.DataFrame:
    """Averages each bound over instances, and drops a bound that some instance lacks."""
    value = pl.col("value")
    whole = pl.when(value.null_count() == 0).then(value.sort().mean())
    return values.group_by(*_LINE, "x", "bound", maintain_order=True).agg(value=whole).drop_nulls("value")


def _margin(view: View) -> pl.Expr:
    """Returns the half-width of a Student interval, from the columns `n` and `sd`."""
    return student(pl.col("n"), (1 - view.about.confidence) / 2) * pl.col("sd") / pl.col("n").sqrt()
