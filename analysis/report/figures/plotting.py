"""What figures are made of: scales, curves with bands, and rows of estimates."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.markers import CARETRIGHT

from lagbandit.analysis.report.figures import style
from lagbandit.analysis.report.figures.style import Chart

LINES = len(style.MARKERS)  # in one of the report's figures
ROWS = 16
REACH = 20  # a bound this many times the largest regret would flatten the figure, and is left off its scale
LINEAR_REACH = 4
POINTS = 120  # on one line
ROW_LETTERS = 36  # in one line of a row's label


def tick(value: float, _: object = None) -> str:
    size, sign = abs(value), "−" if value < 0 else ""
    if 1e3 <= size < 1e9 and size % 100 == 0:
        return sign + (f"{size / 1e6:g}M" if size >= 1e6 else f"{size / 1e3:g}k")
    return sign + (f"{size:,.0f}" if 1e3 <= size < 1e9 else re.sub(r"e\+?(-?)0?", r"e\1", f"{size:.5g}"))


def scale(
    axes: Axes,
    which: Literal["x", "y"],
    values: Iterable[float | None],
    label: str,
    bounds: Iterable[float | None] = (),
    log: bool | None = None,
) -> float:
    """Fits an axis to the values and to the bounds within reach of them, and returns its upper end.

    Unless `log` decides, it is logarithmic if they span an order of magnitude. A logarithmic axis is linear
    near zero if they reach it.
    """
    data, marks = (
        np.array([v for v in each if v is not None and math.isfinite(v)]) for each in (values, bounds)
    )
    reach = max(
        (LINEAR_REACH if log is False else REACH) * np.abs(data).max(initial=0), marks.min(initial=math.inf)
    )
    shown = np.append(data, marks[marks <= reach])
    axis, inches = getattr(axes, f"{which}axis"), np.array(axes.bbox.size) / style.DPI
    count = max(3, int(inches[0] / 0.42 if which == "x" else inches[1] / 0.23))
    axis.set_major_locator(_transform(axes, which, shown, log, count))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(tick)
    axis.set_label_text(style.wrapped(label, max(14, 1.1 * style.LETTERS * inches[0 if which == "x" else 1])))
    if (marks > reach).any():
        setattr(axes.dataLim, f"{which}1", 1.2 * shown.max())
    axes.autoscale(axis=which)
    low, high = axis.get_view_interval()
    if sum(low <= place <= high for place in axis.get_majorticklocs()) < 2:
        axis.set_major_locator(ticker.MaxNLocator(3))
    return high


def _transform(axes: Axes, which: str, values: np.ndarray, log: bool | None, count: int) -> ticker.Locator:
    sizes, set_scale = np.abs(values[values != 0]), getattr(axes, f"set_{which}scale")
    even = ticker.MaxNLocator(min(count + 1, 6), steps=[1, 2, 2.5, 5, 10])
    if log is False or not len(sizes):
        return even
    span = sizes.max() / sizes.min()
    if values.min() > 0 and (log or span >= 10):
        set_scale("log")
        steps = next((s for s in [(1, 2, 5), (1, 3)] if len(s) * math.log10(span) < count - 1), (1,))
        return ticker.LogLocator(subs=steps, numticks=count + 1) if span >= 5 else even
    if log or span >= 50:
        sides, top = 2 if values.min() < 0 else 1, math.floor(math.log10(sizes.max()))
        powers = np.arange(max(math.floor(math.log10(sizes.min())), top - 6 // sides), top + 1.0)
        set_scale("symlog", linthresh=10 ** powers[0])
        ticks = 10 ** powers[:: 1 + (len(powers) + (sides - 1) * (len(powers) // 2)) // count]
        return ticker.FixedLocator([*-ticks, 0, *ticks])
    return even


def ticks_at(axes: Axes, values: pl.Series) -> None:
    """On a logarithmic x axis, puts the ticks at the swept values if there is room for them all."""
    places = values.unique().sort().to_numpy()
    if len(places) < 2 or axes.get_xscale() == "linear":
        return
    pixels = axes.transData.transform(np.column_stack([places, np.ones(len(places))]))[:, 0]
    if np.diff(pixels).min() < 0.27 * style.DPI:
        return
    if places[0] > 0 and places[-1] >= 4096 and (np.log2(places) % 1 == 0).all():
        axes.set_xticks(places, [f"$2^{{{math.log2(place):.0f}}}$" for place in places], parse_math=True)
    else:
        axes.set_xticks(places)


def thinned(points: pl.DataFrame) -> pl.DataFrame:
    """At most POINTS rows, evenly spaced, with the first and the last."""
    return points[np.linspace(0, points.height - 1, min(points.height, POINTS)).round().astype(int)]


def curve(
    chart: Chart, points: pl.DataFrame, label: str, colour: str, index: int, axes: Axes | None = None
) -> None:
    """`mean` against `x`, in a band from `low` to `high`. `index` picks the marker."""
    axes = axes or chart.axes
    x, mean, low, high = points.select(pl.col("x", "mean", "low", "high").cast(pl.Float64)).to_numpy().T
    appearance: dict[str, Any] = {
        "color": colour,
        "marker": style.MARKERS[index % LINES],
        "markeredgewidth": 0,
    }
    every = (0.02 + 0.04 * (index % 5), 0.2) if len(x) > 16 else None  # as shares of the panel's diagonal
    axes.plot(x, mean, markevery=every, zorder=3, **appearance)
    pale = 0.6 + 0.4 * np.array(to_rgb(colour))  # EPS has no transparency, and the line must still show
    axes.fill_between(x, low, high, color=pale, alpha=0.55, linewidth=0)
    if len(x) == 1:
        axes.vlines(x, low, high, color=colour)
    chart.key(label, **appearance)


def violins(chart: Chart, axes: Axes, runs: pl.DataFrame, colours: Mapping[str, str]) -> None:
    """The distribution of each `line`'s `mean`, with its quartiles."""
    import seaborn as sns  # takes seconds, so the report draws nothing that needs it

    lines, order = runs["line"].to_numpy(), list(colours)
    look_of = {"palette": dict(colours), "cut": 0, "inner": "quart", "linewidth": 0.5, "saturation": 1}
    sns.violinplot(
        x=lines, y=runs["mean"].to_numpy(), hue=lines, order=order, density_norm="width", ax=axes, **look_of
    )
    axes.set_xticks([])
    for line, colour in colours.items():
        chart.key(line, color=colour, linewidth=6, solid_capstyle="butt")


def rows(labels: Iterable[Sequence[str]]) -> Chart:
    """A chart with a row for each label, which has a line or more for each of its parts."""
    texts = ["\n".join(style.wrapped(part, ROW_LETTERS) for part in label) for label in labels]
    lines = max(text.count("\n") + 1 for text in texts)
    chart = Chart(max(0.6, len(texts) * (0.06 + 0.115 * lines)))
    chart.axes.set_yticks(range(len(texts)), texts, size=7.5, linespacing=1.0)
    chart.axes.set_ylim(len(texts) - 0.5, -0.5)
    chart.axes.yaxis.grid(False)
    return chart


def estimates(
    chart: Chart, points: pl.DataFrame, shift: float = 0.0, hollow: Any = False, colour: str | None = None
) -> None:
    """On each row, a dot at `mean` and a bar from `low` to `high`, by default in the colour of `learner`."""
    mean, low, high = points.select(pl.col("mean", "low", "high").cast(pl.Float64)).to_numpy().T
    y, colours = (
        np.arange(points.height) + shift,
        [colour or style.colour(name) for name in points["learner"]],
    )
    faces = np.where(hollow, "white", colours).tolist()
    chart.axes.hlines(y, low, high, colors=colours, linewidth=1.3, zorder=3)
    chart.axes.scatter(mean, y, 16, faces, edgecolors=colours, linewidths=0.9, zorder=4)


def unit(chart: Chart, bound: str) -> None:
    """Makes the x axis the ratio of regret to a bound, with 0 in view and a line at 1."""
    chart.axes.axvline(1, color=style.INK, linewidth=0.9)
    chart.key(bound, color=style.INK, linewidth=0.9)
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
            appearance: dict[str, Any] = {
                "marker": marker,
                "markersize": size,
                "color": style.INK,
                "linestyle": "none",
            }
            chart.axes.plot(
                values[chosen].clip(max=end), y[chosen], scalex=False, clip_on=False, zorder=5, **appearance
            )
            chart.key(key, **appearance)
    chart.axes.set_xlim(right=end)
