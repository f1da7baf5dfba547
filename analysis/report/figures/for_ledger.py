"""The figure of a ledger entry. The entry's first check decides which kind of figure it gets."""

import polars as pl
import seaborn as sns
from matplotlib.lines import Line2D

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import common
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.judging import Judged
from lagbandit.analysis.report.figures import dot_plots, lemmas, line_plots, regret_curves, scales, style
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats.points import AXIS_NAMES, along

MAX_DOTS = 2000
_OUTCOME_MARKERS = {"holds": "o", "unrefuted": "s", "inconclusive": "^", "violated": "X"}
_OUTCOME_COLOURS = {
    "holds": style.GREY,
    "unrefuted": style.GREY,
    "inconclusive": "#B36B00",
    "violated": "#BB0000",
}


def picture(view: View, judged: Judged, number: int) -> RenderedFigure | None:
    """Draws the figure of the entry with this number. Returns None if the entry has no results."""
    if judged.cells.is_empty():
        return None
    entry, rows, name = judged.entry, judged.findings[0].rows, f"ledger_{number:02}_{judged.entry.name}"
    check = entry.checks[0]
    if check.check == "lemma":
        return (
            lemmas.over_time(view, name, rows.row(0, named=True))
            if rows.height and rows["estimate"][0] is not None
            else None
        )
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
        return regret_curves.against(
            view, name, cells.filter(problem_label=cells["problem_label"][0]), entry.against, bounds
        )
    return regret_curves.over_time(view, name, own.filter(problem_label=own["problem_label"][0]), bounds)


@style.styled()
def _ratios(view: View, name: str, check: Check, rows: pl.DataFrame) -> RenderedFigure:
    """Draws each series' largest ratio of regret to the bound. Cells where the bound is vacuous come last."""
    names = view.cells.select("cell", "learner_label", "problem_label", family=view.labels.problem("horizon"))
    vacuous = pl.col("outcome") == "vacuous"
    series = (
        rows.drop_nulls("ratio")
        .join(names, on="cell")
        .sort(vacuous, -pl.col("ratio"), "cell")
        .unique(["learner_label", "family"], keep="first", maintain_order=True)
    )
    shown = series.head(dot_plots.MAX_ROWS).with_columns(mean="ratio", low="ratio_low", high="ratio_high")
    edge = 1.5 * max(1, *shown["ratio"])  # the upper limit of a long game would squeeze all the rest
    is_cut = (shown["high"] > edge).any()
    shown = shown.with_columns(pl.col("high").clip(upper_bound=edge))
    one_learner = shown["learner_label"].n_unique() == 1
    labels = shown.select("problem_label" if one_learner else ["learner_label", "problem_label"])
    chart = dot_plots.chart_with_rows(labels.rows())
    dot_plots.estimates(chart, shown, hollow=vacuous, colour=style.learner_colours(view.cells["learner"]))
    dot_plots.ratio_axis(chart, check.of)
    if shown.filter(vacuous).height:
        hollow = Line2D([], [], color=style.GREY, marker="o", markerfacecolor="white", linestyle="")
        chart.legend["the bound is vacuous"] = hollow
    note = f"Mean of {formatting.spread(shown['seeds'], 'seed')}, with {view.level} confidence limits"
    if is_cut:
        note += f", cut off at {edge:.2g}"
    if shown["probability"].count():
        note += ". For a bound with a probability, that quantile of the runs instead"
    if shown["instances"].count():
        note += ". Averages are over instances"
    caption = (
        f"The tightest {shown.height} of {series.height:,} series." if shown.height < series.height else ""
    )
    who = shown["learner_label"][0] if one_learner else "Each learner"
    return chart.render(name, f"{who} at its tightest on each problem", note, caption)


@style.styled()
def _inequality(name: str, check: Check, rows: pl.DataFrame, axis: str) -> RenderedFigure:
    """Draws a quantity against its limit, or both against the entry's own axis."""
    own_axis = axis != "horizon" and axis in rows and rows[axis].dtype.is_numeric() and rows[axis].count() > 0
    points = rows.select(
        "mean", "target", pl.col("outcome").cast(pl.String), x=axis if own_axis else "target"
    )
    points = points.unique(maintain_order=True).drop_nulls()
    shown = (
        points.filter(pl.col("mean").is_finite()).sort(pl.col("target") / pl.col("mean"), "x").head(MAX_DOTS)
    )
    chart, limit = Chart(), points.sort("x")
    dash = "_" if limit["x"].n_unique() == 1 else ""  # a line through one point would not show
    line_plots.line(
        chart, chart.axes, limit["x"], limit["target"], color=style.INK, linewidth=0.9, marker=dash
    )
    chart.legend[check.at_most] = Line2D([], [], color=style.INK, linewidth=0.9)
    if outcomes := [outcome for outcome in _OUTCOME_MARKERS if (shown["outcome"] == outcome).any()]:
        sns.scatterplot(
            pl.concat(shown.filter(outcome=outcome) for outcome in outcomes).to_pandas(),  # the worst on top
            x="x",
            y="mean",
            hue="outcome",
            palette=_OUTCOME_COLOURS,
            style="outcome",
            markers=_OUTCOME_MARKERS,
            s=25,
            linewidth=0,
            zorder=3,
            ax=chart.axes,
        )
        chart.take_legend(chart.axes, outcomes)
    scales.fit_axis(chart.axes, "x", points["x"], axis if own_axis else check.at_most)
    scales.fit_axis(chart.axes, "y", [*shown["mean"], *points["target"]], check.of)
    audited = f"The largest over every round of {formatting.spread(rows['seeds'], 'seed')}: no interval"
    note = audited if check.of == "max_growth" else "A point for each cell's exact value: no interval"
    caption = f"{shown.height:,} of {points.height:,} points: the finite ones nearest to failing."
    title = f"{check.of} ≤ {check.at_most}"
    return chart.render(name, title, note, caption if shown.height < points.height else "")


@style.styled()
def _published(name: str, judged: Judged) -> RenderedFigure:
    """Draws each published run as a cross, beside our mean and the band in which one run should lie."""
    found = zip(judged.entry.checks, judged.findings, strict=True)
    columns = ["learner_label", "problem_label", "x", "seeds", "mean", "low", "high", "target"]
    rows = pl.concat(
        each.rows.select(columns) for check, each in found if check.check == "published" and each.rows.height
    )
    lines = rows.sort("x").partition_by("learner_label", "problem_label")[: line_plots.MAX_LINES]
    shared, labels = common([f"{line['learner_label'][0]}, {line['problem_label'][0]}" for line in lines])
    points = pl.concat(
        line.with_columns(line=pl.lit(label)) for line, label in zip(lines, labels, strict=True)
    )
    chart, colours = Chart(), dict(zip(labels, style.PALETTE, strict=False))
    line_plots.means(chart, chart.axes, points, colours)
    sns.scatterplot(
        points.to_pandas(),
        x="x",
        y="target",
        hue="line",
        palette=colours,
        marker="x",
        s=25,
        linewidth=1,
        zorder=5,
        legend=False,
        ax=chart.axes,
    )
    chart.legend["published"] = Line2D([], [], color=style.INK, marker="x", markersize=5, linestyle="")
    scales.fit_axis(chart.axes, "x", rows["x"], AXIS_NAMES.get(judged.entry.against, judged.entry.against))
    scales.ticks_at(chart.axes, rows["x"])
    scales.fit_axis(chart.axes, "y", [*rows["mean"], *rows["target"]], View.measure(judged.cells))
    note = (
        f"Mean of {formatting.spread(rows['seeds'], 'seed')}, in the band that the check allows a single run"
    )
    return chart.render(name, f"Published runs beside ours: {shared}".removesuffix(": "), note)


@style.styled()
def _averages(view: View, name: str, rows: pl.DataFrame, target: str) -> RenderedFigure:
    """Draws each average over instances as a ratio to its `target`, with violations first."""
    shown = rows.sort(pl.col("outcome") != "violated", maintain_order=True).head(dot_plots.MAX_ROWS // 2)
    chart = dot_plots.chart_with_rows(shown.select("learner_label", "problem_label").rows())
    ratios = shown.with_columns(pl.col("mean", "low", "high") / pl.col("target"))
    dot_plots.estimates(chart, ratios, colour=style.learner_colours(view.cells["learner"]))
    dot_plots.ratio_axis(chart, target)
    note = (
        f"Mean of {formatting.spread(shown['n'], 'instance')} "
        f"of {formatting.spread(shown['seeds'], 'seed')}, "
        f"with {view.level} confidence limits over instances"
    )
    caption = f"{shown.height} of {rows.height:,} averages." if shown.height < rows.height else ""
    return chart.render(name, f"Average regret and its {target}", note, caption)
