"""The check `inequality`: that a column of the summary is at most a formula on every cell."""

from typing import TYPE_CHECKING

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.variables import fact_of
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.finding import Finding, decided, tally
from lagbandit.analysis.stats.outcomes import worst
from lagbandit.analysis.stats.varying_facts import any_may_vary
from lagbandit.store.schema import FACTS

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis

MAXIMA = ("max_growth", "realised_max")  # columns of the summary that are the largest of the runs

_mean, _target = pl.col("mean"), pl.col("target")


def find(sweep: "Analysis", check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Judges the inequality on each cell.

    A fact of the game is exact, so it can hold or be violated. The largest of the runs can only be violated,
    and a mean can do neither.
    """
    named = {fact_of(check.of, cells.columns) or check.of, *parser.facts_named(check.at_most, cells.columns)}
    rows = cells.with_columns(
        mean=pl.col(check.of).cast(pl.Float64, strict=False) if check.of in cells else None,
        target=parser.expression(check.at_most),
    ).drop_nulls(["mean", "target"])
    if rows.is_empty():
        return Finding("not run", f"No cell has both {check.of} and {check.at_most}.")
    within = _mean <= _target + 1e-9 * _target.abs()
    steady = ~pl.col("cell").is_in(sweep.summary["cell"].filter(any_may_vary(named, sweep.stored)).implode())
    is_fact = check.of in FACTS or check.of in ("arms", "horizon") or "." in check.of
    exact = steady & (is_fact | (pl.col("exact") & (not check.of.startswith("realised"))))
    refutes = exact | (steady & (check.of in MAXIMA))
    rows = rows.with_columns(decided(~within & refutes, within & exact, within))
    value, limit = rows.sort(~within, (_mean / _target).fill_nan(0)).select("mean", "target").row(-1)
    overall = worst(rows["outcome"].unique())
    closest = f"{formatting.number(value)} in the worst case, where its limit is {formatting.number(limit)}"
    text = f"{check.of} ≤ {check.at_most}: {tally(rows['outcome'], 'cell')}. It is {closest}."
    if overall in ("unrefuted", "inconclusive"):
        text += " That is of the runs that were played, and others may differ."
    return Finding(overall, text, f"{check.of.replace('_', ' ')} is {closest}", rows)
