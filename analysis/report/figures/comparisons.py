"""The figures that compare learners on one problem: paired differences, and the leaderboard."""

import polars as pl
from matplotlib.lines import Line2D

from lagbandit.analysis import formatting
from lagbandit.analysis.report.figures import dot_plots, scales, style
from lagbandit.analysis.report.figures.chart import RenderedFigure
from lagbandit.analysis.report.figures.dot_plots import MAX_ROWS
from lagbandit.analysis.report.view import View


@style.styled()
def paired(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
    """Draws each cell's regret minus the best cell's. If the cells are many, only each learner's best."""
    pairs = view.named(view.results.paired.filter(problem=cells["problem"][0])).sort("difference", "cell")
    best = view.cells.filter(cell=pairs["reference"][0]).row(0, named=True)
    shown = pairs if pairs.height <= MAX_ROWS else pairs.unique("learner", keep="first", maintain_order=True)
    shown = shown.head(MAX_ROWS).with_columns(mean="difference", low="difference_low", high="difference_high")
    chart = dot_plots.chart_with_rows(shown.select("learner_label").rows())
    colours = style.learner_colours(view.cells["learner"])
    dot_plots.estimates(chart, shown, colour=colours)
    reference = f"{best['learner_label']}, with regret {formatting.number(best['regret_mean'])}"
    chart.legend[reference] = chart.axes.axvline(0, color=colours[best["learner"]])
    scales.fit_axis(chart.axes, "x", [0, *shown["mean"]], "regret above the best learner's")
    seeds = formatting.spread(shown["seeds"], "shared seed")
    note = f"Mean of {seeds}, with {view.level} intervals. A bar that reaches the line ties with the best"
    caption = f"{shown.height} of {pairs.height:,} rivals: each learner's best."
    title = f"Behind the best: {view.title(cells)}"
    return chart.render(name, title, note, caption if shown.height < pairs.height else "")


@style.styled()
def leaderboard(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
    """Draws each learner's regret twice: as theory tunes it, and at its best variant."""
    entries = view.results.leaderboard.filter(problem=cells["problem"][0])
    labels = view.cells.select("learner_label", best_cell="cell")
    theorems = view.cells.select("theorem", theory_cell="cell")
    shown = (
        entries.sort("best_regret", "theory_regret", "learner", nulls_last=True)
        .head(MAX_ROWS + 4)
        .join(labels, on="best_cell", how="left", maintain_order="left")
        .join(theorems, on="theory_cell", how="left", maintain_order="left")
    )
    chart = dot_plots.chart_with_rows(shown.select(pl.coalesce("learner_label", "learner")).rows())
    colours = style.learner_colours(view.cells["learner"])
    for tuning, shift, label, face in (
        ("best", -0.14, "best tuning (named)", style.INK),
        ("theory", 0.14, "default tuning", "white"),
    ):
        points = shown.select("learner", mean=f"{tuning}_regret", low=f"{tuning}_low", high=f"{tuning}_high")
        dot_plots.estimates(chart, points, shift, hollow=tuning == "theory", colour=colours)
        chart.legend[label] = Line2D([], [], color=style.INK, marker="o", markerfacecolor=face)
    regrets = [*shown["best_regret"], *shown["theory_regret"]]
    axis_end = scales.fit_axis(chart.axes, "x", regrets, view.measure(cells), shown["theorem"])
    dot_plots.bounds(chart, shown["theorem"], "theorem", axis_end)
    note = f"{view.method(cells)}. The best tuning is chosen on half the seeds and measured on the rest."
    caption = f"The best {shown.height} of {entries.height:,} learners."
    title = f"Leaderboard: {view.title(cells)}"
    return chart.render(name, title, note, caption if shown.height < entries.height else "")
