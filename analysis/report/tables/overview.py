"""The one table that a terminal or a notebook shows: each learner's regret, and its verdicts."""

from collections.abc import Callable

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import common, shortened
from lagbandit.analysis.report.tables.columns import computed
from lagbandit.analysis.report.tables.table import ReportTable, Row, StyledText, verdict
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats import outcomes

OWN_BOUNDS = 2  # that get a column beside `theorem`
_SYMBOLS = "K is the number of arms, T the number of rounds, and D the total delay."


def table(view: View, rows: int) -> ReportTable:
    """Returns a row for each cell if they fit in `rows`, and otherwise for each learner."""
    lemmas = view.lemmas["bound"].unique(maintain_order=True).head(OWN_BOUNDS)
    bounds = [*[*view.claimed, *lemmas][:OWN_BOUNDS], "theorem"]
    cells = _with_verdicts(view, bounds)
    by_cell = cells.height <= rows
    learner = "learner_label" if cells["learner_label"].n_unique() <= rows else "learner"
    groups = cells.group_by(key="position" if by_cell else learner, maintain_order=True).agg(
        pl.col(learner).first().alias("name"),
        pl.col("problem_label", "instance", "regret_se", "single_run", "status").first(),
        pl.col("worst_outcome").min(),
        pl.col(r"^outcome_\d$").drop_nulls(),
        pl.col(r"^ratio_\d$").first(),
        least=pl.col("regret_mean").min(),
        most=pl.col("regret_mean").max(),
    )
    if groups.height > rows:
        groups = groups.sort("worst_outcome", maintain_order=True)
    shown = [computed("learner", lambda row: shortened(row["name"], 60))]
    if by_cell and groups.n_unique(["problem_label", "instance"]) > 1:
        full = [view.title(groups[place]) for place in range(groups.height)]
        groups = groups.with_columns(problem=pl.Series(common(full)[1]))
        shown.append(computed("problem", lambda row: shortened(row["problem"], 80)))
    shown.append(computed("regret", _regret if by_cell else _range, "number"))
    shown += [computed(shortened(name, 30), _verdicts(place, by_cell)) for place, name in enumerate(bounds)]
    note = "± is one standard error, and brackets hold regret / bound. " if by_cell else ""
    if set(view.played["measure"].unique()) != {"best_arm"}:
        note += f"{view.measures} "
    return ReportTable("overview", "", groups, shown, note + _SYMBOLS, rows)


def _with_verdicts(view: View, bounds: list[str]) -> pl.DataFrame:
    """Returns the cells, with `outcome_N` and `ratio_N` for the bound or lemma at each place N."""
    own = ["position", "learner", "learner_label", "problem_label", "instance", "status", "worst_outcome"]
    cells = view.cells.select(*own, "regret_mean", "regret_se", "single_run")
    verdicts = view.analysis.verdicts.select("row", "bound", "kind", "outcome", "ratio")
    for place, name in enumerate(bounds):
        ratio = pl.when(kind="bound").then("ratio")
        judged = verdicts.filter(bound=name).select(
            position="row", **{f"outcome_{place}": pl.col("outcome"), f"ratio_{place}": ratio}
        )
        cells = cells.join(judged.unique("position", keep="first"), "position", "left", maintain_order="left")
    return cells


def _regret(row: Row) -> str:
    if row["least"] is None:
        return row["status"]
    if row["single_run"]:
        return f"{formatting.number(row['least'])} (single run)"
    return formatting.with_error(row["least"], row["regret_se"])


def _range(row: Row) -> str:
    return " to ".join(dict.fromkeys(formatting.number(row[end]) for end in ("least", "most")))


def _verdicts(place: int, by_cell: bool) -> Callable[[Row], list[StyledText]]:
    def write(row: Row) -> list[StyledText]:
        found, ratio = row[f"outcome_{place}"], row[f"ratio_{place}"]
        if by_cell:
            return [
                *map(verdict, found),
                StyledText("" if ratio is None else f" ({formatting.ratio(ratio)})"),
            ]
        spans = []
        for name, count in outcomes.counted(found).items():
            spans += [StyledText(", "), verdict(name, outcomes.with_count(name, count))]
        return spans[1:]

    return write
