"""The table of lemmas, with the run and the round that break each or come closest."""

import polars as pl

from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report import reruns
from lagbandit.analysis.report.tables import columns
from lagbandit.analysis.report.tables.columns import INSTANCE, LEARNER, SETTLING_COMMAND, VERDICT, computed
from lagbandit.analysis.report.tables.table import Column, ReportTable
from lagbandit.analysis.report.view import View


def verdicts(view: View) -> ReportTable:
    """Returns each lemma at each learner's worst cell."""
    frame = _worst_cells(view)
    commands = [reruns.for_check(view, check) for check in frame.head(reruns.MOST).iter_rows(named=True)]
    frame = frame.select(
        *["bound", "formula", "learner_label", "cells"],
        columns.tallied(pl.col("verdict_cells")),
        *["problem_label", "instance", "seed", "t", "estimate", "value", "reason", "cell"],
        verdict="outcome",
        settling_command=pl.Series(commands + [None] * (frame.height - len(commands)), dtype=pl.String),
    )
    several = [Column("verdict_cells", title="on cells")] if (frame["cells"] > 1).any() else []
    shown = [Column("bound", title="lemma"), VERDICT, Column("formula", "formula"), LEARNER, *several]
    shown += [Column("problem_label", title="worst cell"), INSTANCE, Column("reason"), SETTLING_COMMAND]
    note = "A lemma is tested at the checkpoints, and not between them."
    return ReportTable("lemmas", "Lemmas", frame, shown, note, reruns.MOST)


def verdicts_for_terminal(view: View, rows: int) -> ReportTable:
    shown = [
        computed("lemma", lambda row: shortened(row["bound"], 60)),
        computed("worst cell", lambda row: columns.labels(row["learner_label"], row["problem_label"])),
        computed("verdict", lambda row: columns.verdict_counts(row["verdict_cells"], None)),
    ]
    return ReportTable("lemmas", "Lemmas", _worst_cells(view), shown, limit=rows)


def _worst_cells(view: View) -> pl.DataFrame:
    """Returns a row for each lemma and learner, the worst first. `verdict_cells` lists the outcomes."""
    return (
        view.named(view.lemmas)
        .group_by("bound", "learner_label", "expect", maintain_order=True)
        .agg(pl.all().first(), cells=pl.len(), verdict_cells=pl.col("outcome").cast(pl.String))
    )
