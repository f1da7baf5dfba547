"""Chooses an axis's scale, its range and its ticks."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl
from matplotlib import ticker
from matplotlib.axes import Axes

from lagbandit.analysis.report.figures import style

# A bound over this many times the largest value would flatten the figure, so the axis stops short of it.
BOUND_RATIO, LINEAR_BOUND_RATIO = 20, 4


_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def tick(value: float, largest: float = 0) -> str:
    """Formats a tick as `4,096` or `0.003`. On an axis whose `largest` tick is long, it writes `2×10⁵`.

    It never writes k for a thousand, which could be taken for the number of arms.
    """
    size, sign = abs(value), "−" if value < 0 else ""
    digits, _, power = f"{size:.4e}".partition("e")
    factor = f"{float(digits):g}"
    if 0 < size < 1e-4 or (size >= 1000 and max(size, largest) > 1e5 and len(factor) <= 3):
        times = "" if factor == "1" else f"{factor}×"
        return f"{sign}{times}10{str(int(power)).translate(_RAISED)}"
    return sign + (f"{size:,.0f}" if size >= 1000 else f"{size:.5g}")


class Ticks(ticker.Formatter):
    """Writes all the ticks of an axis in the same way."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return tick(x, max(map(abs, self.axis.get_view_interval())) / 1.3 if self.axis else 0)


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
    axis, inches, inches_per_tick = (axes.xaxis, width, 0.5) if which == "x" else (axes.yaxis, height, 0.23)
    axis.set_major_locator(_set_scale(axes, which, shown, log, max(3, int(inches / inches_per_tick))))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(Ticks())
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
