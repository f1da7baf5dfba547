"""The tables that compare learners. `scores` has the table of learners by problems."""

from dataclasses import replace

import polars as pl
import polars.selectors as cs

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report.tables.columns import (
    INSTANCE,
    LEARNER,
    LEARNER_OVER_PROBLEM,
    PROBLEM,
    computed,
    numbers,
)
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats import leaderboard as ranking


def averages(view: View) -> ReportTable:
    """Returns each learner's regret over a problem's instances, the longest games first."""
    best = view.cells.select(reference="cell", best="learner_label")
    frame = (
        view.named(view.results.averages)
        .join(best, on="reference", how="left", maintain_order="left")
        .sort(-pl.col("horizon"), "problem_label", "rank", maintain_order=True)
        .rename({"regret_mean": "regret"})
        .select(
            "learner_label",
            "problem_label",
            "instances",
            cs.starts_with("regret"),
            "rank",
            "best",
            cs.starts_with("difference"),
        )
    )
    note = f"With {view.level} intervals over instances. The difference from the best is paired by instance."
    shown = [LEARNER, PROBLEM, *numbers("instances"), *numbers("regret", limits=True), *numbers("rank")]
    shown += [Column("best"), *numbers("difference", limits=True)]
    return ReportTable("averages", "Averages over instances", frame, shown, note)


def averages_for_terminal(view: View, rows: int) -> ReportTable:
    def difference(row: Row) -> str:
        return formatting.estimate(row["difference"], row["difference_low"], row["difference_high"])

    behind = computed("behind the best", difference, "number")
    shown = [LEARNER_OVER_PROBLEM, *numbers("regret", limits=True), behind]
    return replace(averages(view), columns=shown, limit=rows)


def paired(view: View) -> ReportTable:
    """Returns how far each cell is behind the best on its problem, the longest games first."""
    best = view.cells.select(reference="cell", best="learner_label")
    frame = (
        view.named(view.results.paired)
        .join(best, on="reference", maintain_order="left")
        .sort(-pl.col("horizon"), "problem_label", "instance", "difference", "learner_label")
        .select(
            "problem_label",
            "instance",
            "learner_label",
            "best",
            cs.starts_with("difference"),
            "ties",
            "seeds",
            "cell",
        )
    )
    note = f"Regret less that of the problem's best cell, by seed, with simultaneous {view.level} intervals."
    shown = [PROBLEM, INSTANCE, LEARNER, Column("best"), *numbers("difference", limits=True)]
    return ReportTable(
        "paired", "Paired differences", frame, [*shown, Column("ties"), *numbers("seeds")], note
    )


def leaderboard(view: View) -> ReportTable:
    """Returns each learner's mean rank, wins and ties."""
    # A learner that failed on a problem would be ranked only on those that it survived.
    failed = view.cells.filter((pl.col("status") == "failed").all().over("problem", "learner"))["learner"]
    frame = ranking.overall(view.results.leaderboard.filter(~pl.col("learner").is_in(failed.implode())))
    note = (
        "Ranks by mean regret, on the problems that all these learners share. Those that tie with the best "
        "share its rank. Theory is the default tuning."
    )
    if len(failed):
        note += f" Left out, for failing on some problem: {shortened(', '.join(failed.unique().sort()))}."
    if "best_wins" in frame:
        note += " Best is the swept variant that wins on half the seeds, measured on the other half."
    return ReportTable(
        "leaderboard", "Leaderboard", frame, [Column("learner"), *numbers(*frame.columns[1:])], note
    )


def leaderboard_for_terminal(view: View, rows: int) -> ReportTable:
    table = leaderboard(view)
    scores = (replace(column, title=column.heading.replace(" ", "\n")) for column in table.columns[1:])
    learner = computed("learner", lambda row: shortened(row["learner"]))
    return replace(table, columns=[learner, *scores], limit=rows)


def standings(view: View) -> ReportTable:
    """Returns the leaderboard problem by problem, where learners have variants to choose from."""
    problems = view.cells.select("problem", "problem_label").unique("problem")
    variants = view.cells.select(best_cell="cell", best_variant="learner_label")
    frame = (
        view.leaderboard_with_variants.drop("best_variant")
        .join(problems, on="problem")
        .join(variants, on="best_cell", how="left")
        .rename({"theory_regret": "theory", "best_regret": "best"})
        .sort("problem_label", "instance", "best", "learner", nulls_last=True)
        .select(
            "problem_label",
            "instance",
            "learner",
            cs.matches("^(theory|best)(_low|_high|_rank)?$"),
            "best_variant",
            "problem",
        )
    )
    note = f"Mean regret with its {view.level} interval, tuned by theory, and at best on fresh seeds."
    shown = [PROBLEM, INSTANCE, Column("learner")]
    for tuning in ("theory", "best"):
        shown += [*numbers(tuning, limits=True), *numbers(f"{tuning}_rank")]
    return ReportTable(
        "standings", "Standings on each problem", frame, [*shown, Column("best_variant")], note
    )
