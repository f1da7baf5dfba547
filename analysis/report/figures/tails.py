"""The figure of heavy tails: how far the regret of single runs spreads around its mean."""

import polars as pl
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lagbandit.analysis.report.figures import dot_plots, scales, style
from lagbandit.analysis.report.figures.chart import RenderedFigure
from lagbandit.analysis.report.view import View

MAX_ROWS = 8


@style.styled()
def quantiles(view: View) -> RenderedFigure:
    """Draws quantiles of realised regret, for the cells whose mean rests on the fewest seeds."""
    chosen = (
        view.played.select("position", "learner_label", "problem_label", "effective_seeds", "seeds")
        .sort(pl.col("effective_seeds") / pl.col("seeds"), maintain_order=True)
        .unique(["learner_label", "problem_label"], keep="first", maintain_order=True)
        .head(MAX_ROWS)
    )
    shown = view.cells[chosen["position"]].with_columns(
        mean="regret_mean", low="regret_low", high="regret_high"
    )
    labels = shown.select("learner_label", "problem_label", "few_seeds").iter_rows()
    chart = dot_plots.chart_with_rows(
        (f"* {name}" if few else name, problem) for name, problem, few in labels
    )
    colour_of = style.learner_colours(view.cells["learner"])
    colours = [colour_of[learner] for learner in shown["learner"]]
    rows, low, high = range(shown.height), shown["realised_q05"], shown["realised_q95"]
    chart.axes.hlines(rows, low, high, colours, linewidth=7, alpha=0.3)
    chart.legend["5% to 95% of runs"] = Patch(color=style.GREY, alpha=0.4, linewidth=0)
    for column, label, marker, size, edge in (
        ("realised_median", "median", "d", 20, 0),
        ("realised_max", "worst run", "x", 12, 0.8),
    ):
        dot_plots.dots(chart, shown[column], rows, colours, marker=marker, s=size, linewidth=edge, zorder=3)
        chart.legend[label] = Line2D([], [], color=style.GREY, marker=marker, linestyle="")
    dot_plots.estimates(chart, shown, colour=style.INK)
    chart.legend["mean regret"] = Line2D([], [], color=style.INK, marker="o")
    bound = shown["theorem"].fill_null(shown["sharp"])
    axis_end = scales.fit_axis(chart.axes, "x", [*low, *shown["realised_max"]], "realised regret", bound)
    dot_plots.bounds(chart, bound, "its own bound", axis_end)
    note = view.method(shown)
    if shown["few_seeds"].any():
        note += ". * marks one that rests on a few seeds."
    caption = f"The {shown.height} of {view.played.height:,} cells with the heaviest tails."
    return chart.render(
        "tails", "Regret of single runs", note, caption if shown.height < view.played.height else ""
    )
