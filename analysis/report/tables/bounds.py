"""The tables of verdicts on bounds: by learner, and those that are violated, unsettled or not applicable."""

import polars as pl

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.report import reruns
from lagbandit.analysis.report.tables import columns
from lagbandit.analysis.report.tables.columns import (
    INSTANCE,
    LEARNER,
    PROBLEM,
    SENSE,
    SETTLING_COMMAND,
    VERDICT,
    numbers,
    texts,
)
from lagbandit.analysis.report.tables.table import Column, ReportTable
from lagbandit.analysis.report.view import View

_OF_ITS_CELL = ["single_run", "drawn_table", "cell"]
_RATIO = ["ratio", "ratio_low", "ratio_high"]
_VALUE_AND_RATIO = [
    Column("value", "number", "bound's value"),
    Column("ratio", "number", "regret / bound", True),
]


def claims(view: View) -> ReportTable:
    """Returns each bound that a study or the user claims, at each learner's worst cell."""
    return _by_learner(view, view.claimed_verdicts, "claims", "Your bounds")


def guarantee(view: View, name: str) -> ReportTable:
    """Returns each learner's `theorem` or `sharp`, at its worst cell."""
    file = "verdicts" if name == "theorem" else name
    return _by_learner(view, view.verdicts, file, f"Each learner's own bound: {name}", name)


def _by_learner(view: View, verdicts: pl.DataFrame, name: str, title: str, only: str = "") -> ReportTable:
    """Returns a row for each bound and learner, the worst first. `only` chooses one built-in bound."""
    outcome, first = pl.col("outcome"), ["sense", "estimate", "value", *_RATIO, "runs_above", "reason"]
    checks = verdicts.select(
        "cell", "bound", "formula", "expect", "outcome", "uniform_passes", "instances", "drawn_table", *first
    )
    frame = (
        view.named(checks.filter(bound=only) if only else checks)
        .sort("outcome", "ratio", descending=[False, True], nulls_last=True, maintain_order=True)
        .group_by("bound", "formula", "learner_label", "expect", maintain_order=True)
        .agg(
            pl.col(*first, "problem_label", *_OF_ITS_CELL).first(),
            cells=pl.len(),
            verdict=outcome.first(),
            verdict_cells=outcome.cast(pl.String),
            uniform_passes=((outcome == "holds") & pl.col("uniform_passes")).sum().replace(0, None),
        )
        .with_columns(
            columns.tallied(pl.col("verdict_cells")),
            pl.when(pl.col("value").is_null()).then("reason").alias("reason"),
        )
        .rename({"estimate": "regret", "problem_label": "worst_cell"})
        .drop("expect")
    )
    has_groups = (frame["cells"] > 1).any()
    shown = [LEARNER, VERDICT, *([] if only else [Column("bound"), Column("formula", "formula")]), SENSE]
    shown += [Column("verdict_cells", title="all its cases")] if has_groups else []
    shown += [Column("worst_cell", title="worst problem" if has_groups else "problem")]
    shown += [columns.regret(limits=False), *_VALUE_AND_RATIO, *numbers("runs_above")]
    shown += [Column("uniform_passes", "number", "easy cases"), Column("reason")]
    note = "A row has a learner's worst verdict, and the numbers of its worst case. " if has_groups else ""
    weak = " In the easy cases the bound holds, but uniform play would meet it too."
    note += _ratio_note(view, frame) + (weak if frame["uniform_passes"].count() else "")
    return ReportTable(name, title, frame, shown, note)


def violations(view: View) -> ReportTable:
    """Returns the cells that break a bound, the furthest above it first."""
    broken = view.named(view.verdicts.filter(outcome="violated"))
    frame = broken.sort("ratio", descending=True, maintain_order=True).select(
        *["learner_label", "problem_label", "instance", "bound", "sense"],
        pl.col("estimate").alias("regret"),
        *["value", *_RATIO, "runs_above", "seeds", *_OF_ITS_CELL],
    )
    shown = [LEARNER, PROBLEM, INSTANCE, Column("bound"), SENSE, columns.regret(limits=False)]
    shown += [*_VALUE_AND_RATIO, *numbers("runs_above", "seeds")]
    return ReportTable("violations", "Every violation", frame, shown, _ratio_note(view, frame))


def unsettled(view: View, rows: int = reruns.MOST) -> ReportTable:
    """Returns each `inconclusive` or `unrefuted` verdict, with its reason and a command to settle it."""
    checks = view.named(view.verdicts.filter(pl.col("outcome").is_in(["inconclusive", "unrefuted"])))
    order = [pl.col("bound").is_in(GUARANTEES), pl.col("bound") == "sharp", "outcome", "seconds_needed"]
    checks = checks.sort(order, nulls_last=True, maintain_order=True)
    commands = [reruns.for_check(view, check) for check in checks.head(rows).iter_rows(named=True)]
    frame = checks.select(
        *["learner_label", "problem_label", "instance", "bound", "sense", "value"],
        verdict="outcome",
        regret="estimate",
        regret_low="lower",
        regret_high="upper",
        seeds="seeds",
        reason="reason",
        seconds_needed="seconds_needed",
        settling_command=pl.Series(commands + [None] * (checks.height - len(commands)), dtype=pl.String),
        single_run="single_run",
        drawn_table="drawn_table",
        cell="cell",
    )
    shown = [LEARNER, VERDICT, PROBLEM, INSTANCE, Column("bound"), SENSE, _VALUE_AND_RATIO[0]]
    shown += [columns.regret(), Column("reason"), SETTLING_COMMAND]
    note = f"Brackets hold the {view.level} confidence limits of regret.{_quantile_note(frame)}"
    note += " A command adds runs only where its row needs them, and reuses the rest."
    return ReportTable("inconclusive", "Verdicts that more runs could settle", frame, shown, note, rows)


def exemptions(view: View) -> ReportTable:
    """Returns the reasons why guarantees do not apply, with the number of cells that each is about."""
    frame = (
        view.verdicts.select("row", "bound", "reason", "outcome")
        .filter(pl.col("bound").is_in(GUARANTEES), outcome="not applicable")
        .select("bound", "reason", learner=pl.lit(view.cells["learner"]).gather("row"))
        .group_by("learner", "bound", "reason", maintain_order=True)
        .len("cells")
        .sort("bound", descending=True, maintain_order=True)
    )
    shown = [*texts("learner", "bound", "reason"), *numbers("cells")]
    return ReportTable("not_applicable", "Where a learner's own bound does not apply", frame, shown)


def _ratio_note(view: View, checks: pl.DataFrame) -> str:
    return (
        f"Brackets hold the {view.level} confidence limits of the ratio, which are wide "
        f"because they allow for rare costly runs.{_quantile_note(checks)}"
    )


def _quantile_note(checks: pl.DataFrame) -> str:
    """Returns a sentence for a table's note if one of its bounds has a probability."""
    sentence = " Against a bound with a probability, regret is that quantile of the runs."
    return sentence if checks["sense"].str.contains("probability").any() else ""
