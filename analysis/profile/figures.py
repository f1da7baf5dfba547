"""The figures of a profile."""

import numpy as np

from lagbandit.analysis.formatting import number
from lagbandit.analysis.profile.facts import Profile
from lagbandit.analysis.report.figures import plotting
from lagbandit.analysis.report.figures.style import GREY, INK, Chart, RenderedFigure, colour, styled

BLUE = colour("skipper")


@styled()
def pictures(profile: Profile) -> list[RenderedFigure]:
    drawn = [_tail(profile), _outstanding(profile), _oracle(profile)]
    return [*drawn, _learners(profile)] if profile.simulated else drawn


def _tail(profile: Profile) -> RenderedFigure:
    chart, tail = Chart(), profile.tail
    chart.axes.step(tail["delay"], 100 * tail["later"], where="post", color=BLUE)
    plotting.scale(chart.axes, "x", tail["delay"], "delay d, in rounds")
    chart.axes.set(ylabel="% of rounds that wait longer", xlim=(0, None), ylim=(0, None))
    caption = "Feedback that never comes counts as arriving in the last round."
    return chart.picture("profile_delays", "The distribution of delays", "Exact, over all rounds.", caption)


def _outstanding(profile: Profile) -> RenderedFigure:
    chart, counts = Chart(), profile.outstanding
    chart.axes.fill_between(counts["t"], counts["least"], counts["most"], color=BLUE, linewidth=1)
    chart.axes.xaxis.set_major_formatter(plotting.tick)
    chart.axes.yaxis.set_major_formatter(plotting.tick)
    chart.axes.set(xlabel="round t", ylabel="rounds outstanding", ylim=(0, None))
    caption = "The area under this curve is D. A steady climb means feedback that never comes."
    method = "The least and most within each stretch of rounds."
    return chart.picture("profile_outstanding", "Outstanding feedback over time", method, caption)


def _oracle(profile: Profile) -> RenderedFigure:
    chart, curve = Chart(1.4), profile.oracle
    objective = curve["objective"] + profile.arms * np.log(profile.arms)
    chart.axes.plot(curve["threshold"], objective, color=BLUE)
    chart.axes.plot(profile.oracle_threshold, profile.oracle_rate, "o", color=INK)
    plotting.scale(chart.axes, "y", objective, "oracle objective", log=True)
    chart.key(f"least at b = {number(profile.oracle_threshold)}", marker="o", linestyle="", color=INK)
    below = chart.below(0.7)
    below.plot(curve["threshold"], 100 * curve["skipped"] / profile.horizon, color=GREY)
    below.set(ylabel="% skipped")
    plotting.scale(below, "x", curve["threshold"], "threshold b", log=True)
    caption = "The oracle bound without its constants. Its b is for theory, and is not a recommendation."
    method = "S_b + b ln K + (KT + D_b) / b + K ln K, exact."
    return chart.picture("profile_oracle", "The oracle curve", method, caption)


def _learners(profile: Profile) -> RenderedFigure:
    rows = profile.table.frame.drop_nulls("regret").head(30)
    chart = plotting.rows([label] for label in rows["learner"])
    plotting.estimates(
        chart, rows.select(learner="name", mean="regret", low="regret_low", high="regret_high")
    )
    chart.axes.plot(rows["guarantee"].cast(float), range(rows.height), "|", color=INK, markersize=7)
    chart.axes.axvline(profile.worst_regret, color=GREY, linestyle=":")
    plotting.scale(chart.axes, "x", [*rows["regret"], *rows["guarantee"], profile.worst_regret], "regret")
    chart.key("regret", marker="o", color=BLUE)
    chart.key("guarantee", marker="|", linestyle="", color=INK, markersize=7)
    chart.key("worst play", linestyle=":", color=GREY)
    method = f"Mean of {profile.learners['seeds'].max()!s} seeds and its confidence interval."
    return chart.picture(
        "profile_learners", "Regret and guarantees, before tuning", method, f"On losses={profile.losses}."
    )
