"""What figures are made of: scales, curves with bands, and rows of estimates."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl
import seaborn as sns
from matplotlib import ticker
from matplotlib.axes import Axes

from lagbandit.analysis.report import look, words
from lagbandit.analysis.report.look import Chart

LINES = len(look.MARKERS)  # in one figure
ROWS = 16
POINTS = 120  # on one line

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def tick(value: float, _: object = None) -> str:
    size, sign = abs(value), "−" * bool(value < 0)
    for base, least in ((10, 4), (2, 12)):
        power = round(math.log(size, base)) if size else 0
        if abs(power) >= least and math.isclose(size, float(base) ** power):
            return f"{sign}{base}{str(power).translate(_SUPERSCRIPTS)}"
    if size >= 1e4:
        return sign + (
            f"{size:.3g}" if size >= 1e9 else f"{size / 1e6:g}M" if size >= 1e6 else f"{size / 1e3:g}k"
        )
    return f"{sign}{size:.4g}"


def scale(axes: Axes, which: Literal["x", "y"], values: Iterable[float | None], label: str) -> None:
    """Logarithmic if the values span an order of magnitude, and then linear near zero if they reach it."""
    finite = np.array([v for v in values if v is not None and math.isfinite(v)], float)
    sizes = np.abs(finite[finite != 0])
    axis = getattr(axes, f"{which}axis")
    set_scale = getattr(axes, f"set_{which}scale")
    if len(sizes) == 0 or sizes.max() < (10 if finite.min() > 0 else 50) * sizes.min():
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    elif finite.min() > 0:
        set_scale("log")
        subs = (1, 3) if sizes.max() < 300 * sizes.min() else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=subs, numticks=9))
    else:
        linear = 10 ** math.floor(
            math.log10(max(sizes.min(), sizes.max() / (1e3 if finite.min() < 0 else 1e6)))
        )
        set_scale("symlog", linthresh=linear)
        axis.get_major_locator().set_params(numticks=9)
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(tick)
    axis.set_label_text(words.line(label, 60))


def thinned(points: pl.DataFrame) -> pl.DataFrame:
    """At most POINTS rows, evenly spaced, with the first and the last."""
    return points[np.unique(np.linspace(0, points.height - 1, POINTS).round().astype(int))]


def curve(chart: Chart, points: pl.DataFrame, label: str, learner: str, index: int) -> None:
    """`mean` against `x`, in a band from `low` to `high`. `index` picks the marker."""
    x, mean, low, high = points.select(pl.col("x", "mean", "low", "high").cast(pl.Float64)).to_numpy().T
    style = {"color": look.colour(learner), "marker": look.MARKERS[index % LINES], "markeredgewidth": 0}
    every = (index % 3, len(x) // 6) if len(x) > 16 else None
    sns.lineplot(x=x, y=mean, estimator=None, ax=chart.axes, markevery=every, zorder=3, **style)
    chart.axes.fill_between(x, low, high, color=look.colour(learner), alpha=0.22, linewidth=0)
    if len(x) == 1:
        chart.axes.vlines(x, low, high, color=look.colour(learner))
    chart.key(label, **style)


def rows(labels: Sequence[str], pitch: float = 0.17) -> Chart:
    """A chart with a row for each label, the first at the top. A label may have two lines."""
    lines = [[words.line(part, 36) for part in label.split("\n")[:2]] for label in labels]
    longest = max(len(part) for label in lines for part in label)
    pitch += 0.1 * (max(map(len, lines)) - 1)
    chart = Chart(max(0.6, pitch * len(labels)), 0.12 + 0.052 * longest)
    chart.axes.set_yticks(range(len(labels)), ["\n".join(label) for label in lines], size=6.5)
    chart.axes.set_ylim(len(labels) - 0.5, -0.5)
    chart.axes.yaxis.grid(False)
    return chart


def estimates(
    chart: Chart, points: pl.DataFrame, shift: float = 0.0, hollow: Any = False, **style: Any
) -> None:
    """On each row, a dot at `mean` and a bar from `low` to `high`, in the colour of `learner`."""
    mean, low, high = points.select(pl.col("mean", "low", "high").cast(pl.Float64)).to_numpy().T
    y = np.arange(points.height) + shift
    colours = np.array(
        [style.pop("color")] * len(y) if "color" in style else [*map(look.colour, points["learner"])]
    )
    faces = np.where(hollow, "white", colours)
    chart.axes.hlines(y, low, high, colors=list(colours), linewidth=1.3, zorder=3)
    chart.axes.scatter(mean, y, 16, list(faces), edgecolors=list(colours), linewidths=0.9, zorder=4, **style)


def strokes(chart: Chart, values: Sequence[float | None], label: str) -> None:
    """On each row, an upright stroke at a bound."""
    if any(value is not None for value in values):
        style: dict[str, Any] = {"marker": "|", "markersize": 9, "color": look.INK, "linestyle": "none"}
        chart.axes.plot(np.array(values, float), range(len(values)), zorder=5, **style)
        chart.key(label, **style)
