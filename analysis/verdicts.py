"""Whether each bound holds on each cell."""

from collections.abc import Mapping

import polars as pl

from lagbandit.analysis import conjectures
from lagbandit.analysis.intervals import limits
from lagbandit.analysis.outcomes import outcome
from lagbandit.analysis.summary import NAMES
from lagbandit.store.schema import CLAIM, About

ORDERS = {
    "rate": "sqrt((K*T + D)*ln(K))",
    "oracle_rate": "inf over b > 0 of [S_b + b*ln(K) + (K*T + D_b)/b] + K*ln(K)",
}
GUARANTEES = ["theorem", "sharp"]
BUILT_IN = [*ORDERS, *GUARANTEES]  # no claim may take these names


def stated_bounds(cells: pl.DataFrame, summary: pl.DataFrame, extra: Mapping[str, str]) -> pl.DataFrame:
    """A row for each cell and bound, with its `value` or else the `reason` that it has none."""
    summary = summary.with_row_index("row")

    def rows(of: pl.DataFrame, claim: Mapping[str, str | None], value: pl.Expr, why: pl.Expr) -> pl.DataFrame:
        fields = {field.name: pl.lit(claim.get(field.name), pl.String) for field in CLAIM.fields}
        return of.select("row", **fields, value=value, reason=why.cast(pl.String))

    parts = [
        rows(summary, {"name": name, "formula": formula, "kind": "order"}, pl.col(name), pl.lit(None))
        for name, formula in ORDERS.items()
    ]
    for name in GUARANTEES:
        why = pl.col(f"{name}_reason").fill_null("The learner states no such bound.")
        parts.append(rows(summary, {"name": name, "kind": "bound"}, pl.col(name), why))
    claimed = (
        cells.select("claims")
        .with_row_index("row")
        .explode("claims")
        .drop_nulls()
        .group_by("claims", maintain_order=True)
        .agg("row")
    )
    claims = [(summary[positions], claim) for claim, positions in claimed.iter_rows()]
    claims += [(summary, {"name": name, "formula": text, "kind": "bound"}) for name, text in extra.items()]
    for of, claim in claims:
        parts.append(rows(of, claim, conjectures.expression(claim["formula"]), _why_null(claim["formula"])))
    return (
        pl.concat(parts)
        .rename({"name": "bound"})
        # Where two grids claim the same of a cell, one row is kept, and it is a control if either is.
        .group_by("row", "bound", "formula", "kind", maintain_order=True)
        .agg(pl.col("expect").max(), pl.col("value", "reason").first())
        .sort("row", maintain_order=True)
    )


def _why_null(formula: str) -> pl.Expr:
    missing = (
        pl.when(conjectures.variable(name).is_null()).then(
            pl.lit(f"This cell has no number called {name}, or has two that differ.")
        )
        for name in conjectures.names(formula)
    )
    return pl.coalesce(*missing, pl.lit("The formula is not a finite number on this cell."))


def judge(stated: pl.DataFrame, measured: pl.DataFrame, summary: pl.DataFrame, about: About) -> pl.DataFrame:
    """The verdicts. A cell's bounds all meet the same two limits, so only cells and looks share the risk."""
    tail = (1 - about.confidence) / (max(measured.height, 1) * about.looks)
    bounded = limits(measured, tail, floor=-pl.col("best_loss"), ceiling=pl.col("worst_regret"))
    cells = summary.select(
        "cell", "series", *NAMES, "status", "seeds", "regret_mean", "worst_regret", "uniform_regret", *bounded
    )
    value, lower, upper = pl.col("value"), pl.col("lower"), pl.col("upper")
    allowed = value + 1e-9 * value.abs() + 1e-12 * pl.col("horizon")  # regret is a difference of long sums
    unplayed = pl.col("regret_mean").is_null()
    is_order = pl.col("kind") == "order"
    rules = [
        (unplayed & is_order, "ratio_only", pl.lit("No seed has finished.")),
        (unplayed, "inconclusive", pl.lit("No seed has finished.")),
        (value.is_null(), "not_applicable", pl.col("reason")),
        (is_order, "ratio_only", pl.lit("An order of growth is judged over T, in scaling.")),
        (lower > allowed, "violated", pl.lit("The lower limit of mean regret is above the bound.")),
        (pl.col("worst_regret") <= allowed, "vacuous", pl.lit("No play could exceed the bound.")),
        (upper <= allowed, "holds", pl.lit("The upper limit of mean regret is within the bound.")),
        (upper.is_null(), "inconclusive", pl.lit("One seed gives no limits.")),
        (
            pl.lit(True),
            "inconclusive",
            pl.lit("The bound lies between the limits. More seeds may settle it."),
        ),
    ]
    positive = pl.when(value > 0).then(value)
    verdicts = stated.hstack(cells[stated["row"]]).select(
        *["cell", "series", *NAMES, "status", "seeds"],
        *["bound", "formula", "kind", "expect", "value", "regret_mean", "lower", "upper"],
        ratio=pl.col("regret_mean") / positive,
        ratio_low=lower / positive,
        ratio_high=upper / positive,
        verdict=pl.coalesce(pl.when(fits).then(pl.lit(verdict)) for fits, verdict, _ in rules),
        reason=pl.coalesce(pl.when(fits).then(reason) for fits, _, reason in rules),
        uniform_passes=pl.col("uniform_regret") <= allowed,
    )
    judged = pl.when(unplayed).then("status").otherwise(outcome(pl.col("status") == "done"))
    return verdicts.with_columns(outcome=pl.when(~is_order).then(judged))
