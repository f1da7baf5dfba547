"""The search's page, and its figures."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lagbandit.analysis import formatting
from lagbandit.analysis.report import templating
from lagbandit.analysis.report.figures import plotting, style
from lagbandit.analysis.search.confirmed import Confirmed
from lagbandit.analysis.search.findings import Findings, GameSummary
from lagbandit.analysis.search.growth import STANDARD_ERRORS, Growth, likely_range
from lagbandit.invocation import command_line

ARMS = 6  # drawn
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]


def files(findings: Findings, command: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    pictures = {
        game.role: _portrait(game, findings.portraits[game.role])
        for game in findings.examples
        if game.role in findings.portraits
    }
    growth = [_growth(each, findings.is_order) for each in findings.growths if len(each.points) > 1]
    typed = command_line(command)
    yield (
        "search.html",
        templating.render(
            "search.html", __package__, findings=findings, pictures=pictures, growth=growth, command=typed
        ),
    )
    for picture in (*pictures.values(), *growth):
        yield from picture.files()


@style.styled()
def _portrait(game: Confirmed, portrait: GameSummary) -> style.RenderedFigure:
    chart = style.Chart(0.85, style.PAGE, panels=3)
    losses, delays, probabilities = chart.panels
    edges, arms = np.append(0, portrait.ends), portrait.probabilities.shape[1]
    telling = np.sort(np.argsort(-portrait.probabilities.max(axis=0), kind="stable")[:ARMS])
    for arm, colour in zip(telling, _COLOURS, strict=False):
        width = 2.2 if arm == telling[0] else 1.1  # so that equal lines both show
        _steps(losses, edges, portrait.losses[:, :, arm], colour, width)
        probabilities.stairs(portrait.probabilities[:, arm], edges, baseline=None, color=colour, lw=width)
        chart.key(f"arm {arm + 1}", color=colour)
    _steps(delays, edges, portrait.delays, style.INK, 1.1)
    for axes, label in zip(chart.panels, ["loss", "delay", "probability"], strict=True):
        top = max(portrait.delays.max(), 1) if axes is delays else 1
        axes.set(xlim=(0, game.horizon), ylim=(-0.06 * top, 1.06 * top), ylabel=label)
        axes.locator_params(axis="x", integer=True)
        axes.locator_params(axis="y", nbins=3, integer=axes is delays)
        axes.xaxis.set_major_formatter(plotting.tick)
        axes.tick_params(labelbottom=axes is probabilities)
    probabilities.set_xlabel("round")
    method = f"Probabilities are means of {portrait.seeds} seeds."
    if len(portrait.ends) < game.horizon:
        rounds = game.horizon / len(portrait.ends)
        method += f" Lines are means over about {rounds:.0f} rounds, and bands show the range."
    if arms > ARMS:
        method += f" Of {arms} arms, the {ARMS} most played are drawn."
    name = "".join(letter if letter.isalnum() else "_" for letter in game.role)[:60]
    return chart.picture(f"search_{name}", f"The game: {game.measured}", method)


def _steps(axes: Axes, edges: np.ndarray, values: np.ndarray, colour: str, width: float) -> None:
    least, mean, largest = values.T
    axes.stairs(largest, edges, baseline=least, fill=True, color=colour, alpha=0.15, linewidth=0)
    axes.stairs(mean, edges, baseline=None, color=colour, linewidth=width)


@style.styled()
def _growth(growth: Growth, is_order: bool) -> style.RenderedFigure:
    chart, (sizes, games) = style.Chart(), zip(*growth.points, strict=True)
    ratios, (lows, highs) = (
        np.array([game.ratio for game in games]),
        np.transpose(list(map(likely_range, games))),
    )
    chart.axes.errorbar(sizes, ratios, [ratios - lows, highs - ratios], color=_COLOURS[0], marker="o")
    if not is_order:
        chart.axes.axhline(1, color=style.INK, linewidth=0.9)
        chart.key("the bound", color=style.INK, linewidth=0.9)
    if (broken := np.array([game.broken for game in games])).any():
        appearance: dict[str, Any] = {"color": _COLOURS[1], "marker": "D", "linestyle": "none"}
        chart.axes.plot(np.array(sizes)[broken], ratios[broken], zorder=3, **appearance)
        chart.key("violated", **appearance)
    label = f"{growth.variable} {growth.letter}"
    other = f"K = {games[0].arms:,}" if growth.variable == "horizon" else f"T = {games[0].horizon:,}"
    plotting.scale(chart.axes, "x", sizes, label, log=True)
    chart.axes.set_xticks(sizes, [formatting.number(size) for size in sizes])
    plotting.scale(chart.axes, "y", [*lows, *highs, *([] if is_order else [1])], "regret / bound")
    seeds = formatting.spread((game.seeds for game in games), "fresh seed")
    method = f"Each has {seeds}. Bars are {STANDARD_ERRORS} standard errors of the mean."
    title = f"The hardest game found at each {growth.letter}, with {other}"
    return chart.picture(f"search_growth_{growth.letter}", title, method)
