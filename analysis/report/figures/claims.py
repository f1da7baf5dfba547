"""The figure of a ledger entry. Its first check says which kind."""

from typing import Any

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import common
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.judging import Judged
from lagbandit.analysis.report.figures import growth, plotting, style
from lagbandit.analysis.report.figures.style import Chart, RenderedFigure
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats.points import AXIS_NAMES, along

DOTS = 2000
_MARKS = [
    ("holds", "o", style.GREY),
    ("unrefuted", "s", style.GREY),
    ("inconclusive", "^", "#B36B00"),
    ("violated", "X", "#BB0000"),
]


def picture(view: View, judged: Judged, number: int) -> RenderedFigure | None:
    if judged.cells.is_empty():
        return None
    entry, rows, name = judged.entry, judged.findings[0].rows, f"ledger_{number:02}_{judged.entry.name}"
    check = entry.checks[0]
    if rows.height and check.check == "inequality":
        return _inequality(name, check, rows, entry.against)
    if rows.height and check.check in ("average", "coin_blocks"):
        return _averages(view, name, rows, "lower bound" if check.at_least else "exact value")
    if rows.height and check.check == "published":
        return _published(name, judged)
    own = view.distinct(view.cells.join(judged.cells, on="cell", how="semi", maintain_order="left"))
    if (own := own.filter(instances_failed=0)).is_empty():
        return None
    cells = along(view.labels, own, entry.against)
    of_runs = "probability" in rows and rows["probability"].count() > 0  # a mean's curve would not show it
    if rows.height and (of_runs or cells["problem_label"].n_unique() > 1):
        return _ratios(view, name, check, rows)
    bounds = list(dict.fromkeys(each.of for each in entry.checks if each.of))
    if not bounds and check.check != "wins":
        bounds = ["rate"]
    if cells["x"].n_unique() > 1:
        return growth.against(
            view, name, cells.filter(problem_label=cells["problem_label"][0]), entry.against, bounds
        )
    return growth.over_time(view, name, own.filter(problem_label=own["problem_label"][0]), bounds)


@style.styled()
def _ratios(view: View, name: str, check: Check, rows: pl.DataFrame) -> RenderedFigure:
    """Each series at its tightest cell, or at one that tests the bound if it has any."""
    names = view.cells.select("cell", "learner_label", "problem_label", family=view.labels.problem("horizon"))
    vacuous = pl.col("outcome") == "vacuous"
    series = (
        rows.drop_nulls("ratio")
        .join(names, on="cell")
        .sort(vacuous, -pl.col("ratio"), "cell")
        .unique(["learner_label", "family"], keep="first", maintain_order=True)
    )
    shown = series.head(plotting.ROWS).with_columns(mean="ratio", low="ratio_low", high="ratio_high")
    edge = 1.5 * max(1, *shown["ratio"])  # the upper limit of a long game would squeeze all the rest
    is_cut = (shown["high"] > edge).any()
    shown = shown.with_columns(pl.col("high").clip(upper_bound=edge))
    alone = shown["learner_label"].n_unique() == 1
    chart = plotting.rows(
        shown.select("problem_label" if alone else ["learner_label", "problem_label"]).rows()
    )
    hollow = shown.select(vacuous).to_series().to_numpy()
    plotting.estimates(chart, shown, hollow=hollow)
    plotting.unit(chart, check.of)
    if hollow.any():
        chart.key(
            "the bound is vacuous", color=style.GREY, marker="o", markerfacecolor="white", linestyle="none"
        )
    method = f"Mean of {formatting.spread(shown['seeds'], 'seed')}, with simultaneous {view.level} limits"
    if is_cut:
        method += f", cut off at {edge:.2g}"
    if shown["probability"].count():
        method += ". For a bound with a probability, that quantile of the runs instead"
    if shown["instances"].count():
        method += ". Averages are over instances"
    caption = (
        f"The tightest {shown.height} of {series.height:,} series." if shown.height < series.height else ""
    )
    who = shown["learner_label"][0] if alone else "Each learner"
    return chart.picture(name, f"{who} at its tightest on each problem", method, caption)


@style.styled()
def _inequality(name: str, check: Check, rows: pl.DataFrame, axis: str) -> RenderedFigure:
    """A quantity against its limit, or both against the entry's own axis."""
    own_axis = axis != "horizon" and axis in rows and rows[axis].dtype.is_numeric() and rows[axis].count() > 0
    points = rows.select("mean", "target", "outcome", x=axis if own_axis else "target").unique().drop_nulls()
    shown = points.filter(pl.col("mean").is_finite()).sort(pl.col("target") / pl.col("mean"), "x").head(DOTS)
    chart, limit = Chart(), points.sort("x")
    dash = "_" if limit["x"].n_unique() == 1 else ""  # a line through one point would not show
    chart.axes.plot(limit["x"], limit["target"], color=style.INK, linewidth=0.9, marker=dash)
    chart.key(check.at_most, color=style.INK, linewidth=0.9)
    for outcome, marker, colour in _MARKS:
        if (own := shown.filter(outcome=outcome)).height:
            appearance: dict[str, Any] = {
                "marker": marker,
                "color": colour,
                "linestyle": "none",
                "markeredgewidth": 0,
                "markersize": 5,
            }
            chart.axes.plot(own["x"], own["mean"], **appearance)
            chart.key(outcome, **appearance)
    plotting.scale(chart.axes, "x", points["x"], axis if own_axis else check.at_most)
    plotting.scale(chart.axes, "y", [*shown["mean"], *points["target"]], check.of)
    audited = f"The largest over every round of {formatting.spread(rows['seeds'], 'seed')}: no interval"
    method = audited if check.of == "max_growth" else "A point for each cell's exact value: no interval"
    caption = f"{shown.height:,} of {points.height:,} points: the finite ones nearest to failing."
    title = f"{check.of} ≤ {check.at_most}"
    return chart.picture(name, title, method, caption if shown.height < points.height else "")


@style.styled()
def _published(name: str, judged: Judged) -> RenderedFigure:
    """Each published run as a cross, beside our mean and the band in which one run should lie."""
    found = zip(judged.entry.checks, judged.findings, strict=True)
    columns = ["learner_label", "problem_label", "x", "seeds", "mean", "low", "high", "target"]
    rows = pl.concat(
        f.rows.select(columns) for check, f in found if check.check == "published" and f.rows.height
    )
    lines = rows.sort("x").partition_by("learner_label", "problem_label")[: plotting.LINES]
    shared, labels = common([f"{line['learner_label'][0]}, {line['problem_label'][0]}" for line in lines])
    chart, cross = Chart(), dict[str, Any]({"marker": "x", "markersize": 5, "linestyle": "none"})
    for index, (line, label) in enumerate(zip(lines, labels, strict=True)):
        plotting.curve(chart, line, label, style.PALETTE[index], index)
        chart.axes.plot(line["x"], line["target"], color=style.PALETTE[index], zorder=5, **cross)
    chart.key("published", color=style.INK, **cross)
    plotting.scale(chart.axes, "x", rows["x"], AXIS_NAMES.get(judged.entry.against, judged.entry.against))
    plotting.ticks_at(chart.axes, rows["x"])
    plotting.scale(chart.axes, "y", [*rows["mean"], *rows["target"]], View.measure(judged.cells))
    method = (
        f"Mean of {formatting.spread(rows['seeds'], 'seed')}, in the band that the check allows a single run"
    )
    return chart.picture(name, f"Published runs beside ours: {shared}".removesuffix(": "), method)


@style.styled()
def _averages(view: View, name: str, rows: pl.DataFrame, target: str) -> RenderedFigure:
    shown = rows.sort(pl.col("outcome") != "violated", maintain_order=True).head(plotting.ROWS // 2)
    chart = plotting.rows(shown.select("learner_label", "problem_label").rows())
    plotting.estimates(chart, shown.with_columns(pl.col("mean", "low", "high") / pl.col("target")))
    plotting.unit(chart, target)
    method = (
        f"Mean of {formatting.spread(shown['n'], 'instance')} "
        f"of {formatting.spread(shown['seeds'], 'seed')}, "
        f"with simultaneous {view.level} limits over instances"
    )
    caption = f"{shown.height} of {rows.height:,} averages." if shown.height < rows.height else ""
    return chart.picture(name, f"Average regret and its {target}", method, caption)
