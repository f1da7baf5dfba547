"""Lists the bounds that are stated of each cell, and evaluates them there."""

from collections.abc import Sequence

import polars as pl

from lagbandit.analysis.claims import GUARANTEES, ORDERS, Claim
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.symbols import with_symbols
from lagbandit.analysis.stats import varying_facts
from lagbandit.regret import LOGARITHM, MEASURE_NAMES
from lagbandit.store.schema import CLAIM, Stored

# The orders of growth that a learner's theorem can declare that it proves, and their values on a cell.
ORDER_VALUES = {**{name: pl.col(name) for name in ORDERS}, LOGARITHM: pl.col("horizon").log()}

_OWN = pl.List(pl.Struct({"seed": pl.Int32, "value": pl.Float64}))


def stated_bounds(stored: Stored, summary: pl.DataFrame, extra: Sequence[Claim]) -> pl.DataFrame:
    """Returns a row for each cell and bound, with its `value` or else the `reason` that it has none.

    Where the value differs between runs, `own` lists each seed's value, and `value` is their mean. `fixed`
    says that the formula reads only K, T and parameters, so that all instances have the same value.
    """
    extra = [claim for claim in extra if claim.kind != "lemma"]
    claimed = (
        stored.cells.select("claims")
        .with_row_index("row")
        .explode("claims")
        .filter(pl.col("claims").struct.field("kind") != "lemma")
        .group_by("claims", maintain_order=True)
        .agg("row")
    )
    formulas = [*claimed["claims"].struct.field("formula"), *(claim.formula for claim in extra)]
    summary = with_symbols(summary, stored, formulas).with_row_index("row")

    parts = [
        _rows(summary, Claim(name, formula, "order"), pl.col(name), pl.lit(None))
        for name, formula in ORDERS.items()
    ]
    for name in GUARANTEES:
        why = pl.col(f"{name}_reason").fill_null("The learner states no such bound.")
        rows = _rows(summary, Claim(name, name), pl.col(name), why)
        rows = rows.with_columns(formula=pl.lit(None, pl.String), probability=summary[f"{name}_probability"])
        parts.append(_by_run(rows, name, summary, stored))
    claims = [(summary.filter(measure="pseudo"), Claim(LOGARITHM, LOGARITHM, "order"))]
    claims += [(summary[positions], Claim(**claim)) for claim, positions in claimed.iter_rows()]
    claims += [(summary, claim) for claim in extra]
    parts += [_by_run(_evaluated(cells, claim), claim.formula, summary, stored) for cells, claim in claims]
    return (
        pl.concat(parts, how="diagonal")
        .rename({"name": "bound"})
        # Where two grids claim the same of a cell, one row is kept, and it is a control if either is.
        .group_by("row", "bound", "formula", "kind", "probability", "average", maintain_order=True)
        .agg(pl.col("expect").max(), pl.col("value", "own", "fixed", "reason").first())
        .sort("row", maintain_order=True)
    )


def orders_among(stated: pl.DataFrame) -> pl.DataFrame:
    """Returns the stated bounds that are orders of growth."""
    return stated.select("row", "bound", "formula", "expect", "value").filter(stated["kind"] == "order")


def _rows(cells: pl.DataFrame, claim: Claim, value: pl.Expr, why: pl.Expr) -> pl.DataFrame:
    fields = {field.name: pl.lit(getattr(claim, field.name), field.dtype) for field in CLAIM.fields}
    return cells.select("row", **fields, value=value, reason=why.cast(pl.String))


def _evaluated(cells: pl.DataFrame, claim: Claim) -> pl.DataFrame:
    """Returns a claim's rows. A claim about one measure of regret has no value on cells with another."""
    formula, measure = claim.formula, claim.measure
    value, why = parser.expression(formula), parser.why_null(formula)
    if not measure:
        return _rows(cells, claim, value, why)
    fits, here = pl.col("measure") == measure, pl.col("measure").replace(MEASURE_NAMES)
    other = pl.format(f"The bound is on {MEASURE_NAMES[measure]}, and this cell measures {{}}.", here)
    rows = _rows(cells, claim, pl.when(fits).then(value), pl.when(fits).then(why).otherwise(other))
    return rows.with_columns(applies=cells["measure"] == measure)


def _by_run(rows: pl.DataFrame, formula: str, summary: pl.DataFrame, stored: Stored) -> pl.DataFrame:
    """Returns the rows of one bound, with the columns `fixed` and `own`."""
    fixed = not parser.facts_named(formula, summary.columns)
    rows = rows.with_columns(fixed=pl.lit(fixed), own=pl.lit(None, _OWN))
    varies = varying_facts.varies(formula, summary, stored).gather(rows["row"])
    varies = varies & rows["applies"] if "applies" in rows else varies
    if not varies.any():
        return rows
    own = pl.concat(
        values.group_by("row").agg(
            own=pl.struct("seed", "value"),
            mean=pl.when(pl.col("value").null_count() == 0).then(pl.col("value").mean()),
        )
        for values in varying_facts.values_by_run(formula, stored, rows["row"].filter(varies).unique().sort())
    )
    rows = rows.drop("own").join(own, on="row", how="left", maintain_order="left")
    # The facts of such a run are a second draw from the laws, and not the delays that it met.
    redrawn = summary["expected_total_delay"].is_not_null().gather(rows["row"])
    unknown = varies & redrawn & pl.col("probability").is_not_null()
    return rows.with_columns(
        own=pl.when(varies).then(pl.col("own").fill_null(pl.lit([], _OWN))),
        value=pl.when(unknown).then(None).when(pl.col("own").is_null()).then("value").otherwise("mean"),
        reason=pl.when(unknown)
        .then(
            pl.lit("It bounds a run by the delays of every arm, and a run shows only those that it played.")
        )
        .otherwise("reason"),
    )
