"""The figures of a search: a game that it found, and how regret / bound grows with T or K."""

from collections.abc import Mapping

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes

from lagbandit.analysis import formatting
from lagbandit.analysis.report.figures import lemmas, line_plots, regret_curves, scales, style
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.view import View
from lagbandit.analysis.search.behaviour import GameSummary
from lagbandit.analysis.search.confirmed import Confirmed
from lagbandit.analysis.search.findings import Findings
from lagbandit.analysis.search.growth import STANDARD_ERRORS, Growth, likely_range
from lagbandit.analysis.stats.points import AXIS_NAMES

_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
MAX_ARMS = len(_COLOURS)
_RISING = "A ratio that keeps rising means that no constant can repair the bound."
_EXACT = "Nothing in a run is random, so every seed gives this."
_READING = "The top two panels are the game. The last shows how likely the learner is to play each arm."


@style.styled()
def game_over_time(game: Confirmed, summary: GameSummary) -> RenderedFigure:
    """Draws a game's losses and delays over time, and the learner's probability of each arm."""
    chart = Chart(0.5, panels=3)
    losses, delays, probabilities = chart.panels
    edges, arms = np.append(0, summary.ends), summary.probabilities.shape[1]
    drawn = np.sort(np.argsort(-summary.probabilities.max(axis=0), kind="stable")[:MAX_ARMS])
    colours = {f"arm {arm + 1}": colour for arm, colour in zip(drawn, _COLOURS, strict=False)}
    for arm, colour in zip(drawn, colours.values(), strict=True):
        _range(losses, edges, summary.losses[:, :, arm], colour)
    _steps(chart, losses, edges, summary.losses[:, 1, drawn], colours)
    _steps(chart, probabilities, edges, summary.probabilities[:, drawn], colours)
    _range(delays, edges, summary.delays, style.INK)
    delays.stairs(summary.delays[:, 1], edges, baseline=None, color=style.INK, linewidth=1.1)
    for axes, label in zip(
        chart.panels, ["each arm's\nloss", "delay", "learner's\nprobability"], strict=True
    ):
        top = max(summary.delays.max(), 1) if axes is delays else 1
        axes.set(xlim=(0, game.horizon), ylim=(-0.06 * top, 1.06 * top), ylabel=label)
        axes.locator_params(axis="x", nbins=5, integer=True)
        axes.locator_params(axis="y", nbins=3, integer=axes is delays)
        axes.xaxis.set_major_formatter(scales.Ticks())
        axes.tick_params(labelbottom=axes is probabilities)
    probabilities.set_xlabel("round")
    note = _EXACT if game.exact else f"Probabilities are means of {summary.seeds} seeds."
    if len(summary.ends) < game.horizon:
        rounds = game.horizon / len(summary.ends)
        note += f" Lines are means over about {rounds:.0f} rounds, and bands show the range."
    if arms > MAX_ARMS:
        note += f" Of {arms} arms, the {MAX_ARMS} most played are drawn."
    name = "".join(letter if letter.isalnum() else "_" for letter in game.role)[:60]
    return chart.render(f"search_{name}", f"{game.learner} on {game.role}", note, _READING)


def regret_over_time(findings: Findings) -> RenderedFigure | None:
    """Draws the regret on the main game, for a world that is no table."""
    view = View(findings.results)
    bounds = [*view.claimed, "theorem"][:1]
    return regret_curves.over_time(view, "search_regret", view.played, bounds) if view.played.height else None


def lemma_over_time(findings: Findings, game: Confirmed, number: int) -> RenderedFigure | None:
    """Draws the two sides of the lemma on one of the search's games, if it has a value there."""
    if game.role not in findings.lemma_results or game.regret is None:
        return None
    name, results = findings.lemma_results[game.role]
    view = View(results)
    check = view.lemmas.filter(bound=name).row(0, named=True)
    return lemmas.over_time(view, f"search_lemma_{number}", check)


@style.styled()
def ratio_against_size(growth: Growth, is_order: bool) -> RenderedFigure:
    """Draws regret / bound on the hardest game at each T or K. An order of growth has no line at 1."""
    chart, (sizes, games) = Chart(), zip(*growth.points, strict=True)
    ratios = np.array([game.ratio for game in games])
    lows, highs = np.transpose([likely_range(game) for game in games])
    line_plots.line(chart, chart.axes, sizes, ratios, color=_COLOURS[0], marker="o")
    chart.axes.vlines(sizes, lows, highs, color=_COLOURS[0])
    if not is_order:
        chart.legend["the bound"] = chart.axes.axhline(1, color=style.INK, linewidth=0.9)
    if (broken := np.array([game.broken for game in games])).any():
        (chart.legend["violated"],) = chart.axes.plot(
            np.array(sizes)[broken], ratios[broken], "D", color=_COLOURS[1], zorder=3
        )
    scales.fit_axis(chart.axes, "x", sizes, AXIS_NAMES[growth.variable], log=True)
    chart.axes.set_xticks(sizes, [formatting.number(size) for size in sizes])
    scales.fit_axis(chart.axes, "y", [*lows, *highs, *([] if is_order else [1])], "regret / bound")
    seeds = formatting.spread((game.seeds for game in games), "fresh seed")
    note = f"Each has {seeds}. Bars are {STANDARD_ERRORS} standard errors of the mean."
    note = _EXACT if all(game.exact for game in games) else note
    other = f"K = {games[0].arms:,}" if growth.variable == "horizon" else f"T = {games[0].horizon:,}"
    title = f"The hardest game found at each {growth.letter}, with {other}"
    return chart.render(f"search_growth_{growth.letter}", title, note, _RISING if growth.law else "")


def _steps(
    chart: Chart, axes: Axes, edges: np.ndarray, values: np.ndarray, colours: Mapping[str, str]
) -> None:
    """Draws each column of `values` as steps between the `edges`. `colours` names the columns."""
    names = list(colours)
    sns.lineplot(
        x=np.tile(edges, len(names)),
        y=np.vstack([values, values[-1]]).T.ravel(),  # the last step needs an end
        estimator=None,
        hue=np.repeat(names, len(edges)),
        palette=dict(colours),
        size=np.repeat(names, len(edges)),
        sizes=dict.fromkeys(names, 1.1) | {names[0]: 2.2},  # so that two equal lines both show
        drawstyle="steps-post",
        ax=axes,
    )
    chart.take_legend(axes, names)


def _range(axes: Axes, edges: np.ndarray, values: np.ndarray, colour: str) -> None:
    """Shades each step from its least to its largest value. `values` has those around the mean."""
    least, _, largest = values.T
    axes.stairs(largest, edges, baseline=least, fill=True, color=colour, alpha=0.15, linewidth=0)
