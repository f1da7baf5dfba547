"""The tables of a study: its grids, and its ledger of claims."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import ORDERS
from lagbandit.analysis.report.tables import columns
from lagbandit.analysis.report.tables.columns import VERDICT, computed, numbers, texts
from lagbandit.analysis.report.tables.table import Column, ReportTable
from lagbandit.analysis.report.view import OUTCOME, UNCLAIMED, View

REASONS = 8  # for a missing theorem, in the note under the grids

FEEDBACK_DESCRIPTIONS = {
    "timestamped": "round and loss",
    "announced": "round and loss; d_t before acting",
    "unstamped": "arm and loss, with no round",
    "anonymous": "the sum of the round's arrivals",
    "full": "every arm's loss",
    "conversions": "successes only",
    "contextual": "round, loss and context",
    "advice": "round, loss and the policies' advice",
}


def grids(view: View) -> ReportTable:
    """Returns a row for each grid and learner, against the grid's own order of growth, or else `rate`."""
    keys = ["grid", "learner"]
    cells = (
        view.played.select("cell", "series", "learner", "feedback", "grids", cs.starts_with("theorem_"))
        .join(view.stored.cells.select("cell", "knows"), on="cell", maintain_order="left")
        .explode("grids")
        .rename({"grids": "grid"})
        .filter(pl.col("grid") != "")
    )
    verdict, bound = pl.col("theorem_verdict"), pl.col("bound")
    known = (
        pl.col("knows")
        .list.eval(pl.element().replace(formatting.SYMBOLS))
        .list.join(", ")
        .replace("", "nothing")
    )
    theorems = cells.group_by(keys, maintain_order=True).agg(
        known.first(),
        pl.col("feedback").first().replace(FEEDBACK_DESCRIPTIONS),
        verdict.min(),
        columns.tallied(verdict.cast(pl.String).implode()).alias("theorem_cells"),
        pl.col("theorem_ratio").filter(verdict == verdict.min()).max(),
        why_no_theorem=pl.when(verdict.min() == "not applicable").then(pl.col("theorem_reason").first()),
    )
    # A series may lie in several grids. A grid's own order is one that all its series have.
    members = cells.select(*keys, "series").unique().with_columns(members=pl.len().over(keys))
    orders = (
        members.join(view.scaling.drop("learner").filter(bound != "oracle_rate"), on="series")
        .filter((bound == "rate") | (pl.len().over(*keys, "bound") == pl.col("members")))
        .sort(bound.is_in(UNCLAIMED), "bound", "outcome", -pl.col("slope"), "series")
        .unique(keys, keep="first")
        .select(
            *keys,
            cs.starts_with("exponent"),
            order_formula=pl.col("formula").replace(ORDERS),
            growth_verdict="outcome",
        )
    )
    frame = theorems.join(orders, on=keys, how="left", maintain_order="left").select(
        *keys,
        "knows",
        "feedback",
        "order_formula",
        "growth_verdict",
        cs.starts_with("exponent"),
        *["theorem_verdict", "theorem_cells", "theorem_ratio", "why_no_theorem"],
    )
    note = "What each learner is told in advance and what it sees, with its worst verdicts in the grid."
    reasons = frame.select("learner", "why_no_theorem").drop_nulls().unique(maintain_order=True).head(REASONS)
    note += "".join(f" No theorem for {learner}: {reason}" for learner, reason in reasons.iter_rows())
    shown = [
        *texts("grid", "learner"),
        Column("knows", title="is told"),
        Column("feedback", title="sees"),
        Column("order_formula", "formula", "order"),
        Column("growth_verdict", "verdict"),
        *numbers("exponent", limits=True),
        Column("theorem_verdict", "verdict"),
        Column("theorem_cells", title="all its cases"),
        columns.ratio_to("theorem"),
    ]
    return ReportTable("settings", "The study's grids", frame, shown, note)


def ledger(view: View) -> ReportTable:
    frame = view.results.ledger.select("claim", "verdict", "evidence", "command")
    return ReportTable("ledger", "Ledger of claims", frame, [Column("claim"), VERDICT, Column("evidence")])


def ledger_in_brief(view: View, rows: int) -> ReportTable:
    """Returns the claims that were run, in the study's order. A long ledger shows its worst `rows`."""
    entries = [(each.entry.heading, each.outcome) for each in view.ledger if not each.absent]
    frame = pl.DataFrame(entries, {"claim": pl.String(), "verdict": OUTCOME}, orient="row")
    frame = frame.sort(pl.col("verdict").rank("ordinal") > rows, maintain_order=True)
    claim = computed("claim", lambda row: formatting.line(row["claim"], 110))
    return ReportTable("ledger", "", frame, [claim, VERDICT], limit=rows)
