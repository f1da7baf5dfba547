"""The report's curves of regret. `plot` draws them, on the learners that there is room for."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.report.figures import plot, plotting, style
from lagbandit.analysis.report.figures.style import Chart, RenderedFigure
from lagbandit.analysis.report.selection import Selection
from lagbandit.analysis.report.view import LAI_ROBBINS, UNCLAIMED, View
from lagbandit.analysis.stats.points import AXIS_NAMES


@style.styled()
def against(view: View, name: str, cells: pl.DataFrame, axis: str, bounds: Sequence[str]) -> RenderedFigure:
    """Regret at T against `axis`, beside `bounds`. The cells come from `along`, and share their `game`."""
    shown, caption = _foremost(view, cells)
    if shown.select(pl.col("x").n_unique().over("learner_label").max()).item() > plotting.POINTS:
        caption += f" {plotting.POINTS} evenly chosen values are drawn, and some with bad news if any."
    design = plot.Design(axis, bounds=[*bounds, LAI_ROBBINS])
    if axis == "horizon" and (shown["measure"] == "pseudo").all():
        # A logarithm is then a straight line. The guarantees are far above, and would flatten it.
        drawn = [bound for bound in design.bounds if bound not in (*GUARANTEES, *UNCLAIMED)]
        design = plot.Design(axis, bounds=drawn, yscale="linear")
    drawing = plot.draw(Selection(view, shown), design)
    if (
        axis == "learner.beta"
        and view.stored.cells["oracle_curve"].gather(shown["position"]).list.len().fill_null(0).min()
    ):
        _skipping(view, drawing.chart, shown)
    title = f"Regret against {AXIS_NAMES.get(axis, axis)}: {cells['problem_label'][0]}"
    return drawing.chart.picture(name, title, drawing.method, caption.strip())


@style.styled()
def over_time(view: View, name: str, cells: pl.DataFrame, bounds: Sequence[str]) -> RenderedFigure:
    """Regret round by round, on average over the instances of the cells' one `game`."""
    shown, caption = _foremost(view, cells)
    design = plot.Design(bounds=[*bounds, LAI_ROBBINS], xscale="log")
    chart, _, method, colours = plot.draw(Selection(view, shown), design)
    first = shown.unique("learner_label", keep="first", maintain_order=True)
    restarts = view.stored.cells["restart_rounds"].gather(first["position"])
    for level, (colour, rounds) in enumerate(zip(colours.values(), restarts.to_list(), strict=True)):
        if rounds:
            appearance: dict[str, Any] = {"marker": "|", "markersize": 5, "linestyle": "none"}
            at_foot: dict[str, Any] = {
                "transform": chart.axes.get_xaxis_transform(),
                "scalex": False,
                "scaley": False,
            }
            chart.axes.plot(
                rounds, [0.03 + 0.01 * level] * len(rounds), color=colour, **appearance, **at_foot
            )
            chart.key("restart", color=style.GREY, **appearance)
    return chart.picture(name, f"Regret over time: {cells['problem_label'][0]}", method, caption)


def _foremost(view: View, cells: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    players, there = list(view.foremost(cells, plotting.LINES)), cells["learner_label"].n_unique()
    caption = f"{len(players)} of {there:,} learners and variants, any with bad news among them."
    return cells.filter(pl.col("learner_label").is_in(players)), caption if len(players) < there else ""


def _skipping(view: View, chart: Chart, cells: pl.DataFrame) -> None:
    """S_beta and D_beta of the first instance, at the stored thresholds, in a panel under the regret."""
    first, b = cells.sort("instance")["position"][0], pl.col("threshold")
    curve = view.stored.cells["oracle_curve"][first].struct.unnest()
    curve = curve.filter(
        (b.shift(-1) > cells["x"].min()).fill_null(True), (b.shift(1) < cells["x"].max()).fill_null(True)
    )
    axes = chart.below(0.9)
    for column, label, colour, marker in (
        ("skipped", "S_β, rounds skipped", style.INK, "."),
        ("kept_delay", "D_β, delay kept", style.GREY, "x"),
    ):
        appearance: dict[str, Any] = {"color": colour, "marker": marker, "linewidth": 0.5, "markersize": 2.8}
        axes.plot(curve["threshold"], curve[column], **appearance)
        chart.key(label, **appearance)
    plotting.scale(axes, "y", [*curve["skipped"], *curve["kept_delay"]], "rounds")
    axes.set_xlabel(AXIS_NAMES["learner.beta"])
