"""Draws the two sides of a lemma over time, and marks where it breaks."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.lemmas import sides, statement
from lagbandit.analysis.lemmas.statement import Lemma, has_value
from lagbandit.analysis.report.figures import line_plots, scales, style
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.view import View

MAX_LEMMAS = 6
MAX_POINTS = 1000
_MOVING, _BROKEN = "#0072B2", "#BB0000"


def worst_cells(view: View) -> list[RenderedFigure]:
    """Draws a few lemmas, the worst first, each on its worst cell."""
    checks = view.lemmas.drop_nulls("estimate").unique("bound", keep="first", maintain_order=True)
    return [
        over_time(view, f"lemma_{n}_sides", check)
        for n, check in enumerate(checks.head(MAX_LEMMAS).to_dicts(), 1)
    ]


@style.styled()
def over_time(view: View, name: str, check: Mapping[str, Any]) -> RenderedFigure:
    """Draws one row of `View.lemmas`: the run that its verdict names, or else the mean."""
    lemma = statement.read(check["formula"])
    points, chart = _points(view, lemma, check), Chart()
    axes, rounds, has_few = chart.axes, points["t"], points.height <= 40
    moving, still = lemma.moving, "large" if lemma.moving == "small" else "small"
    looks = {
        moving: {"color": _MOVING, "marker": "o" if has_few else ""},
        still: {"color": style.INK, "marker": "_" if has_few else ""},
    }
    for side, look in looks.items():
        line_plots.line(chart, axes, rounds, points[side], label=shortened(getattr(lemma, side), 60), **look)
    if check["seeds"] > 1:
        band = "2 standard errors of the gap" if lemma.on_mean else "all runs"
        chart.legend[band] = axes.fill_between(
            rounds, points["least"], points["most"], color=_MOVING, alpha=0.15, linewidth=0
        )
    if check["verdict"] == "violated":
        label, broken = f"broken in round {check['t']:,}", points.filter(lemma.is_broken())
        chart.legend[label] = axes.axvline(check["t"], color=_BROKEN, linewidth=0.9, linestyle=":")
        axes.plot(broken["t"], broken[moving], "o", color=_BROKEN, markersize=3.8 if has_few else 2, zorder=4)
    # An early round would be lost on a linear axis.
    scales.fit_axis(axes, "x", rounds, "round", log=10 * check["t"] < rounds[-1])
    scales.fit_axis(axes, "y", [*points["least"], *points["most"], *points[still]], "each side")
    runs = formatting.counted(check["seeds"], "run")
    note = f"Means of {runs}" if lemma.on_mean else f"The lines are seed {check['seed']}, of {runs}"
    cell = view.named(pl.DataFrame({"cell": [check["cell"]]})).row(0, named=True)
    sign = ("" if lemma.strict else "at or ") + ("below" if moving == "small" else "above")
    title = f"{shortened(check['bound'], 60)}: {check['outcome']} for {cell['learner_label']}"
    note = f"Blue must stay {sign} black. {note}, on {cell['problem_label']}."
    return chart.render(name, title, note, check["reason"])


def _points(view: View, lemma: Lemma, check: Mapping[str, Any]) -> pl.DataFrame:
    """Returns both sides at each checkpoint, and a band from `least` to `most` round the moving one."""
    moving, drawn = pl.col(lemma.moving), pl.col("small", "large", "slack")
    if lemma.on_mean:
        margin = (2 * (pl.col("small") - pl.col("large")).std() / pl.len().sqrt()).fill_null(0)
        columns = [
            drawn.mean(),
            (moving.mean() - margin).alias("least"),
            (moving.mean() + margin).alias("most"),
        ]
    else:
        of_seed = drawn.filter(pl.col("seed") == check["seed"]).first()
        columns = [of_seed, moving.min().alias("least"), moving.max().alias("most")]
    row = pl.Series([check["row"]], dtype=pl.UInt32)
    batches = sides.of_cells(lemma, view.stored, view.analysis.summary, row)
    points = pl.concat(each.filter(has_value()).group_by("t").agg(columns) for each in batches)
    points = points.drop_nulls().sort("t")
    place, step = pl.int_range(pl.len()), 1 + points.height // MAX_POINTS
    return points.filter((place % step == 0) | (place == pl.len() - 1) | (pl.col("t") == check["t"]))
