"""The check `published`: that the single runs which a paper reports lie among ours."""

from typing import TYPE_CHECKING

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.finding import Finding, decided, tally
from lagbandit.analysis.stats.intervals import student
from lagbandit.analysis.stats.outcomes import worst
from lagbandit.analysis.stats.points import along

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis

_target = pl.col("target")


def find(sweep: "Analysis", check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Judges whether each published run lies `within` so many standard deviations from our mean."""
    values = (pl.when(pl.col("x") == x).then(parser.expression(text)) for x, text in check.values.items())
    rows = along(sweep.labels, cells, axis).with_columns(target=pl.coalesce(values)).drop_nulls("target")
    if missing := check.values.keys() - set(rows["x"]):
        return Finding("not run", f"No cell has a published value at {axis}={min(missing):g}.")
    seeds, distance = pl.col("seeds"), pl.col("distance")
    deviation = pl.col("regret_se") * seeds.sqrt()
    rows = rows.with_columns(
        mean="regret_mean",
        low=pl.col("regret_mean") - check.within * deviation,
        high=pl.col("regret_mean") + check.within * deviation,
        distance=((_target - pl.col("regret_mean")).abs() / deviation).fill_nan(0),
    )
    # Both our mean and our deviation are estimates. This is the margin of their ratio, for normal runs.
    tail = (1 - sweep.about.confidence) / rows.height
    margin = student(seeds, tail) * ((1 + distance**2 / 2) / seeds).sqrt()
    too_far = distance.is_infinite() | (distance - margin > check.within)
    rows = rows.with_columns(decided(too_far, unrefuted=distance + margin <= check.within))
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort(distance).row(-1, named=True)
    counts = tally(rows["outcome"], "published run")
    sizes = f"{formatting.number(top['target'])} against our {formatting.number(top['mean'])}"
    furthest = f"{formatting.number(top['distance']) or 'an unknown number of'} standard deviations"
    text = f"{top['learner_label']}: {counts}. The furthest, {sizes}, lies {furthest} of one run away."
    return Finding(
        overall, text, f"within {furthest}" if overall == "unrefuted" else f"{furthest} away", rows
    )
