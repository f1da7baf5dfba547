"""Chooses an axis's scale, its range and its ticks."""

import math
import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl
from matplotlib import ticker
from matplotlib.axes import Axes

from lagbandit.analysis.report.figures import style

# A bound over this many times the largest value would flatten the figure, so the axis stops short of it.
BOUND_RATIO, LINEAR_BOUND_RATIO = 20, 4


def tick(value: float, _position: object = None) -> str:
    """Formats a tick, as `2.5k`, `4,096` or `0.003`. Matplotlib's EngFormatter gives `4.096k` and `3m`."""
    size, sign = abs(value), "−" if value < 0 else ""
    if 1e3 <= size < 1e9 and size % 100 == 0:
        return sign + (f"{size / 1e6:g}M" if size >= 1e6 else f"{size / 1e3:g}k")
    return sign + (f"{size:,.0f}" if 1e3 <= size < 1e9 else re.sub(r"e\+?(-?)0?", r"e\1", f"{size:.5g}"))


def fit_axis(
    axes: Axes,
    which: Literal["x", "y"],
    values: Iterable[float | None],
    label: str,
    bounds: Iterable[float | None] = (),
    log: bool | None = None,
) -> float:
    """Fits an axis to the values and to the bounds that are not far above them, and returns its upper end.

    Unless `log` decides, the axis is logarithmic if they span an order of magnitude. A logarithmic axis is
    linear near zero if they reach zero.
    """
    finite_values, finite_bounds = _finite(values), _finite(bounds)
    ratio = LINEAR_BOUND_RATIO if log is False else BOUND_RATIO
    limit = max(ratio * np.abs(finite_values).max(initial=0), finite_bounds.min(initial=math.inf))
    shown = np.append(finite_values, finite_bounds[finite_bounds <= limit])
    width, height = np.array(axes.bbox.size) / style.DPI
    axis, inches, inches_per_tick = (axes.xaxis, width, 0.42) if which == "x" else (axes.yaxis, height, 0.23)
    axis.set_major_locator(_set_scale(axes, which, shown, log, max(3, int(inches / inches_per_tick))))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(tick)
    axis.set_label_text(style.wrapped(label, max(14, 1.1 * style.LETTERS_PER_INCH * inches)))
    if (finite_bounds > limit).any():
        setattr(axes.dataLim, f"{which}1", 1.2 * shown.max())
    axes.autoscale(axis=which)
    low, high = axis.get_view_interval()
    if sum(low <= place <= high for place in axis.get_majorticklocs()) < 2:
        axis.set_major_locator(ticker.MaxNLocator(3))
    return high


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


def _finite(values: Iterable[float | None]) -> np.ndarray:
    return np.array([value for value in values if value is not None and math.isfinite(value)])


def _set_scale(axes: Axes, which: str, values: np.ndarray, log: bool | None, ticks: int) -> ticker.Locator:
    """Sets the scale that suits the values, and returns a locator of about that many ticks for it."""
    sizes, set_scale = np.abs(values[values != 0]), getattr(axes, f"set_{which}scale")
    evenly = ticker.MaxNLocator(min(ticks + 1, 6), steps=[1, 2, 2.5, 5, 10])
    if log is False or not len(sizes):
        return evenly
    span = sizes.max() / sizes.min()
    if values.min() > 0 and (log or span >= 10):
        set_scale("log")
        steps = next((s for s in [(1, 2, 5), (1, 3)] if len(s) * math.log10(span) < ticks - 1), (1,))
        return ticker.LogLocator(subs=steps, numticks=ticks + 1) if span >= 5 else evenly
    if log or span >= 50:
        sides, top = 2 if values.min() < 0 else 1, math.floor(math.log10(sizes.max()))
        powers = np.arange(max(math.floor(math.log10(sizes.min())), top - 6 // sides), top + 1.0)
        set_scale("symlog", linthresh=10 ** powers[0])
        places = 10 ** powers[:: 1 + (len(powers) + (sides - 1) * (len(powers) // 2)) // ticks]
        return ticker.FixedLocator([*-places, 0, *places])
    return evenly
