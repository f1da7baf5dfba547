"""The check `bound`: that a named bound holds on the entry's cells."""

from typing import TYPE_CHECKING

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.finding import Finding, tally
from lagbandit.analysis.stats.outcomes import worst
from lagbandit.analysis.stats.verdicts import in_full

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis


def find(sweep: "Analysis", check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Returns the worst of the bound's verdicts on these cells, and describes the tightest such cell."""
    judged = sweep.verdicts.filter(bound=check.of, kind="bound").join(cells, on="cell", how="semi")
    if judged.is_empty():
        return Finding("not run", f"No cell has a bound called {check.of}.")
    rows = in_full(judged, sweep.summary).with_columns(outcome=pl.col("verdict").str.replace("_", " "))
    noun = "average" if rows["instances"].count() else "cell"
    outcome, counts = worst(rows["outcome"].unique()), f"{check.of}: {tally(rows['outcome'], noun)}"
    text = f"{counts}."
    if 0 < (unrefuted := rows.filter(outcome="unrefuted")).height < rows.height:
        shortest = formatting.rounds(min(unrefuted["horizon"]))
        text += f" Those where it is only unrefuted have T = {shortest} or more."
    telling = ["holds", "unrefuted"] if outcome == "unrefuted" else [outcome]
    top = (
        rows.filter(pl.col("outcome").is_in(telling))
        .sort("ratio", descending=True, nulls_last=True)
        .row(0, named=True)
    )
    if top["ratio"] is None:
        return Finding(outcome, f"{text} {top['reason']}")
    if weak := rows.filter("uniform_passes", outcome="holds").height:
        text += f" On {weak:,} of those where it holds, uniform play would meet it too."
    ratio = formatting.estimate(top["ratio"], top["ratio_low"], top["ratio_high"])
    sizes = f"{formatting.number(top['estimate'])} against {formatting.number(top['value'])}"
    if draws := rows.filter("drawn_table").height:
        text += f" On {formatting.counted(draws, noun)}, the verdict is about one random draw of the game."
    in_brief = tally(rows["outcome"], noun)
    brief = f"{in_brief}; the largest regret / bound is {formatting.number(top['ratio'])}"
    if top["probability"] is None:
        return Finding(outcome, f"{text} At its largest, regret / bound is {ratio}: {sizes}.", brief, rows)
    quantile = (
        f"The {formatting.percent(top['probability'])} quantile of regret reaches {ratio} times it: {sizes}."
    )
    above = f"{in_brief}; {top['runs_above']:,} of {formatting.counted(top['seeds'], 'run')} are above it"
    return Finding(outcome, f"{text} {quantile} {top['reason']}", above, rows)
