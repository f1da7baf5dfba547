"""The heat map of how tight a bound is: regret divided by the bound, for each learner on each problem."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import seaborn as sns

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.labels import common
from lagbandit.analysis.report.figures import style
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.view import View

MAX_ROWS, MAX_COLUMNS = 24, 16


@style.styled()
def heat_map(view: View, bound: str) -> RenderedFigure:
    """Draws the largest ratio of regret to `bound`, for each learner on each problem."""
    shown, problems = _chosen_cells(view, bound)
    rows = shown["problem_label"].unique(maintain_order=True).to_list()
    columns = list(view.top_learners(shown, MAX_COLUMNS, MAX_COLUMNS))
    boxes = (
        shown.filter(pl.col("learner_label").is_in(columns))
        .group_by("problem_label", "learner_label", maintain_order=True)
        .agg(pl.col("ratio").max(), pl.col("verdict").min())
    )
    ratios, texts = np.full((len(rows), len(columns)), np.nan), np.full((len(rows), len(columns)), "", object)
    for problem, learner, ratio, verdict in boxes.iter_rows():
        box = rows.index(problem), columns.index(learner)
        ratios[box], texts[box] = ratio, _annotation(ratio, verdict)
    shared, row_labels = common(rows)
    chart = _draw(ratios, texts, row_labels, columns)
    note = (
        f"Each box is {view.measure(shown)} divided by the bound, "
        "at its largest if the box has several cells. "
        "Darker is tighter, and red is above 1. (Brackets) mark a vacuous bound, and ! a violated one. "
        f"Regret is the mean of {formatting.spread(shown['seeds'], 'seed')}."
    )
    if senses := shown[f"{bound}_sense"].drop_nulls().unique(maintain_order=True).head(3).to_list():
        note += f" Where the bound is claimed {' or '.join(senses)}, so is the ratio."
    caption = (
        f"{len(rows)} of {problems:,} problems: any with a violation, then those with the most learners."
    )
    title = f"Tightness: regret / {bound}" + (f", on {shared}" if shared else "")
    stem = bound if bound in GUARANTEES else f"claim_{view.claimed.index(bound) + 1}"
    return chart.render(f"tightness_{stem}", title, note, caption if len(rows) < problems else "")


def _chosen_cells(view: View, bound: str) -> tuple[pl.DataFrame, int]:
    """Returns the cells of the problems that fit in the map, and the number of problems in all.

    In a large sweep, a problem's horizons share a row, and a learner's variants share a column.
    """
    cells = view.played.select(
        *["learner", "learner_label", "problem_label", "worst_outcome", "measure", "seeds", f"{bound}_sense"],
        ratio=f"{bound}_ratio",
        verdict=f"{bound}_verdict",
        without_horizon=view.labels.problem("horizon"),
    ).drop_nulls("ratio")
    if cells["problem_label"].n_unique() > MAX_ROWS:
        cells = cells.with_columns(problem_label="without_horizon")
    if cells["learner_label"].n_unique() > MAX_COLUMNS // min(cells["learner"].n_unique(), 2):
        cells = cells.with_columns(learner_label="learner")
    problems = (
        cells.group_by("problem_label", maintain_order=True)
        .agg(pl.col("ratio").max(), learners=pl.col("learner_label").n_unique())
        .sort(pl.col("ratio") > 1, "learners", "ratio", descending=True, maintain_order=True)
    )
    shown = cells.join(problems.head(MAX_ROWS), on="problem_label", how="semi", maintain_order="left")
    return shown, problems.height


def _annotation(ratio: float, verdict: str) -> str:
    text = f"{ratio:.2f}" if abs(ratio) < 10 else f"{ratio:.0f}"
    return f"({text})" if verdict == "vacuous" else f"{text}!" if verdict.startswith("violated") else text


def _draw(ratios: np.ndarray, texts: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> Chart:
    """Draws the boxes on a chart that is large enough for the labels of its rows and columns."""
    rows, columns = ([style.wrapped(label, 40) for label in labels] for labels in (rows, columns))
    left, foot = (0.052 * max(map(len, "\n".join(labels).split("\n"))) for labels in (rows, columns))
    row_height = 0.05 + 0.12 * max(label.count("\n") + 1 for label in rows)
    column_width = 0.12 + 0.24 * max(label.count("\n") + 1 for label in columns)
    width = max(style.COLUMN, max(left, foot) + 0.25 + column_width * len(columns))
    chart = Chart(row_height * max(len(rows), 2) + foot / 2 - 0.15, width)
    sns.heatmap(
        ratios.clip(0, 2),  # seaborn would leave an infinite ratio blank
        vmin=0,
        vmax=1,
        cmap=sns.color_palette("GnBu", as_cmap=True).with_extremes(over="#A31515"),
        cbar=False,
        linewidths=0.4,
        annot=texts,
        fmt="",
        annot_kws={"size": 7.5, "in_layout": False},
        xticklabels=False,  # seaborn cannot slant labels, and would draw them once more to measure them
        yticklabels=False,
        ax=chart.axes,
    )
    chart.axes.set_yticks(np.arange(len(rows)) + 0.5, rows, size=7.5, linespacing=1.0)
    chart.axes.set_xticks(
        np.arange(len(columns)) + 0.5, columns, size=7.5, rotation=30, ha="right", rotation_mode="anchor"
    )
    chart.axes.grid(False)
    return chart
