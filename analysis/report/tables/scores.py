"""The table of learners by problems: mean regret ± its standard error, with bounds and ratios beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from lagbandit import validate
from lagbandit.analysis import formatting
from lagbandit.analysis.report import templating
from lagbandit.analysis.report.selection import RATIO, Columns, Selection, refuse_crowd
from lagbandit.analysis.report.tables import score_layout
from lagbandit.analysis.report.tables.formats import csv, latex, text
from lagbandit.analysis.report.tables.score_layout import COLUMNS, ROWS
from lagbandit.analysis.report.tables.table import ReportTable
from lagbandit.analysis.stats import group_means
from lagbandit.analysis.stats.comparisons import Comparison
from lagbandit.analysis.where import listed
from lagbandit.errors import InputError

TEXT_WIDTH = 5.5  # inches, as at NeurIPS


@dataclass(frozen=True)
class Scores:
    """What `Results.table` returns.

    `frame` has a row for each entry and bound: its `row`, `column`, `mean`, `error`, and whether it is
    `bold`. An entry has no mean if any of its `cells` `failed`.
    """

    frame: pl.DataFrame
    layout: ReportTable  # for the package's own use
    remark: str = ""  # a slide's note, which its Markdown and LaTeX show under the table

    @property
    def note(self) -> str:
        return self.layout.note

    def __repr__(self) -> str:
        return text.plain(replace(self.layout, note=self.note.replace("Bold:", "Stars:")))

    def _repr_html_(self) -> str:
        return templating.render("scores.html", table=self.layout).decode()

    def to_csv(self) -> str:
        return csv.render(self.frame).decode()

    def to_markdown(self) -> str:
        return text.markdown(self.layout, self.remark)

    def to_latex(
        self, width: float | None = None, caption: str | None = None, label: str | None = None
    ) -> str:
        """Returns a `tabular` that fits in `width` inches. It needs booktabs and graphicx.

        With a `caption`, in which $...$ is a formula, it is a floating `table`. The `note` ends the caption.
        """
        inches = validate.number("width", width or TEXT_WIDTH, 2, 50)
        return latex.fitted(self.layout, inches, caption, label) + latex.paragraph(self.remark, inches)

    def files(self, name: str, width: float | None = None) -> Iterator[tuple[str, bytes]]:
        """Yields the path and content of each of the table's files in a report."""
        yield f"tables/{name}.csv", self.to_csv().encode()
        yield f"tables/{name}.md", self.to_markdown().encode()
        yield f"tables/{name}.tex", self.to_latex(width).encode()


def score_table(
    selection: Selection, rows: Columns, columns: Columns, y: str = "regret", ratios: bool = True
) -> Scores:
    """Returns the selected cells as a table. It averages over instances, unless they are rows or columns."""
    selection = selection.having(y)
    if selection.bounds and y not in ("regret", RATIO):
        raise InputError(f"Bounds are shown only beside regret, and not beside {y}.")
    if y == RATIO and not ratios:
        raise InputError("A table of y=ratio with no ratios would show no regret.")
    view = selection.view
    row, column, shared = selection.split(rows, columns)
    refuse_crowd(row, ROWS, "rows")
    refuse_crowd(column, COLUMNS, "columns")
    measure = selection.name_of_y("regret" if y == RATIO else y, selection.cells.drop_nulls("regret_mean"))
    cells = _entries(selection, "instance" in (*listed(rows), *listed(columns))).with_columns(
        row_name=row.replace("", measure), column_name=column.replace("", measure)
    )
    whole = cells.filter(failed=0)
    entries = cells.unique("entry", keep="first", maintain_order=True)
    frame = entries.join(_means(selection, whole, y), "entry", "left", maintain_order="left").select(
        "entry",
        pl.col("row_name").alias("row"),
        pl.col("column_name").alias("column"),
        pl.col("mean", "error"),
        pl.col("bold").fill_null(False),
        pl.col("single_run", "cells", "failed"),
    )

    sample = formatting.spread((whole if whole.height else cells)["seeds"], "seed")
    if entries["averaged"].any():
        sample = f"{formatting.spread(entries.filter('averaged')['cells'], 'instance')} of {sample}"
    sample += view.draw(whole.filter(~pl.col("averaged")))
    subject = f"{measure}{'' if y in ('regret', RATIO) else ' at T'}{' / bound' if y == RATIO else ''}"
    notes = [f"Mean {subject} ± standard error over {sample}" + (f" ({shared})." if shared else ".")]
    if frame["bold"].any():
        notes.append(
            f"Bold: each problem's least, and its ties by paired tests of the runs seen, at {view.level}."
        )
    if frame["single_run"].any():
        notes.append("† A single run on one drawn table, with no error.")
    if selection.bounds:
        found = group_means.of_ratios(view.analysis, whole, selection.bounds)
        frame = _with_bounds(frame, found, selection)
        notes += _notes_on_bounds(selection, found, ratios)
    frame = frame.drop("entry")
    # The bounds stand beside the learners, or beside the only column.
    across = column.n_unique() == 1 or any(name.partition(".")[0] == "learner" for name in listed(columns))
    layout = score_layout.table(frame, selection, "column" if across else "row", y != RATIO, ratios)
    return Scores(frame, replace(layout, note=" ".join(notes), labels=tuple(selection.labels.values())))


def _entries(selection: Selection, by_instance: bool) -> pl.DataFrame:
    """Returns the cells, with the `entry` and the `problem` that each belongs to."""
    problem = ["problem_label", *(["instance"] if by_instance else [])]
    entry = ["learner_label", *problem]
    averaged = pl.col("instance").n_unique().over(problem) > 1
    return selection.cells.select(
        *["cell", "instance", "seeds", "horizon", "drawn_table"],
        row="position",
        entry=pl.col("position").min().over(entry),
        problem=pl.col("position").min().over(problem),
        averaged=averaged,
        single_run=pl.col("single_run") & ~averaged,
        failed=(pl.col("status") == "failed").sum().over(entry).cast(pl.Int64),
        cells=pl.len().over(entry).cast(pl.Int64),
    )


def _means(selection: Selection, cells: pl.DataFrame, y: str) -> pl.DataFrame:
    """Returns each entry's `mean` and `error`. Only regret has a best, which is `bold`."""
    sweep = selection.view.analysis
    if y not in ("regret", RATIO):
        return group_means.of_column(sweep, cells, y).with_columns(bold=False)
    return Comparison.of_groups(cells, sweep.finals, sweep.about.confidence).standings.select(
        entry="row",
        mean="regret_mean",
        error="regret_se",
        bold=pl.col("ties") & (pl.col("rivals") > 0) & (y == "regret"),
    )


def _with_bounds(entries: pl.DataFrame, ratios: pl.DataFrame, selection: Selection) -> pl.DataFrame:
    """Returns a row for each entry and bound."""
    names = {"mean": "ratio", "error": "ratio_error", "low": "ratio_low", "high": "ratio_high"}
    pairs = entries.join(pl.DataFrame({"bound": selection.bounds}), how="cross", maintain_order="left_right")
    return pairs.join(ratios.rename(names), ["entry", "bound"], "left", maintain_order="left")


def _notes_on_bounds(selection: Selection, found: pl.DataFrame, ratios: bool) -> Iterator[str]:
    """Yields a sentence for each way in which the bounds could be misread."""
    if found["value_error"].count():
        yield "A bound with an error is a mean too" + (
            ", and a ratio is of the two means." if ratios else "."
        )
    if found["probability"].count():
        likely = " or ".join(f"{each:g}" for each in found["probability"].drop_nulls().unique().sort())
        quantile = " Its ratio is of that quantile of regret, with confidence limits in brackets."
        yield f"‡ It bounds one run with probability {likely}, and not the mean." + quantile * ratios
    yield from (f"{sentence}." for sentence in selection.caveats_on_bounds(found))
