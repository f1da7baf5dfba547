"""The table of how regret grows with T."""

import polars as pl

from lagbandit.analysis.report import reruns
from lagbandit.analysis.report.tables.columns import (
    LEARNER,
    PROBLEM,
    SETTLING_COMMAND,
    VERDICT,
    numbers,
    texts,
)
from lagbandit.analysis.report.tables.table import Column, ReportTable
from lagbandit.analysis.report.view import NO_PROBLEM, View
from lagbandit.analysis.stats.growth_verdicts import ESTIMATES
from lagbandit.analysis.stats.warm_up import SLACK


def scaling(view: View) -> ReportTable:
    """Returns each series' fit to each order of growth, the series with the worst outcome first."""
    worst_outcome = pl.min_horizontal(pl.col("outcome").min().over("series"), NO_PROBLEM)
    series = view.scaling.sort(worst_outcome, maintain_order=True)
    unsettled = series.with_row_index("place").filter(verdict="inconclusive").head(reruns.MOST)
    commands = {fit["place"]: reruns.for_series(view, fit) for fit in unsettled.iter_rows(named=True)}
    settling = [commands.get(place, reruns.Rerun()) for place in range(series.height)]
    how_to_settle = pl.DataFrame(settling, dict.fromkeys(reruns.Rerun._fields, pl.String), orient="row")
    frame = series.hstack(how_to_settle.select(pl.all().replace("", None))).select(
        "learner_label",
        "problem_label",
        "bound",
        pl.col("outcome").alias("verdict"),
        "closeness",
        *ESTIMATES,
        "horizons",
        pl.when("drawn_table", instances=1).then(pl.lit("one")).alias("random_draws"),
        reason=pl.when(verdict="inconclusive").then(
            pl.concat_str("reason", "cost", separator=" ", ignore_nulls=True)
        ),
        settling_command="command",
    )
    note = (
        "On the three longest horizons, regret grows like T to the "
        "exponent, and regret / order like T to the "
        f"slope. A slope of at most {SLACK:g} tracks the order, and does so tightly unless it is below "
        f"−{SLACK:g}. The constant is the largest regret / order. Brackets hold {view.level} intervals."
    )
    if (series["method"] == "increments").any():
        note += " Against a logarithm, the slope is that of the regret gained for each unit of ln T."
    shown = [
        LEARNER,
        PROBLEM,
        Column("bound", title="order"),
        VERDICT,
        Column("closeness", title="tracks it"),
    ]
    shown += [*numbers("exponent", "slope", limits=True), *numbers("constant")]
    shown += [*texts("random_draws", "reason"), SETTLING_COMMAND]
    return ReportTable("scaling", "Growth with T", frame, shown, note)
