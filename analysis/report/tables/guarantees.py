"""The tables of verdicts on the learners' own guarantees, `theorem` and `sharp`."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES, ORDERS
from lagbandit.analysis.report.tables import columns
from lagbandit.analysis.report.tables.columns import (
    LEARNER,
    LEARNER_OVER_PROBLEM,
    PROBLEM,
    computed,
    numbers,
    texts,
)
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row, StyledText
from lagbandit.analysis.report.view import View


def verdicts(view: View, rows: int) -> ReportTable:
    """Returns the verdicts and ratios, on the finest grouping of the cells that fits in `rows`."""
    frame = _grouped(view, rows).with_columns(columns.tallied(pl.col(f"{name}_cells")) for name in GUARANTEES)
    is_grouped = frame.height < view.cells.height
    shown = [LEARNER, PROBLEM, *(numbers("cells") if is_grouped else []), columns.regret()]
    shown += map(columns.ratio_to, ORDERS)
    for name in GUARANTEES:
        shown += columns.verdict_on(name)
        shown += [Column(f"{name}_cells", title="on cells")] if is_grouped else []
        shown += [Column(f"{name}_uniform", "number", "uniform passes"), columns.ratio_to(name)]
    note = f"Regret is a mean, with its {view.level} interval."
    if is_grouped:
        note = (
            "A row gives its cells' largest regret, their worst verdict, the count of each verdict, and the "
            "largest ratio of regret to bound with that worst verdict. Of the cells that hold, it counts "
            "those that uniform play passes too. It leads to its worst cell."
        )
    return ReportTable("verdicts", "The learners' guarantees", frame, shown, note, rows)


def verdicts_for_terminal(view: View, rows: int) -> ReportTable:
    frame = _grouped(view, rows)
    note = "Under each bound: regret / bound."
    if frame.height < view.cells.height:
        note = "Each row's largest regret, its verdicts, and the largest regret / bound of the worst."
    if any(frame[f"{name}_uniform"].count() for name in GUARANTEES):
        note += f" {columns.UNIFORM_FOOTNOTE}"
    shown = [LEARNER_OVER_PROBLEM, computed("regret", _regret_over_margin, "number")]
    shown += [*map(_ratio, ORDERS), *map(_verdicts_over_ratio, GUARANTEES)]
    return ReportTable("verdicts", "Verdicts", frame, shown, note, rows)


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
    return ReportTable("not_applicable", "Where a guarantee does not apply", frame, shown)


def _grouped(view: View, rows: int) -> pl.DataFrame:
    """Returns a row for each group of cells, the worst first. `theorem_cells` lists the group's outcomes."""
    family = pl.format("{}, {}", "losses", view.labels.part("delays", view.labels.parameters))
    problems = pl.format("{} problems", pl.col("problem_label").n_unique().over("learner"))
    groupings = [
        (pl.col("learner_label"), pl.col("problem_label")),
        (pl.col("learner_label"), view.labels.problem("horizon")),
        (pl.col("learner_label"), family),
        (pl.col("learner"), family),
        (pl.col("learner"), problems.replace("1 problems", "1 problem")),
    ]
    for learner, problem in groupings:
        cells = view.cells.with_columns(learner_label=learner, problem_label=problem)
        if cells.n_unique(["learner_label", "problem_label"]) <= rows:
            break
    largest = pl.col("regret_mean").arg_max().fill_null(0)
    of_guarantees = []
    for name in GUARANTEES:
        outcome = pl.col(f"{name}_verdict")
        deciding = outcome == outcome.min()
        of_guarantees += [
            outcome.min(),
            pl.col(f"{name}_sense").filter(deciding).first(),
            outcome.cast(pl.String).alias(f"{name}_cells"),
            ((outcome == "holds") & pl.col(f"{name}_uniform")).sum().alias(f"{name}_uniform"),
            pl.col(f"{name}_ratio").filter(deciding).max(),
        ]
    return (
        cells.group_by("learner_label", "problem_label", maintain_order=True)
        .agg(
            pl.len().alias("cells"),
            pl.col("regret_mean", "regret_low", "regret_high", "single_run").get(largest),
            pl.col("drawn_table").any(),
            pl.col([f"{name}_ratio" for name in ORDERS]).max(),
            *of_guarantees,
            pl.col("worst_outcome").min(),
            pl.col("cell")
            .sort_by("worst_outcome", "theorem_ratio", descending=[False, True], nulls_last=True)
            .first(),
        )
        .sort("worst_outcome", maintain_order=True)
        .drop("worst_outcome")
        .rename({"regret_mean": "regret"})
        .with_columns(pl.when(cs.ends_with("_uniform") > 0).then(cs.ends_with("_uniform")))
    )


def _regret_over_margin(row: Row) -> list[StyledText]:
    if row["cells"] > 1:
        below = formatting.counted(row["cells"], "cell")
    elif row["single_run"]:
        below = "single run"
    elif row["regret_low"] is None:
        below = ""
    else:
        below = f"±{formatting.number((row['regret_high'] - row['regret_low']) / 2)}"
        below += "\none draw" if row["drawn_table"] else ""
    return [StyledText(formatting.number(row["regret"])), StyledText(f"\n{below}", "dim")]


def _ratio(order: str) -> Column:
    return computed(order.replace("_", "\n"), lambda row: formatting.ratio(row[f"{order}_ratio"]), "number")


def _verdicts_over_ratio(bound: str) -> Column:
    def write(row: Row) -> list[StyledText]:
        probability = (row[f"{bound}_sense"] or "").replace("with probability", "\nw.p.")
        counts = columns.verdict_counts(row[f"{bound}_cells"], row[f"{bound}_uniform"])
        return [*counts, StyledText(f"\n{formatting.ratio(row[f'{bound}_ratio'])}{probability}")]

    return computed(bound, write)
