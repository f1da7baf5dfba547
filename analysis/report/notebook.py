"""The HTML that a notebook shows for a sweep's results."""

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.report import templating
from lagbandit.analysis.report.tables.columns import LEARNER, computed, numbers, texts
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row
from lagbandit.analysis.results import FRAMES, Results
from lagbandit.analysis.stats import outcomes
from lagbandit.analysis.sweep_analysis import Analysis

SHOWN = 24  # cells


def html(results: Results) -> str:
    """Returns a headline, the ledger if there is one, and the cells with their regret and verdicts."""
    cells, ledger = results.analysis.cells, results.ledger
    judged = results.verdicts.filter(kind="bound").drop_nulls("value")
    claims = ReportTable("ledger", "", ledger, texts("claim", "verdict"), limit=ledger.height)
    return templating.render(
        "notebook.html",
        headline=_headline(cells, judged),
        tables=[table for table in (claims, _cells(results.analysis, judged)) if table.rows],
        left_out=max(cells.height - SHOWN, 0),
        frames=FRAMES,
    ).decode()


def _cells(analysis: Analysis, judged: pl.DataFrame) -> ReportTable:
    """Returns the table of cells. If there are too many to show, failures and violations come first."""
    cells = analysis.cells
    if cells.height > SHOWN:
        violated = pl.col("cell").is_in(judged.filter(outcome="violated")["cell"].implode())
        cells = cells.sort(pl.col("status") != "failed", ~violated, maintain_order=True).head(SHOWN)
    verdicts = {
        (row["cell"], row["bound"]): f"{row['outcome']} ({formatting.number(row['value'])})"
        for row in judged.join(cells, on="cell", how="semi").iter_rows(named=True)
    }

    def problem(row: Row) -> str:
        return row["problem_label"] + (f", instance {row['instance']}" if row["instance"] else "")

    def regret(row: Row) -> str:
        return row["error"] or formatting.estimate(row["regret_mean"], row["regret_low"], row["regret_high"])

    def verdict_on(bound: str) -> Column:
        return computed(bound, lambda row: verdicts.get((row["cell"], bound), ""))

    shown = [LEARNER, computed("problem", problem), *numbers("seeds")]
    shown += [computed(f"regret [{formatting.percent(analysis.about.confidence)} interval]", regret)]
    return ReportTable(
        "cells", "", cells, [*shown, *map(verdict_on, judged["bound"].unique(maintain_order=True))]
    )


def _headline(cells: pl.DataFrame, judged: pl.DataFrame) -> str:
    states = dict(cells["status"].value_counts().iter_rows())
    lacking = "".join(f", {states[state]:,} {state}" for state in ("failed", "unfinished") if state in states)
    tally = ", ".join(f"{name} on {count:,}" for name, count in outcomes.counted(judged["outcome"]).items())
    return f"{formatting.counted(cells.height, 'cell')}{lacking}." + (f" Bounds: {tally}." if tally else "")
