"""Cells side by side: paired differences, the leaderboard, and the spread of single runs."""

import numpy as np
import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.report.figures import plotting, style
from lagbandit.analysis.report.figures.style import RenderedFigure
from lagbandit.analysis.report.view import View

TAIL_ROWS = 8


@style.styled()
def paired(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
    """Each cell of one problem less the best of them. If they are too many, each learner's best."""
    pairs = view.named(view.results.paired.filter(problem=cells["problem"][0])).sort("difference", "cell")
    best = view.cells.filter(cell=pairs["reference"][0]).row(0, named=True)
    shown = (
        pairs if pairs.height <= plotting.ROWS else pairs.unique("learner", keep="first", maintain_order=True)
    )
    shown = shown.head(plotting.ROWS).with_columns(
        mean="difference", low="difference_low", high="difference_high"
    )
    chart = plotting.rows(shown.select("learner_label").rows())
    plotting.estimates(chart, shown)
    chart.axes.axvline(0, color=style.colour(best["learner"]))
    chart.key(
        f"{best['learner_label']}, with regret {formatting.number(best['regret_mean'])}",
        color=style.colour(best["learner"]),
    )
    plotting.scale(chart.axes, "x", [0, *shown["mean"]], f"excess {view.measure(cells)}")
    method = (
        f"Mean of {formatting.spread(shown['seeds'], 'shared seed')}, with {view.level} limits for all pairs"
    )
    caption = (
        f"{shown.height} of {pairs.height:,} rivals: each learner's best."
        if shown.height < pairs.height
        else ""
    )
    return chart.picture(name, f"Paired differences: {view.title(cells)}", method, caption)


@style.styled()
def standings(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
    """Each learner on one problem, as theory tunes it and at its best variant."""
    entries = view.results.leaderboard.filter(problem=cells["problem"][0])
    shown = (
        entries.sort("best_regret", "theory_regret", "learner", nulls_last=True)
        .head(plotting.ROWS + 4)
        .join(
            view.cells.select("learner_label", best_cell="cell"),
            on="best_cell",
            how="left",
            maintain_order="left",
        )
        .join(
            view.cells.select("theorem", theory_cell="cell"),
            on="theory_cell",
            how="left",
            maintain_order="left",
        )
    )
    chart = plotting.rows(shown.select(pl.coalesce("learner_label", "learner")).rows())
    for tuning, shift, label in (
        ("best", -0.14, "best variant (named)"),
        ("theory", 0.14, "tuned by theory"),
    ):
        points = shown.select("learner", mean=f"{tuning}_regret", low=f"{tuning}_low", high=f"{tuning}_high")
        plotting.estimates(chart, points, shift, hollow=tuning == "theory")
        chart.key(
            label, color=style.INK, marker="o", markerfacecolor="white" if tuning == "theory" else style.INK
        )
    end = plotting.scale(
        chart.axes,
        "x",
        [*shown["best_regret"], *shown["theory_regret"]],
        view.measure(cells),
        shown["theorem"],
    )
    plotting.strokes(chart, shown["theorem"], "theorem", end)
    method = f"{view.method(cells)}. The best variant is chosen on half the seeds and measured on the rest."
    caption = (
        f"The best {shown.height} of {entries.height:,} learners." if shown.height < entries.height else ""
    )
    return chart.picture(name, f"Leaderboard: {view.title(cells)}", method, caption)


@style.styled()
def tails(view: View) -> RenderedFigure:
    """Quantiles of realised regret, for the cells whose mean rests on the fewest seeds."""
    shown = (
        view.played.sort(pl.col("effective_seeds") / pl.col("seeds"), maintain_order=True)
        .unique(["learner_label", "problem_label"], keep="first", maintain_order=True)
        .head(TAIL_ROWS)
    )
    named = shown.select("learner_label", "problem_label", "few_seeds").iter_rows()
    chart = plotting.rows((f"* {player}" if few else player, game) for player, game, few in named)
    y, colours = np.arange(shown.height), [*map(style.colour, shown["learner"])]
    chart.axes.hlines(y, shown["realised_q05"], shown["realised_q95"], colours, linewidth=7, alpha=0.3)
    chart.key("5% to 95% of runs", color=style.GREY, linewidth=6, alpha=0.4, solid_capstyle="butt")
    for column, marker, label in (("realised_median", "d", "median"), ("realised_max", "x", "worst run")):
        chart.axes.scatter(shown[column], y, 12, colours, marker=marker, linewidths=0.8, zorder=3)
        chart.key(label, color=style.GREY, marker=marker, linestyle="none")
    plotting.estimates(
        chart, shown.with_columns(mean="regret_mean", low="regret_low", high="regret_high"), colour=style.INK
    )
    chart.key("mean regret", color=style.INK, marker="o")
    bound = shown["theorem"].fill_null(shown["sharp"])
    end = plotting.scale(
        chart.axes, "x", [*shown["realised_q05"], *shown["realised_max"]], "realised regret", bound
    )
    plotting.strokes(chart, bound, "theorem, or else sharp", end)
    method = view.method(shown)
    if shown["few_seeds"].any():
        method += ". * marks one that rests on a few seeds."
    caption = f"The {shown.height} of {view.played.height:,} cells with the heaviest tails."
    return chart.picture(
        "tails", "Regret of single runs", method, caption if shown.height < view.played.height else ""
    )
