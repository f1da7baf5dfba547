"""Draws curves: means in their bands, the bounds beside them, and single lines."""

from collections.abc import Mapping
from copy import copy
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.report.figures import style
from lagbandit.analysis.report.figures.chart import Chart
from lagbandit.analysis.report.view import LAI_ROBBINS

MAX_LINES = len(style.MARKERS)  # in one of the report's figures
MAX_POINTS = 120  # on one line

# A bound's dashes, and its marker where it has a single point. Formulas take the others in turn.
_PATTERNS = {"theorem": ((4, 2), "<"), "sharp": ((1, 1.5), ">"), LAI_ROBBINS: ((2, 1), "^")}
_OTHER_PATTERNS = [((1, 0), "*"), ((6, 2, 1, 2), "d"), ((9, 2), "p"), ((4, 1.5, 1, 1.5, 1, 1.5), "h")]
_HOLLOW = {"markerfacecolor": "white", "markeredgecolor": "auto", "markeredgewidth": 0.7, "markersize": 5}


def evenly_spaced() -> pl.Expr:
    """Returns a filter that keeps at most MAX_POINTS evenly spaced rows, with the first and the last."""
    row, step = pl.int_range(pl.len()), pl.max_horizontal((pl.len() - 1) / (MAX_POINTS - 1), 1.0)
    return ((row / step).round() * step).round() == row


def means(chart: Chart, axes: Axes, points: pl.DataFrame, colours: Mapping[str, str]) -> None:
    """Draws each `line`'s `mean` against `x`, in a band from `low` to `high`. `colours` lists the lines."""
    points = points.select("line", pl.col("x", "mean", "low", "high").cast(pl.Float64))
    sns.lineplot(
        points.to_pandas(),
        x="x",
        y="mean",
        estimator=None,
        hue="line",
        hue_order=list(colours),
        palette=dict(colours),
        style="line",
        style_order=list(colours),
        markers=dict(zip(colours, cycle(style.MARKERS))),
        dashes=False,
        markeredgewidth=0,
        zorder=3,
        legend=axes is chart.axes,  # the first panel's legend has every line
        ax=axes,
    )
    chart.take_legend(axes, colours)
    for index, curve in enumerate(axes.lines):
        if np.size(curve.get_xdata()) > 16:  # staggered, so that curves that coincide all show their markers
            curve.set_markevery((0.02 + 0.04 * (index % 5), 0.2))
    bands = points.partition_by("line", as_dict=True, include_key=False)
    for name, colour in colours.items():
        if (name,) in bands:
            x, _, low, high = bands[name,].to_numpy().T
            pale = 0.6 + 0.4 * np.array(to_rgb(colour))  # EPS has no transparency, and the line must show
            axes.fill_between(x, low, high, color=pale, alpha=0.55, linewidth=0)
            if len(x) == 1:
                axes.vlines(x, low, high, color=colour)


def bounds(
    chart: Chart,
    axes: Axes,
    values: pl.DataFrame,
    colours: Mapping[str, str],
    labels: Mapping[str, str],
    marker_suffix: str,
) -> None:
    """Draws each `bound`'s `value` against `x`, for each `line`. `labels` lists the bounds, with their names.

    A guarantee takes its line's colour, and a formula is black. A bound with a single point is a marker, and
    `marker_suffix` is added to its name.
    """
    others = cycle(_OTHER_PATTERNS)
    patterns = {bound: _PATTERNS.get(bound) or next(others) for bound in labels}
    owner = pl.when(pl.col("bound").is_in(GUARANTEES)).then("line").otherwise(pl.lit(""))
    curves = (
        values.sort("x", "line")
        .group_by("bound", "line", maintain_order=True)
        .agg("x", "value")
        .with_columns(owner=owner, single=pl.col("x").list.len() == 1)
        .unique(["bound", "owner", "x", "value"], maintain_order=True)  # lines may share a formula's curve
        .with_row_index("curve")
    )
    for (single,), group in curves.sort("single", maintain_order=True).group_by(
        "single", maintain_order=True
    ):
        suffix = marker_suffix if single else ""
        names = {bound: label + suffix for bound, label in labels.items() if bound in group["bound"]}
        dashes = {name: patterns[bound][0] for bound, name in names.items()}
        markers = {name: patterns[bound][1] for bound, name in names.items()}
        look = (
            {"markers": markers, "dashes": False, "linestyle": "", **_HOLLOW}
            if single
            else {"dashes": dashes}
        )
        palette = {
            name: colour for name, colour in {**colours, "": style.INK}.items() if name in group["owner"]
        }
        sns.lineplot(
            group.with_columns(pl.col("bound").replace(names)).explode("x", "value").to_pandas(),
            x="x",
            y="value",
            estimator=None,
            units="curve",
            hue="owner",
            hue_order=list(palette),
            palette=palette,
            style="bound",
            linewidth=0.9,
            zorder=4,
            ax=axes,
            **look,
        )
        if single and marker_suffix:  # a faint level line makes the marker easy to compare with the curves
            levels, across = group["value"].explode(), axes.get_yaxis_transform()
            shades = [palette[each] for each in group["owner"]]
            axes.hlines(levels, 0, 1, shades, linewidth=0.6, linestyle=":", transform=across, zorder=2)
        chart.take_legend(axes, names.values())
        for bound in (each for each in GUARANTEES if each in names and names[each] not in colours):
            owners = {line: colours[line] for line in colours if line in group.filter(bound=bound)["owner"]}
            _key_for_each_owner(chart, names[bound], owners, len(colours))


def _key_for_each_owner(chart: Chart, label: str, owners: Mapping[str, str], lines: int) -> None:
    """Gives a guarantee's key the colour of the line that it belongs to, or a key for each such line."""
    key = chart.legend[label]
    if lines > 1:
        del chart.legend[label]
    for line, colour in owners.items():
        own = chart.legend[f"{line}: {label}" if lines > 1 else label] = copy(key)
        own.set(color=colour)


def line(chart: Chart, axes: Axes, x: ArrayLike, y: ArrayLike, label: str = "", **look: Any) -> None:
    """Draws one line through the points, in their order. A `label` puts it in the legend."""
    look = {"markeredgecolor": "auto", **look}
    sns.lineplot(x=np.asarray(x), y=np.asarray(y), estimator=None, sort=False, ax=axes, **look)
    if label:
        chart.legend[label] = Line2D([], [], **look)
