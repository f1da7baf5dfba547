"""The tables that compare learners."""

from dataclasses import replace

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report.tables.columns import (
    INSTANCE,
    LEARNER,
    PROBLEM,
    numbers,
)
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row, StyledText, with_limits
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats import leaderboard as ranking

SIDE_BY_SIDE = 5  # at most this many learners get a column each
_TUNINGS = {"theory": "default tuning", "best": "best tuning"}


def winners(view: View) -> ReportTable:
    """Returns every problem that has several learners, with the best of them and the others' regret."""
    standings, title = view.standings, "Who has the least regret"
    if standings.is_empty():
        return ReportTable("winners", title, standings, [])
    labels = standings.sort("position")["learner_label"].unique(maintain_order=True)
    if len(labels) <= SIDE_BY_SIDE:
        entries = {label: pl.col("learner_label") == label for label in labels}
    else:
        entries = {
            heading: pl.int_range(pl.len()) == n for n, heading in enumerate(["its regret", "next best"])
        }
    fields = {"": "regret_mean", "_low": "regret_low", "_high": "regret_high", "_ties": "ties"}
    frame = standings.group_by("problem_label", maintain_order=True).agg(
        pl.col("learner_label").filter("ties").head(SIDE_BY_SIDE + 1).str.join(" = ").alias("least_regret"),
        pl.col("learner_label").slice(1, 1).first().alias("second"),
        pl.len().alias("learners"),
        *(
            pl.col(source).filter(chosen).first().alias(f"regret of {heading}{suffix}")
            for heading, chosen in entries.items()
            for suffix, source in fields.items()
        ),
    )
    frame = frame.join(view.uniform_play, on="problem_label", how="left", maintain_order="left")
    shown = [PROBLEM, Column("least_regret"), *(_regret_of(heading) for heading in entries)]
    if len(labels) > SIDE_BY_SIDE:
        shown[-1:] = [
            Column("second", title="next best"),
            replace(shown[-1], title="regret"),
            *numbers("learners"),
        ]
    shown += numbers("uniform_play")
    note = (
        f"Mean regret, with its {view.level} interval. The best learner is bold. "
        "Learners that the runs cannot tell "
        "apart are joined by =. Each is compared as it is tuned here. Uniform play chooses arms at random."
    )
    note += " A problem's instances are averaged." if standings["averaged"].any() else ""
    note += " A learner is left out where it failed." if view.cells["instances_failed"].max() else ""
    return ReportTable("winners", title, frame, shown, note)


def _regret_of(heading: str) -> Column:
    name = f"regret of {heading}"

    def write(row: Row) -> list[StyledText]:
        return [StyledText(with_limits(row, name), "bold" if row[f"{name}_ties"] else "")]

    return Column(name, "number", shortened(heading, 60), write=write)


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
    note = (
        f"How much more regret each has than the best learner on the same seeds, with {view.level} intervals."
    )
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
        "share its rank. The default tuning is the one that theory gives."
    )
    if len(failed):
        note += f" Left out, for failing on some problem: {shortened(', '.join(failed.unique().sort()))}."
    if "best_wins" in frame:
        note += " The best tuning is chosen on half the seeds, and measured on the other half."
    headings = _heading if "best_wins" in frame else lambda name: _heading(name).partition(",")[0]
    shown = [Column(name, "number", headings(name)) for name in frame.columns[1:]]
    return ReportTable("leaderboard", "Leaderboard", frame, [Column("learner"), *shown], note)


def _heading(column: str) -> str:
    """Returns a heading such as `wins, with default tuning` for a column such as `theory_wins`."""
    tuning, _, score = column.partition("_")
    return f"{score.replace('_', ' ') or 'regret'}, with {_TUNINGS[tuning]}" if tuning in _TUNINGS else column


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
    note = (
        f"Mean regret with its {view.level} interval. "
        "The best tuning is measured on seeds that did not choose it."
    )
    shown = [PROBLEM, INSTANCE, Column("learner")]
    for tuning in _TUNINGS:
        rank = f"{tuning}_rank"
        shown += [Column(tuning, "number", _heading(tuning), True), Column(rank, "number", _heading(rank))]
    return ReportTable(
        "standings", "Standings on each problem", frame, [*shown, Column("best_variant")], note
    )
