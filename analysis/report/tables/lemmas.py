"""The table of lemmas, with the run and the round that break each or come closest."""

import polars as pl

from lagbandit.analysis.report import reruns
from lagbandit.analysis.report.tables import columns
from lagbandit.analysis.report.tables.columns import INSTANCE, LEARNER, SETTLING_COMMAND, VERDICT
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
    several = [Column("verdict_cells", title="all its cases")] if (frame["cells"] > 1).any() else []
    shown = [Column("bound", title="lemma"), VERDICT, Column("formula", "formula"), LEARNER, *several]
    shown += [Column("problem_label", title="worst problem"), INSTANCE, Column("reason"), SETTLING_COMMAND]
    note = (
        "A lemma is tested at the checkpoints, which are the rounds that are recorded, and not between them."
    )
    return ReportTable("lemmas", "Lemmas", frame, shown, note, reruns.MOST)


def _worst_cells(view: View) -> pl.DataFrame:
    """Returns a row for each lemma and learner, the worst first. `verdict_cells` lists the outcomes."""
    return (
        view.named(view.lemmas)
        .group_by("bound", "learner_label", "expect", maintain_order=True)
        .agg(pl.all().first(), cells=pl.len(), verdict_cells=pl.col("outcome").cast(pl.String))
    )
