"""What figures are made of: scales, curves with bands, and rows of estimates."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl
import seaborn as sns
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.markers import CARETRIGHT

from lagbandit.analysis import words
from lagbandit.analysis.report import look
from lagbandit.analysis.report.look import Chart

LINES = len(look.MARKERS)  # in one figure
ROWS = 16
REACH = 20  # a bound this many times the largest regret would flatten the figure, and is left off its scale
POINTS = 120  # on one line

_BACKING = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def tick(value: float, _: object = None) -> str:
    size, sign = abs(value), "−" * bool(value < 0)
    if size >= 4096 and math.log2(size).is_integer():
        return f"{sign}2{f'{math.log2(size):.0f}'.translate(_SUPERSCRIPTS)}"
    if 1e3 <= size < 1e9 and size % 100 == 0:
        return sign + (f"{size / 1e6:g}M" if size >= 1e6 else f"{size / 1e3:g}k")
    return sign + (f"{size:,.0f}" if 1e3 <= size < 1e9 else re.sub(r"e\+?(-?)0?", r"e\1", f"{size:.4g}"))


def scale(
    axes: Axes,
    which: Literal["x", "y"],
    values: Iterable[float | None],
    label: str,
    bounds: Iterable[float | None] = (),
    log: bool = False,
) -> float:
    """Fits an axis to the values and to the bounds within reach of them, and returns its upper end.

    It is logarithmic if asked or if they span an order of magnitude, and linear near zero if they reach it.
    """
    data, marks = (
        np.array([v for v in each if v is not None and math.isfinite(v)]) for each in (values, bounds)
    )
    reach = max(REACH * np.abs(data).max(initial=0), marks.min(initial=math.inf))
    shown = np.append(data, marks[marks <= reach])
    axis, inches = getattr(axes, f"{which}axis"), np.array(axes.bbox.size) / look.DPI
    count = int(inches[0] / 0.42 if which == "x" else inches[1] / 0.23)
    axis.set_major_locator(_transform(axes, which, shown, log, count))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(tick)
    axis.set_label_text(words.line(label, 60))
    if (marks > reach).any():
        setattr(axes.dataLim, f"{which}1", 1.2 * shown.max())
    axes.autoscale(axis=which)
    return axis.get_view_interval()[1]


def _transform(axes: Axes, which: str, values: np.ndarray, log: bool, count: int) -> ticker.Locator:
    sizes, set_scale = np.abs(values[values != 0]), getattr(axes, f"set_{which}scale")
    span = sizes.max() / sizes.min() if len(sizes) else 1
    if len(sizes) and values.min() > 0 and (log or span >= 10):
        set_scale("log")
        if span >= 5:
            steps = next((s for s in [(1, 2, 5), (1, 3)] if len(s) * math.log10(span) < count - 1), (1,))
            return ticker.LogLocator(subs=steps, numticks=count + 1)
    elif span >= 50:
        sides, top = 1 + (values.min() < 0), math.floor(math.log10(sizes.max()))
        powers = np.arange(max(math.floor(math.log10(sizes.min())), top - 6 // sides), top + 1.0)
        set_scale("symlog", linthresh=10 ** powers[0])
        ticks = 10 ** powers[:: 1 + (len(powers) + (sides - 1) * (len(powers) // 2)) // count]
        return ticker.FixedLocator([*-ticks, 0, *ticks])
    return ticker.MaxNLocator(min(count, 5), steps=[1, 2, 5, 10])


def thinned(points: pl.DataFrame) -> pl.DataFrame:
    """At most POINTS rows, evenly spaced, with the first and the last."""
    return points[np.linspace(0, points.height - 1, min(points.height, POINTS)).round().astype(int)]


def curve(chart: Chart, points: pl.DataFrame, label: str, colour: str, index: int) -> None:
    """`mean` against `x`, in a band from `low` to `high`. `index` picks the marker."""
    x, mean, low, high = points.select(pl.col("x", "mean", "low", "high").cast(pl.Float64)).to_numpy().T
    style = {"color": colour, "marker": look.MARKERS[index % LINES], "markeredgewidth": 0}
    every = (index % 3, len(x) // 6) if len(x) > 16 else None
    sns.lineplot(x=x, y=mean, estimator=None, ax=chart.axes, markevery=every, zorder=3, **style)
    chart.axes.fill_between(x, low, high, color=colour, alpha=0.22, linewidth=0)
    if len(x) == 1:
        chart.axes.vlines(x, low, high, color=colour)
    chart.key(label, **style)


def rows(labels: Iterable[Sequence[str]]) -> Chart:
    """A chart with a row for each label, which may have two parts. Long ones go above their rows."""
    parts = [[words.line(part, 70) for part in label] for label in labels]
    longest = max(len(part) for label in parts for part in label)
    if longest <= 34:
        chart = Chart(max(0.6, len(parts) * (0.07 + 0.1 * len(parts[0]))), 0.12 + 0.052 * longest)
        chart.axes.set_yticks(range(len(parts)), ["\n".join(label) for label in parts], size=6.5)
        chart.axes.set_ylim(len(parts) - 0.5, -0.5)
    else:
        chart = Chart(0.1 + 0.29 * len(parts), 0.12)
        place: dict[str, Any] = {"transform": chart.axes.get_yaxis_transform(), "size": 6.2, "bbox": _BACKING}
        for y, label in enumerate(parts):
            chart.axes.text(0.01, y - 0.33, words.line(": ".join(label), 74), **place)
        chart.axes.set(yticks=[], ylim=(len(parts) - 0.55, -0.8))
    chart.axes.yaxis.grid(False)
    return chart


def estimates(
    chart: Chart, points: pl.DataFrame, shift: float = 0.0, hollow: Any = False, colour: str | None = None
) -> None:
    """On each row, a dot at `mean` and a bar from `low` to `high`, by default in the colour of `learner`."""
    mean, low, high = points.select(pl.col("mean", "low", "high").cast(pl.Float64)).to_numpy().T
    y, colours = np.arange(points.height) + shift, [colour or look.colour(name) for name in points["learner"]]
    faces = np.where(hollow, "white", colours).tolist()
    chart.axes.hlines(y, low, high, colors=colours, linewidth=1.3, zorder=3)
    chart.axes.scatter(mean, y, 16, faces, edgecolors=colours, linewidths=0.9, zorder=4)


def unit(chart: Chart, bound: str) -> None:
    """Makes the x axis the ratio of regret to a bound, with 0 in view and a line at 1."""
    chart.axes.axvline(1, color=look.INK, linewidth=0.9)
    chart.key(bound, color=look.INK, linewidth=0.9)
    chart.axes.update_datalim([(0, 0), (1, 0)], updatey=False)
    scale(chart.axes, "x", [0, 1], f"regret / {bound}")


def strokes(chart: Chart, bounds: pl.Series, label: str, end: float) -> None:
    """On each row, an upright stroke at its bound, or an arrowhead if that is past the axis's `end`."""
    values, y = bounds.cast(pl.Float64).to_numpy(), np.arange(len(bounds))
    for chosen, marker, size, key in (
        (values <= end, "|", 8, label),
        (values > end, CARETRIGHT, 4, "off the scale"),
    ):
        if chosen.any():
            style: dict[str, Any] = {
                "marker": marker,
                "markersize": size,
                "color": look.INK,
                "linestyle": "none",
            }
            chart.axes.plot(
                values[chosen].clip(max=end), y[chosen], scalex=False, clip_on=False, zorder=5, **style
            )
            chart.key(key, **style)
    chart.axes.set_xlim(right=end)
