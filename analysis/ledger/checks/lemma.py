"""The check `lemma`: that a named lemma is true on the entry's cells."""

from typing import TYPE_CHECKING

import polars as pl

from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.finding import Finding, tally
from lagbandit.analysis.stats.outcomes import worst

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis


def find(sweep: "Analysis", check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Returns the worst of the lemma's verdicts on these cells. The first of its `rows` is the worst cell."""
    rows = sweep.verdicts.filter(bound=check.of, kind="lemma").join(
        cells.select("cell", "learner_label", "problem_label"), on="cell", maintain_order="left"
    )
    if rows.is_empty():
        return Finding("not run", f"No cell has a lemma called {check.of}.")
    rows = rows.with_columns(outcome=pl.col("verdict").cast(pl.String).str.replace("_", " "))
    overall, counts = (
        worst(rows["outcome"].unique()),
        f"{rows['formula'][0]}: {tally(rows['outcome'], 'cell')}",
    )
    rows = rows.sort(pl.col("outcome") != overall, -pl.col("ratio"), nulls_last=True, maintain_order=True)
    top = rows.row(0, named=True)
    text = f"{counts}. The worst cell is {top['learner_label']} on {top['problem_label']}. {top['reason']}"
    return Finding(overall, text, counts, rows)
