"""The tables of violated bounds, of the bounds that a study or a user claims, and of unsettled verdicts."""

from dataclasses import replace

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report import reruns
from lagbandit.analysis.report.tables import columns
from lagbandit.analysis.report.tables.columns import (
    INSTANCE,
    LEARNER,
    LEARNER_OVER_PROBLEM,
    PROBLEM,
    SETTLING_COMMAND,
    VERDICT,
    computed,
    numbers,
    texts,
)
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row, verdict
from lagbandit.analysis.report.view import View

_OF_ITS_CELL = ["single_run", "drawn_table", "cell"]
_RATIO = ["ratio", "ratio_low", "ratio_high"]


def violations(view: View) -> ReportTable:
    """Returns the cells that break a bound, the furthest above it first."""
    broken = view.named(view.verdicts.filter(outcome="violated"))
    frame = broken.sort("ratio", descending=True, maintain_order=True).select(
        *["learner_label", "problem_label", "instance", "bound", "sense"],
        pl.col("estimate").alias("regret"),
        *["value", *_RATIO, "runs_above", "seeds", *_OF_ITS_CELL],
    )
    shown = [LEARNER, PROBLEM, INSTANCE, *texts("bound", "sense"), columns.regret(limits=False)]
    shown += [*numbers("value"), *numbers("ratio", limits=True), *numbers("runs_above", "seeds")]
    note = f"The ratio is regret over the bound's value, with simultaneous {view.level} limits."
    return ReportTable("violations", "Violations", frame, shown, note + _quantile_note(broken))


def violations_for_terminal(view: View, rows: int) -> ReportTable:
    bound = computed("bound", lambda row: [verdict("violated", _bound_over_sense(row))])
    shown = [LEARNER_OVER_PROBLEM, bound, *numbers("regret", "value", "ratio")]
    return replace(violations(view), columns=shown, note="", limit=rows)


def claims(view: View) -> ReportTable:
    """Returns each bound that a study or the user claims, at each learner's worst cell."""
    frame = _claims(view).with_columns(columns.tallied(pl.col("verdict_cells")))
    shown = [
        *[
            Column("bound"),
            Column("formula", "formula"),
            LEARNER,
            Column("sense"),
            *numbers("cells"),
            VERDICT,
        ],
        *[Column("verdict_cells", title="on cells"), Column("bound_uniform", "number", "uniform passes")],
        *[Column("worst_cell"), columns.regret(limits=False), *numbers("value")],
        *[*numbers("ratio", limits=True), *numbers("runs_above"), Column("reason")],
    ]
    note = (
        f"Judged like a theorem. The ratio is regret over the bound, with simultaneous {view.level} limits."
    )
    return ReportTable("claims", "Claimed bounds", frame, shown, note + _quantile_note(view.claimed_verdicts))


def claims_for_terminal(view: View, rows: int) -> ReportTable:
    frame = _claims(view)
    shown = [
        computed("bound", _bound_over_sense),
        computed("worst cell", lambda row: columns.labels(row["learner_label"], row["worst_cell"])),
        computed("ratio", lambda row: formatting.ratio(row["ratio"]), "number"),
        computed("verdict", lambda row: columns.verdict_counts(row["verdict_cells"], row["bound_uniform"])),
    ]
    note = columns.UNIFORM_FOOTNOTE if frame["bound_uniform"].count() else ""
    return ReportTable("claims", "Claimed bounds", frame, shown, note, rows)


def unsettled(view: View) -> ReportTable:
    """Returns each `inconclusive` or `unrefuted` verdict, with its reason and a command to settle it."""
    checks = view.named(view.verdicts.filter(pl.col("outcome").is_in(["inconclusive", "unrefuted"])))
    checks = checks.sort(
        pl.col("bound").is_in(GUARANTEES), "outcome", "seconds_needed", nulls_last=True, maintain_order=True
    )
    commands = [reruns.for_check(view, check) for check in checks.head(reruns.MOST).iter_rows(named=True)]
    frame = checks.select(
        *["learner_label", "problem_label", "instance", "bound", "sense", "value"],
        verdict="outcome",
        regret="estimate",
        regret_low="lower",
        regret_high="upper",
        seeds="seeds",
        reason="reason",
        settling_command=pl.Series(commands + [None] * (checks.height - len(commands)), dtype=pl.String),
        single_run="single_run",
        drawn_table="drawn_table",
        cell="cell",
    )
    shown = [LEARNER, PROBLEM, INSTANCE, *texts("bound", "sense"), *numbers("value"), VERDICT]
    shown += [columns.regret(), *numbers("seeds"), Column("reason"), SETTLING_COMMAND]
    note = f"Regret has its simultaneous {view.level} limits.{_quantile_note(checks)}"
    note += " The command reuses what is done."
    return ReportTable("inconclusive", "Unsettled checks", frame, shown, note, reruns.MOST)


def unsettled_for_terminal(view: View, rows: int) -> ReportTable:
    def regret(row: Row) -> str:
        return formatting.estimate(row["regret"], row["regret_low"], row["regret_high"])

    bound = computed("bound", lambda row: f"{_bound_over_sense(row)}\n{formatting.number(row['value'])}")
    shown = [LEARNER_OVER_PROBLEM, bound, computed("regret [limits]", regret), VERDICT]
    return replace(unsettled(view), columns=shown, note="", limit=rows)


def _claims(view: View) -> pl.DataFrame:
    """Returns a row for each claim and learner, the worst first. `verdict_cells` lists the outcomes."""
    outcome = pl.col("outcome")
    return (
        view.named(view.claimed_verdicts)
        .sort("outcome", "ratio", descending=[False, True], nulls_last=True, maintain_order=True)
        .group_by("bound", "formula", "learner_label", "expect", maintain_order=True)
        .agg(
            pl.col("sense").first(),
            pl.len().alias("cells"),
            outcome.first().alias("verdict"),
            outcome.cast(pl.String).alias("verdict_cells"),
            ((outcome == "holds") & pl.col("uniform_passes")).sum().replace(0, None).alias("bound_uniform"),
            pl.col("problem_label").first().alias("worst_cell"),
            pl.col("estimate").first().alias("regret"),
            pl.col("value", *_RATIO, "runs_above", "reason", *_OF_ITS_CELL).first(),
        )
        .with_columns(pl.when(pl.col("value").is_null()).then("reason").alias("reason"))
        .drop("expect")
    )


def _bound_over_sense(row: Row) -> str:
    return "\n".join(filter(None, [shortened(row["bound"], 60), row["sense"]]))


def _quantile_note(checks: pl.DataFrame) -> str:
    """Returns a sentence for a table's note if one of its bounds has a probability."""
    sentence = " Against a bound with a probability, regret is that quantile of the runs."
    return sentence if checks["probability"].count() else ""
