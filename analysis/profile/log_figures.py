"""The figures of a log of plays: the arms' means, over time if they change, and their waits."""

import numpy as np
import polars as pl

from lagbandit.analysis.formatting import line, percent
from lagbandit.analysis.profile.log_findings import LogFindings
from lagbandit.analysis.report.figures import dot_plots, line_plots, scales
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.figures.style import PALETTE, colour, styled
from lagbandit.logs.times import SECONDS

POINTS = 200  # on each curve of waits


@styled()
def of_log(log: LogFindings) -> list[RenderedFigure]:
    """Draws the figures that the log has the data for."""
    drawn = [_periods(log) if log.changes else _means(log)]
    has_waits = any(waits.total for waits in log.comparison.evidence.censoring.waits)
    return [*drawn, _waits(log)] if has_waits else drawn


def _means(log: LogFindings) -> RenderedFigure:
    """Draws each arm's mean with its interval."""
    arms = log.arms.head(dot_plots.MAX_ROWS)
    chart = dot_plots.chart_with_rows([line(name, 70)] for name in arms["arm"])
    points = arms.select("mean", learner="arm", low="mean_low", high="mean_high")
    dot_plots.estimates(chart, points, hollow=~arms["may_be_best"], colour=colour("skipper"))
    scales.fit_axis(
        chart.axes, "x", [*arms["mean_low"], *arms["mean_high"]], line(log.measure, 50), log=False
    )
    note = f"With {percent(log.comparison.confidence)} intervals.{_left_out(log, arms.height)}"
    return chart.render(
        "profile_arms", "The arms in the log", note, "A hollow dot is an arm that is not the best."
    )


def _periods(log: LogFindings) -> RenderedFigure:
    """Draws each arm's mean in each period, in a band that is its interval."""
    chart, shown = Chart(), _colours(log)
    for name, own_colour in shown.items():
        own = log.periods.filter(pl.col("arm") == name).drop_nulls("mean")
        x = own.select("first_row", "last_row").to_numpy().ravel()
        mean, low, high = np.repeat(own.select("mean", "mean_low", "mean_high").to_numpy(), 2, axis=0).T
        chart.axes.fill_between(x, low, high, color=own_colour, alpha=0.15, linewidth=0)
        line_plots.line(chart, chart.axes, x, mean, line(name, 40), color=own_colour)
    chart.axes.xaxis.set_major_formatter(scales.Ticks())
    chart.axes.set(xlabel="row of the log", ylabel=line(log.measure, 30))
    note = f"With {percent(log.comparison.confidence)} intervals.{_left_out(log, len(shown))}"
    return chart.render("profile_arms", "The arms over time", note, "A step is a change that a test found.")


def _waits(log: LogFindings) -> RenderedFigure:
    """Draws, for each arm, the share of its rows that have had feedback within each time."""
    chart, shown, times = Chart(), _colours(log), log.plays.times
    assert times is not None
    waits = dict(zip(log.plays.arm_names, log.comparison.evidence.censoring.waits, strict=True))
    end = 1.5 * max(own.quantile(0.99) for own in waits.values()) or 1.0
    unit, length = "the log's unit of time", 1.0
    if times.unit_seconds is not None:
        lengths = {f"{name}s": seconds / times.unit_seconds for name, seconds in SECONDS.items()}
        unit = next((name for name, length in lengths.items() if end >= 3 * length), "seconds")
        length = lengths[unit]
    for name, own_colour in shown.items():
        x = np.linspace(0, min(end, waits[name].follow_up), POINTS)
        line_plots.line(
            chart, chart.axes, x / length, 100 * waits[name].within(x), line(name, 40), color=own_colour
        )
    chart.axes.xaxis.set_major_formatter(scales.Ticks())
    chart.axes.set(
        xlabel=f"wait, in {unit}", ylabel="% of rows with feedback", xlim=(0, None), ylim=(0, None)
    )
    note = f"Kaplan-Meier estimates, so a young row counts only up to its age.{_left_out(log, len(shown))}"
    caption = "A curve that is still rising at its end belongs to an arm with more feedback to come."
    return chart.render("profile_waits", "How soon each arm's feedback comes", note, caption)


def _colours(log: LogFindings) -> dict[str, str]:
    """Returns a colour for each of the leading arms."""
    return dict(zip(log.arms["arm"], PALETTE, strict=False))


def _left_out(log: LogFindings, shown: int) -> str:
    return f" The leading {shown} of {log.arms.height:,} arms." if shown < log.arms.height else ""
