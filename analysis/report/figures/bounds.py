"""The bounds themselves: how tight they are, what they are made of, and where the oracle's is least."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib import colormaps

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.labels import common
from lagbandit.analysis.report.figures import plotting, style
from lagbandit.analysis.report.figures.style import Chart, RenderedFigure
from lagbandit.analysis.report.view import View

HEAT_ROWS, HEAT_COLUMNS = 24, 16
_TERMS = {
    "skipped": ("skipped rounds", "#FFAABB"),
    "penalty": ("penalty, ln K / η", "#77AADD"),
    "variance": ("variance", "#EEDD88"),
    "delay": ("delay", "#44BB99"),
    "other": ("other", "#DDDDDD"),
}  # Paul Tol's light scheme


@style.styled()
def heat_map(view: View, bound: str) -> RenderedFigure:
    """The largest ratio of regret to `bound`, for each learner on each problem."""
    cells = view.played.with_columns(ratio=f"{bound}_ratio", verdict=f"{bound}_verdict").drop_nulls("ratio")
    if cells["problem_label"].n_unique() > HEAT_ROWS:
        cells = cells.with_columns(problem_label=view.labels.problem("horizon"))
    if cells["learner_label"].n_unique() > HEAT_COLUMNS // min(cells["learner"].n_unique(), 2):
        cells = cells.with_columns(learner_label="learner")
    games = cells.group_by("problem_label", maintain_order=True).agg(
        pl.col("ratio").max(), rivals=pl.col("learner_label").n_unique()
    )
    chosen = games.sort(pl.col("ratio") > 1, "rivals", "ratio", descending=True, maintain_order=True).head(
        HEAT_ROWS
    )
    shown = cells.join(chosen, on="problem_label", how="semi", maintain_order="left")
    rows = shown["problem_label"].unique(maintain_order=True).to_list()
    columns = list(view.foremost(shown, HEAT_COLUMNS, HEAT_COLUMNS))
    boxes = (
        shown.filter(pl.col("learner_label").is_in(columns))
        .group_by("problem_label", "learner_label", maintain_order=True)
        .agg(pl.col("ratio").max(), pl.col("verdict").min())
    )
    shared, rows_named = common(rows)
    labels, headings = ([style.wrapped(name, 40) for name in names] for names in (rows_named, columns))
    left, foot = (
        0.052 * max(len(line) for name in names for line in name.split("\n")) for names in (labels, headings)
    )
    row_height = 0.05 + 0.12 * max(name.count("\n") + 1 for name in labels)
    column_width = 0.12 + 0.24 * max(name.count("\n") + 1 for name in headings)
    width = max(style.COLUMN, max(left, foot) + 0.25 + column_width * len(columns))
    chart = Chart(row_height * max(len(rows), 2) + foot / 2 - 0.15, width)
    ratios = np.full((len(rows), len(columns)), np.nan)
    for game, player, ratio, verdict in boxes.iter_rows():
        y, x = rows.index(game), columns.index(player)
        ratios[y, x], text = ratio, f"{ratio:.2f}" if abs(ratio) < 10 else f"{ratio:.0f}"
        text = f"({text})" if verdict == "vacuous" else f"{text}!" if verdict.startswith("violated") else text
        ink = "white" if ratio > 0.7 else style.INK
        chart.axes.text(
            x + 0.5, y + 0.5, text, color=ink, size=7.5, ha="center", va="center", in_layout=False
        )
    colours = colormaps["GnBu"].with_extremes(over="#A31515")
    chart.axes.pcolormesh(ratios, cmap=colours, vmin=0, vmax=1, edgecolors="white", linewidth=0.4)
    chart.axes.set_yticks(np.arange(len(rows)) + 0.5, labels, size=7.5, linespacing=1.0)
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    chart.axes.set_xticks(np.arange(len(columns)) + 0.5, headings, size=7.5, **slanted)
    chart.axes.set(ylim=(len(rows), 0), frame_on=False)
    chart.axes.grid(False)
    method = (
        f"Each box has its cells' largest {view.measure(shown)}, over "
        f"{formatting.spread(shown['seeds'], 'seed')}. Darker is tighter, and red is above 1. "
        f"(Brackets) mark a vacuous bound, and ! one violated at {view.level} confidence."
    )
    if senses := shown[f"{bound}_sense"].drop_nulls().unique(maintain_order=True).head(3).to_list():
        method += f" Where the bound is claimed {' or '.join(senses)}, so is the ratio."
    caption = f"{len(rows)} of {games.height:,} problems: violations, the most shared, then the tightest."
    title = f"Tightness: regret / {bound}" + (f", on {shared}" if shared else "")
    stem = bound if bound in GUARANTEES else f"claim_{view.claimed.index(bound) + 1}"
    return chart.picture(f"tightness_{stem}", title, method, caption if len(rows) < games.height else "")


@style.styled()
def terms(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
    """Each guarantee on one problem as a bar of its terms, with the regret on the same scale."""
    players = list(view.foremost(cells, plotting.ROWS // 2))
    caption = (
        f"{len(players)} of {cells.height:,} learners and variants." if len(players) < cells.height else ""
    )
    cells = cells.filter(pl.col("learner_label").is_in(players)).with_row_index("order")
    bars = pl.concat(
        cells.join(view.stored.cells.select("cell", terms=f"{bound}_terms"), on="cell")
        .filter(pl.col(bound) > 0)
        .select(
            "order",
            "learner_label",
            "learner",
            "seeds",
            pl.lit(bound).alias("bound"),
            pl.col(bound).alias("value"),
            *(pl.col("terms").struct.field(term).fill_null(0) / pl.col(bound) for term in _TERMS),
            **{end: pl.col(f"regret_{end}") / pl.col(bound) for end in ("mean", "low", "high")},
        )
        for bound in GUARANTEES
    ).sort("order", maintain_order=True)
    named = bars.select("learner_label", "bound", "value").iter_rows()
    chart = plotting.rows((player, f"{bound} = {formatting.number(value)}") for player, bound, value in named)
    start, chart.axes.use_sticky_edges = np.zeros(bars.height), False
    for term, (label, colour) in _TERMS.items():
        if (shares := bars[term].to_numpy()).any():
            chart.axes.barh(range(bars.height), shares, 0.5, start, color=colour, linewidth=0.5)
            chart.key(label, color=colour, linewidth=6, solid_capstyle="butt")
            start = start + shares
    plotting.estimates(chart, bars, colour=style.INK)
    chart.key("regret", color=style.INK, marker="o")
    plotting.scale(chart.axes, "x", [0, 1], "share of the bound")
    method = view.method(bars)
    return chart.picture(name, f"Terms of each bound: {view.title(cells)}", method, caption)


@style.styled()
def oracle(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
    """The oracle objective against its threshold b on one problem, and the regrets that it is to bound."""
    cell = cells.row(0, named=True)
    curve = view.stored.cells.filter(cell=cell["cell"])["oracle_curve"][0].struct.unnest()
    chart, constant = Chart(), cell["arms"] * np.log(cell["arms"])
    b, objective = curve["threshold"], curve["objective"] + constant
    colours = style.shades(view.foremost(cells, plotting.LINES // 2))
    shown = cells.filter(pl.col("learner_label").is_in(list(colours)))
    for index, own in enumerate(shown.iter_slices(1)):
        ends = own.select(
            x=pl.lit([b.min(), b.max()]), mean="regret_mean", low="regret_low", high="regret_high"
        )
        plotting.curve(
            chart, ends.explode("x"), own["learner_label"][0], colours[own["learner_label"][0]], index
        )
    chart.axes.plot(b, objective, color=style.INK)
    chart.key("oracle objective", color=style.INK)
    best: dict[str, Any] = {
        "color": style.INK,
        "marker": "o",
        "markerfacecolor": "white",
        "markersize": 5,
        "linestyle": "none",
    }
    chart.axes.plot(cell["oracle_threshold"], cell["oracle_rate"], zorder=5, **best)
    chart.key(f"least, at b = {formatting.number(cell['oracle_threshold'])}", **best)
    plotting.scale(chart.axes, "x", b, "threshold b")
    plotting.scale(chart.axes, "y", [*objective, *shown["regret_mean"]], view.measure(shown))
    method = view.method(shown)
    caption = "S_b + b ln K + (KT + D_b)/b + K ln K is least at oracle_rate. Level lines are regrets."
    return chart.picture(name, f"The oracle bound: {view.title(cells)}", method, caption)
