"""The figures of a profile: the delays, outstanding feedback, the oracle bound, and the learners' regret."""

import numpy as np
import polars as pl
from matplotlib.lines import Line2D

from lagbandit.analysis.formatting import number
from lagbandit.analysis.profile.delay_summary import DelaySummary
from lagbandit.analysis.profile.recommendation import Recommendation
from lagbandit.analysis.profile.result import Profile
from lagbandit.analysis.profile.untuned import Untuned
from lagbandit.analysis.report.figures import dot_plots, line_plots, scales
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.figures.style import GREY, INK, colour, styled

BLUE = colour("skipper")


@styled()
def of_delays(summary: DelaySummary) -> list[RenderedFigure]:
    """Draws the figures of the delays. Where only events are reported, the bounds' figures do not apply."""
    if summary.only_events:
        return [_outstanding(summary)]
    return [_delays(summary), _outstanding(summary), _oracle(summary)]


@styled()
def of_learners(profile: Profile) -> list[RenderedFigure]:
    """Draws the learners after tuning and before it, as far as they were simulated."""
    drawn = [_finalists(profile.recommendation)] if profile.recommendation else []
    return [*drawn, _untuned(profile.untuned)] if profile.untuned and profile.simulated else drawn


def _delays(summary: DelaySummary) -> RenderedFigure:
    """Draws, for each d, the share of rounds whose delay is longer than d."""
    chart, tail = Chart(), summary.tail
    line_plots.line(chart, chart.axes, tail["delay"], 100 * tail["later"], drawstyle="steps-post", color=BLUE)
    scales.fit_axis(chart.axes, "x", tail["delay"], "delay d, in rounds")
    chart.axes.set(ylabel="% of rounds that wait longer", xlim=(0, None), ylim=(0, None))
    caption = "Feedback that never comes counts as arriving in the last round."
    return chart.render("profile_delays", "The distribution of delays", "Exact, over all rounds.", caption)


def _outstanding(summary: DelaySummary) -> RenderedFigure:
    """Draws the number of rounds that still wait for their feedback, over time."""
    chart, counts = Chart(), summary.outstanding
    chart.axes.fill_between(counts["t"], counts["least"], counts["most"], color=BLUE, linewidth=1)
    chart.axes.xaxis.set_major_formatter(scales.Ticks())
    chart.axes.yaxis.set_major_formatter(scales.Ticks())
    chart.axes.set(xlabel="round t", ylabel="rounds outstanding", ylim=(0, None))
    caption = "The area under this curve is D. A steady climb means feedback that never comes."
    note = "The least and most within each stretch of rounds."
    return chart.render("profile_outstanding", "Outstanding feedback over time", note, caption)


def _oracle(summary: DelaySummary) -> RenderedFigure:
    """Draws the oracle objective against its threshold, and under it the share of rounds that are skipped."""
    chart, curve = Chart(1.4), summary.oracle
    objective = curve["objective"] + summary.arms * np.log(summary.arms)
    line_plots.line(chart, chart.axes, curve["threshold"], objective, color=BLUE)
    (least,) = chart.axes.plot(summary.oracle_threshold, summary.oracle_rate, "o", color=INK)
    chart.legend[f"least at b = {number(summary.oracle_threshold)}"] = least
    scales.fit_axis(chart.axes, "y", objective, "oracle bound's order", log=True)
    below = chart.add_axes_below(0.7)
    line_plots.line(chart, below, curve["threshold"], 100 * curve["skipped"] / summary.horizon, color=GREY)
    below.set(ylabel="% skipped")
    scales.fit_axis(below, "x", curve["threshold"], "threshold b", log=True)
    caption = "The oracle bound without its constants. Its b is for theory, and is not a recommendation."
    note = "S_b + b ln K + (KT + D_b) / b + K ln K, exact."
    return chart.render("profile_oracle", "The oracle curve", note, caption)


def _finalists(advice: Recommendation) -> RenderedFigure:
    """Draws the tuned learners' regret on the profile's own losses, with the recommended one marked."""
    scores = advice.ranking.scores
    labels = (
        [each.learner.label, *(["(recommended)"] if each.learner == advice.choice else [])] for each in scores
    )
    chart = dot_plots.chart_with_rows(labels)
    rows = [
        (each.learner.name, each.regret, each.low, each.high, each.learner == advice.choice)
        for each in scores
    ]
    points = pl.DataFrame(rows, ["learner", "mean", "low", "high", "chosen"], orient="row")
    dot_plots.estimates(chart, points, hollow=~pl.col("chosen"))
    scales.fit_axis(chart.axes, "x", [0, *points["mean"]], "regret (less is better)", log=False)
    note = f"Mean of {advice.ranking.runs:,} fresh runs and its confidence interval."
    caption = f"On losses={advice.source.losses}. Uniform play chooses arms at random."
    return chart.render("profile_finalists", "Regret after tuning", note, caption)


def _untuned(untuned: Untuned) -> RenderedFigure:
    """Draws each learner's regret before tuning, beside its guarantee and the worst possible regret."""
    rows = untuned.table.frame.drop_nulls("regret").head(30)
    chart = dot_plots.chart_with_rows([label] for label in rows["learner"])
    dot_plots.estimates(
        chart, rows.select(learner="name", mean="regret", low="regret_low", high="regret_high")
    )
    chart.legend["regret"] = Line2D([], [], marker="o", color=BLUE)
    (chart.legend["guarantee"],) = chart.axes.plot(
        rows["guarantee"].cast(float), range(rows.height), "|", color=INK, markersize=7
    )
    chart.legend["worst play"] = chart.axes.axvline(untuned.worst_regret, color=GREY, linestyle=":")
    scales.fit_axis(chart.axes, "x", [*rows["regret"], *rows["guarantee"], untuned.worst_regret], "regret")
    note = f"Mean of {untuned.learners['seeds'].max()!s} seeds and its confidence interval."
    title = "Regret and guarantees, before tuning"
    return chart.render("profile_learners", title, note, f"On losses={untuned.losses}.")
