"""The report's curves of regret, over time or against a swept number. `plot` draws them."""

from collections.abc import Sequence

import polars as pl
from matplotlib.lines import Line2D

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.report.figures import line_plots, plot, scales, style
from lagbandit.analysis.report.figures.bound_parts import oracle_curve
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.figures.line_plots import MAX_LINES, MAX_POINTS
from lagbandit.analysis.report.selection import Selection
from lagbandit.analysis.report.view import LAI_ROBBINS, UNCLAIMED, View
from lagbandit.analysis.stats.points import AXIS_NAMES

_READING = "Each solid coloured line is a learner's regret, and lower is better."


@style.styled()
def against(view: View, name: str, cells: pl.DataFrame, axis: str, bounds: Sequence[str]) -> RenderedFigure:
    """Draws regret at T against `axis`, beside `bounds`. The cells come from `along`, for one problem."""
    shown, caption = _top_learners(view, cells)
    if shown.select(pl.col("x").n_unique().over("learner_label").max()).item() > MAX_POINTS:
        caption += f" {MAX_POINTS} evenly chosen values are drawn, and some with a violation if any."
    design = plot.Design(axis, bounds=[*bounds, LAI_ROBBINS])
    if axis == "horizon" and (shown["measure"] == "pseudo").all():
        # A logarithm is then a straight line. The guarantees are far above, and would flatten it.
        drawn = [bound for bound in design.bounds if bound not in (*GUARANTEES, *UNCLAIMED)]
        design = plot.Design(axis, bounds=drawn, yscale="linear")
    drawing = plot.draw(Selection(view, shown, _labels(view)), design)
    if axis == "learner.beta":
        _add_skipping_panel(view, drawing.chart, shown)
    title = f"Regret against {AXIS_NAMES.get(axis, axis)}: {cells['problem_label'][0]}"
    return drawing.chart.render(name, title, drawing.note, f"{_READING} {caption}".strip())


@style.styled()
def over_time(view: View, name: str, cells: pl.DataFrame, bounds: Sequence[str]) -> RenderedFigure:
    """Draws regret over time on one problem, averaged over instances, and marks restarts along the foot."""
    shown, caption = _top_learners(view, cells)
    design = plot.Design(bounds=[*bounds, LAI_ROBBINS], xscale="log")
    chart, _, note, colours = plot.draw(Selection(view, shown, _labels(view)), design)
    first = shown.unique("learner_label", keep="first", maintain_order=True)
    restarts = view.stored.cells["restart_rounds"].gather(first["position"])
    for index, (colour, rounds) in enumerate(zip(colours.values(), restarts.to_list(), strict=True)):
        if rounds:
            heights, foot = [0.03 + 0.01 * index] * len(rounds), chart.axes.get_xaxis_transform()
            chart.axes.plot(
                rounds, heights, "|", markersize=5, color=colour, transform=foot, scalex=False, scaley=False
            )
            chart.legend["restart"] = Line2D([], [], marker="|", markersize=5, linestyle="", color=style.GREY)
    caption = (
        f"{_READING} A hollow mark, on a dotted line, is a bound on the regret in the last round. {caption}"
    )
    return chart.render(name, f"Regret over time: {cells['problem_label'][0]}", note, caption.strip())


def _labels(view: View) -> dict[str, str]:
    """Returns the names of bounds in a legend, which show a formula where that is short."""
    own = {name: f"{name} = {text}" for name, text in view.formulas.items() if len(name + text) <= 40}
    return own | {"rate": "rate = √((KT + D) ln K)"}


def _top_learners(view: View, cells: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """Returns the cells of as many learners as fit in a figure, and a caption if some are left out."""
    labels, total = list(view.top_learners(cells, MAX_LINES)), cells["learner_label"].n_unique()
    caption = f"{len(labels)} of {total:,} learners and variants, any with a violation among them."
    return cells.filter(pl.col("learner_label").is_in(labels)), caption if len(labels) < total else ""


def _add_skipping_panel(view: View, chart: Chart, cells: pl.DataFrame) -> None:
    """Draws S_beta and D_beta of the first instance under the regret, if it has stored them."""
    curve = oracle_curve(view, cells["cell"][cells["instance"].arg_min() or 0])
    if curve.is_empty():
        return
    threshold = pl.col("threshold")
    curve = curve.filter(  # the swept range, and one more point on each side
        (threshold.shift(-1) > cells["x"].min()).fill_null(True),
        (threshold.shift(1) < cells["x"].max()).fill_null(True),
    )
    axes, thin = chart.add_axes_below(0.9), {"linewidth": 0.5, "markersize": 2.8}
    for column, label, colour, marker in (
        ("skipped", "S_β, rounds skipped", style.INK, "."),
        ("kept_delay", "D_β, delay kept", style.GREY, "x"),
    ):
        line_plots.line(
            chart, axes, curve["threshold"], curve[column], label, color=colour, marker=marker, **thin
        )
    scales.fit_axis(axes, "y", [*curve["skipped"], *curve["kept_delay"]], "rounds")
    axes.set_xlabel(AXIS_NAMES["learner.beta"])
