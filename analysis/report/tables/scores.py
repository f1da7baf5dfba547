"""The table of learners by problems: mean regret ± its standard error, with the best and its ties in bold."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from lagbandit import validate
from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report import templating
from lagbandit.analysis.report.selection import Columns, Selection, refuse_crowd
from lagbandit.analysis.report.tables.columns import computed
from lagbandit.analysis.report.tables.formats import csv, latex, text
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row, StyledText
from lagbandit.analysis.stats.comparisons import Comparison
from lagbandit.analysis.where import listed

ROWS, COLUMNS = 200, 100  # at most
TEXT_WIDTH = 5.5  # inches, as at NeurIPS


@dataclass(frozen=True)
class Scores:
    """What `Results.table` returns.

    `frame` has a row for each entry: its `row`, `column`, `mean`, `error`, and whether it is `bold`. An entry
    has no mean if any of its `cells` `failed`.
    """

    frame: pl.DataFrame
    note: str
    _labels: tuple[str, ...] = ()  # the user's own, in which $...$ is a formula

    def __repr__(self) -> str:
        return text.plain(replace(self._table, note=self.note.replace("Bold:", "Stars:")))

    def _repr_html_(self) -> str:
        return templating.render("scores.html", table=self._table).decode()

    def to_csv(self) -> str:
        return csv.render(self.frame).decode()

    def to_markdown(self) -> str:
        return text.markdown(self._table)

    def to_latex(
        self, width: float | None = None, caption: str | None = None, label: str | None = None
    ) -> str:
        """Returns a `tabular` that fits in `width` inches. It needs booktabs and graphicx.

        With a `caption`, in which $...$ is a formula, it is a floating `table`. The `note` ends the caption.
        """
        inches = validate.number("width", width or TEXT_WIDTH, 2, 50)
        return latex.fitted(self._table, inches, self._labels, caption, label)

    @cached_property
    def _table(self) -> ReportTable:
        """The entries, laid out in their rows and columns."""
        entries = {
            (each["row"], each["column"]): [_written(each)] for each in self.frame.iter_rows(named=True)
        }

        def column(name: str) -> Column:
            return computed(shortened(name), lambda row: entries.get((row["row"], name), ""), "number")

        rows, columns = (self.frame[side].unique(maintain_order=True) for side in ("row", "column"))
        names = computed("", lambda row: shortened(row["row"]), "row_heading")
        return ReportTable("scores", "", rows.to_frame(), [names, *map(column, columns)], self.note, ROWS)


def _written(entry: Row) -> StyledText:
    if entry["failed"]:
        return StyledText(
            f"failed on {entry['failed']:,} of {entry['cells']:,}" if entry["cells"] > 1 else "failed"
        )
    score = formatting.with_error(entry["mean"], entry["error"]) + ("†" if entry["single_run"] else "")
    return StyledText(score, "bold" if entry["bold"] else "")


def score_table(selection: Selection, rows: Columns, columns: Columns) -> Scores:
    """Returns the selected cells as a table. It averages over instances, unless they are rows or columns."""
    view = selection.view
    row, column, shared = selection.split(rows, columns)
    refuse_crowd(row, ROWS, "rows")
    refuse_crowd(column, COLUMNS, "columns")
    measure = selection.label(
        "regret", view.measure(selection.cells.select("measure", "regret_mean").drop_nulls())
    )
    problem = ["problem_label", *(["instance"] if "instance" in (*listed(rows), *listed(columns)) else [])]
    entry = ["learner_label", *problem]
    averaged = pl.col("instance").n_unique().over(problem) > 1
    cells = selection.cells.select(
        *["instance", "seeds", "horizon", "drawn_table"],
        row="position",
        entry=pl.col("position").min().over(entry),
        problem=pl.col("position").min().over(problem),
        averaged=averaged,
        single_run=pl.col("single_run") & ~averaged,
        failed=(pl.col("status") == "failed").sum().over(entry).cast(pl.Int64),
        cells=pl.len().over(entry).cast(pl.Int64),
        row_name=row.replace("", measure),
        column_name=column.replace("", measure),
    )
    whole = cells.filter(failed=0)
    scores = Comparison.of_groups(whole, view.analysis.finals, view.about.confidence).standings.select(
        entry="row", mean="regret_mean", error="regret_se", bold=pl.col("ties") & (pl.col("rivals") > 0)
    )
    entries = cells.unique("entry", keep="first", maintain_order=True)
    frame = entries.join(scores, "entry", "left", maintain_order="left").select(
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
    note = f"Mean {measure} ± standard error over {sample}" + (f" ({shared})." if shared else ".")
    if frame["bold"].any():
        note += (
            f" Bold: each problem's least, and its ties by paired tests of the runs seen, at {view.level}."
        )
    if frame["single_run"].any():
        note += " † A single run on one drawn table, with no error."
    return Scores(frame, note, tuple(selection.labels.values()))
