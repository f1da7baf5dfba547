"""Draws dot plots: a labelled row for each estimate, with its interval and its bound."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import seaborn as sns
from matplotlib.markers import CARETRIGHT
from numpy.typing import ArrayLike

from lagbandit.analysis.report.figures import scales, style
from lagbandit.analysis.report.figures.chart import Chart

MAX_ROWS = 16
_LABEL_LETTERS = 36  # in one line of a row's label


def chart_with_rows(labels: Iterable[Sequence[str]]) -> Chart:
    """Returns an empty chart with a row for each label. Each part of a label starts a new line."""
    texts = ["\n".join(style.wrapped(part, _LABEL_LETTERS) for part in label) for label in labels]
    lines = max(text.count("\n") + 1 for text in texts)
    chart = Chart(max(0.6, len(texts) * (0.06 + 0.115 * lines)))
    chart.axes.set_yticks(range(len(texts)), texts, size=7.5, linespacing=1.0)
    chart.axes.set_ylim(len(texts) - 0.5, -0.5)
    chart.axes.yaxis.grid(False)
    return chart


def dots(chart: Chart, x: ArrayLike, y: ArrayLike, colours: Sequence[str], **look: Any) -> None:
    """Draws a dot of each colour."""
    palette = {colour: colour for colour in colours}
    sns.scatterplot(
        x=np.asarray(x), y=np.asarray(y), hue=colours, palette=palette, legend=False, ax=chart.axes, **look
    )


def estimates(
    chart: Chart,
    points: pl.DataFrame,
    shift: float = 0.0,
    hollow: pl.Expr | pl.Series | bool = False,
    colour: str | Mapping[str, str] | None = None,
) -> None:
    """Draws on each row a dot at `mean` and a bar from `low` to `high`.

    They stand `shift` rows below the middle of their row. A row with no mean stays empty.
    `colour` is one for all rows, or one for each `learner`.
    """
    colour = colour or style.learner_colours(points["learner"])
    colours = pl.Series([colour if isinstance(colour, str) else colour[name] for name in points["learner"]])
    drawn = points.select(
        pl.col("mean", "low", "high").cast(pl.Float64),
        y=pl.int_range(pl.len()) + shift,
        colour=colours,
        face=pl.when(hollow).then(pl.lit("white")).otherwise(colours),
    ).filter(pl.col("mean").is_finite())
    if drawn.height:
        mean, low, high, y = drawn.select("mean", "low", "high", "y").to_numpy().T
        edges = drawn["colour"].to_list()
        chart.axes.hlines(y, low, high, colors=edges, linewidth=1.3, zorder=3)
        dots(chart, mean, y, drawn["face"].to_list(), s=16, edgecolor=edges, linewidth=0.9, zorder=4)


def ratio_axis(chart: Chart, bound: str) -> None:
    """Makes the x axis the ratio of regret to a bound, with 0 in view and a line at 1."""
    chart.legend[bound] = chart.axes.axvline(1, color=style.INK, linewidth=0.9)
    chart.axes.update_datalim([(0, 0), (1, 0)], updatey=False)
    scales.fit_axis(chart.axes, "x", [0, 1], f"regret / {bound}")


def bounds(chart: Chart, values: pl.Series, label: str, axis_end: float) -> None:
    """Marks each row's bound with an upright stroke, or with an arrowhead if it is past the axis's end."""
    x, y = values.cast(pl.Float64).to_numpy(), np.arange(len(values))
    look: dict[str, Any] = {"color": style.INK, "linestyle": "", "clip_on": False, "zorder": 5}
    for rows, marker, size, name in (
        (x <= axis_end, "|", 8, label),
        (x > axis_end, CARETRIGHT, 4, f"{label}, off the scale"),
    ):
        if rows.any():
            (chart.legend[name],) = chart.axes.plot(
                x[rows].clip(max=axis_end), y[rows], marker=marker, markersize=size, scalex=False, **look
            )
    chart.axes.set_xlim(right=axis_end)
