"""The table of how regret grows with T."""

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report import reruns
from lagbandit.analysis.report.tables.columns import (
    LEARNER,
    LEARNER_OVER_PROBLEM,
    PROBLEM,
    SETTLING_COMMAND,
    VERDICT,
    computed,
    numbers,
    texts,
)
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row, StyledText, verdict
from lagbandit.analysis.report.view import NO_PROBLEM, View
from lagbandit.analysis.stats.growth_verdicts import ESTIMATES


def scaling(view: View) -> ReportTable:
    """Returns each series' fit to each order of growth, the series with the worst outcome first."""
    worst_outcome = pl.min_horizontal(pl.col("outcome").min().over("series"), NO_PROBLEM)
    series = view.scaling.sort(worst_outcome, maintain_order=True)
    unsettled = series.with_row_index("place").filter(verdict="inconclusive").head(reruns.MOST)
    commands = {fit["place"]: reruns.for_series(view, fit) for fit in unsettled.iter_rows(named=True)}
    frame = series.select(
        "learner_label",
        "problem_label",
        "bound",
        pl.col("outcome").alias("verdict"),
        "closeness",
        *ESTIMATES,
        "horizons",
        pl.when("drawn_table", instances=1).then(pl.lit("one")).alias("random_draws"),
        reason=pl.when(pl.col("verdict") == "inconclusive").then("reason"),
        settling_command=pl.Series([commands.get(place) for place in range(series.height)], dtype=pl.String),
    )
    note = (
        "On the three largest horizons, the exponent is the slope of log regret against log T, and the slope "
        "is that of log(regret / bound). The constant is the largest ratio. "
        f"Their intervals are simultaneous, at {view.level}."
    )
    if (series["method"] == "increments").any():
        note += " Against a logarithm, the slope is that of the regret gained for each unit of ln T."
    shown = [LEARNER, PROBLEM, Column("bound"), VERDICT, Column("closeness")]
    shown += [*numbers("exponent", "slope", "constant", limits=True), *numbers("horizons")]
    shown += [*texts("random_draws", "reason"), SETTLING_COMMAND]
    return ReportTable("scaling", "Growth with T", frame, shown, note)


def scaling_for_terminal(view: View, rows: int) -> ReportTable:
    """Returns a row for each series, with a line for each order of growth."""
    table = scaling(view)
    series = table.frame.group_by("learner_label", "problem_label", maintain_order=True).all()
    orders = computed("against each order (largest ratio)", _orders)
    return ReportTable(
        table.name,
        table.title,
        series,
        [LEARNER_OVER_PROBLEM, computed("exponent", _exponent), orders],
        limit=rows,
    )


def _exponent(fits: Row) -> str:
    exponent, low, high = (fits[name][0] for name in ("exponent", "exponent_low", "exponent_high"))
    if exponent is None:
        return ""
    margin = "" if low is None else f"\n±{(high - low) / 2:.3f}"
    return f"{exponent:.3f}{margin}" + ("\none draw" if fits["random_draws"][0] else "")


def _orders(fits: Row) -> list[StyledText]:
    spans = []
    for bound, outcome, closeness, constant in zip(
        fits["bound"], fits["verdict"], fits["closeness"], fits["constant"], strict=True
    ):
        spans += [
            StyledText("\n"),
            StyledText(f"{shortened(bound, 60)}: "),
            verdict(outcome, f"{outcome} {closeness}" if closeness else outcome),
            StyledText(f" ({formatting.ratio(constant)})" if constant else ""),
        ]
    return spans[1:]
