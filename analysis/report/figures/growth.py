"""Regret as a curve: over time, or against a swept number."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from lagbandit.analysis import words
from lagbandit.analysis.intervals import student
from lagbandit.analysis.points import AXIS_NAMES, averaged
from lagbandit.analysis.report import look, marks
from lagbandit.analysis.report.look import Chart, Picture
from lagbandit.analysis.report.view import BAD, View
from lagbandit.analysis.verdicts import GUARANTEES

TIME_SPAN = 1000  # curves start at T over this, since earlier all play is close to uniform

_OFF_THE_SCALE = " Some bounds lie above the scale."
_GUARANTEE_STYLES: dict[str, dict[str, Any]] = {
    "theorem": {"color": look.GREY, "linestyle": (0, (4, 2)), "linewidth": 1.0},
    "sharp": {"color": look.GREY, "linestyle": (0, (1, 1.5)), "linewidth": 1.0},
}
_FORMULA_STYLES = [
    {"color": look.INK, "linestyle": "solid", "linewidth": 0.7},
    {"color": look.INK, "linestyle": (0, (6, 2, 1, 2)), "linewidth": 0.8},
    {"color": look.GREY, "linestyle": (0, (9, 2)), "linewidth": 1.0},
    {"color": look.GREY, "linestyle": (0, (4, 1.5, 1, 1.5, 1, 1.5)), "linewidth": 1.0},
]


@look.styled()
def against(view: View, name: str, cells: pl.DataFrame, axis: str, bounds: Sequence[str]) -> Picture:
    """Regret at T against `axis`, beside `bounds`. The cells come from `along`, and share their `game`."""
    colours = look.shades(view.foremost(cells, marks.LINES))
    caption = _selection(len(colours), cells["player"].n_unique())
    lines = [cells.filter(player=player) for player in colours]
    if any(line["x"].n_unique() > marks.POINTS for line in lines):
        caption += f" {marks.POINTS} evenly chosen values are drawn, and some with bad news if any."
    chart, drawn = Chart(), pl.concat(map(_thinned, lines))
    points = averaged(drawn, ["player", "x"], view.about.confidence).sort("x")
    for index, player in enumerate(colours):
        marks.curve(chart, points.filter(player=player), player, colours[player], index)
    values = _values(view, drawn, bounds).group_by("bound", "player", "x").agg(pl.col("value").mean())
    _bound_lines(chart, values.sort("player", "x"), bounds, colours)
    label = AXIS_NAMES.get(axis, axis)
    top = marks.scale(chart.axes, "y", points["mean"], "regret", values["value"], log=axis == "horizon")
    caption += _OFF_THE_SCALE * (values["value"] > top).any()
    bottom = _skipping(view, chart, drawn) if axis == "learner.beta" else chart.axes
    marks.scale(bottom, "x", points["x"], label, log=axis == "horizon")
    if (ticks := points["x"].unique()).len() <= 7 and bottom.get_xscale() != "linear":
        bottom.set_xticks(ticks.to_list())
    return chart.picture(
        name, f"Regret against {label}: {cells['game'][0]}", view.method(points), caption.strip()
    )


@look.styled()
def over_time(view: View, name: str, cells: pl.DataFrame, bounds: Sequence[str]) -> Picture:
    """Regret round by round on one problem, with `sharp` as a curve and the other `bounds` at T."""
    colours = look.shades(view.foremost(cells, marks.LINES))
    caption = _selection(len(colours), cells["player"].n_unique())
    cells = cells.filter(pl.col("player").is_in(list(colours))).unique(
        "player", keep="first", maintain_order=True
    )
    facts = view.stored.cells.select("cell", "sharp_curve", "restart_rounds")
    curves, chart = _curves(view, cells), Chart()
    heights: list[float] = []
    keys = {}
    for index, cell in enumerate(cells.join(facts, on="cell", maintain_order="left").iter_rows(named=True)):
        points = curves.filter(cell=cell["cell"])
        colour: dict[str, Any] = {"color": colours[cell["player"]]}
        marks.curve(chart, marks.thinned(points), cell["player"], colour["color"], index)
        x = points["x"].to_numpy()
        if "sharp" in bounds and len(sharp := (cell["sharp_curve"] or [])[-len(x) :]) == len(x):
            keys["sharp"] = _GUARANTEE_STYLES["sharp"]
            chart.axes.plot(x, sharp, **(keys["sharp"] | colour))
            heights += sharp
        if restarts := [t for t in cell["restart_rounds"] or [] if t >= x[0]]:
            keys["restart"] = {"color": look.GREY, "marker": "|", "markersize": 9, "linestyle": "none"}
            chart.axes.plot(
                restarts, _on_curve(restarts, x, points["mean"].to_numpy()), **(keys["restart"] | colour)
            )
    for label, style in keys.items():
        chart.key(label, **style)
    finals = [bound for bound in bounds if bound != "sharp"]
    for bound, marker in zip(finals, cycle("<*XPh")):
        if (values := _values(view, cells.with_columns(x="horizon"), [bound])).height:
            edges = [colours[player] for player in values["player"]] if bound in GUARANTEES else look.INK
            chart.axes.scatter(
                values["x"], values["value"], 24, "white", marker=marker, edgecolors=edges, zorder=4
            )
            chart.key(
                f"{bound} at T", color=look.INK, marker=marker, markerfacecolor="white", linestyle="none"
            )
            heights += values["value"].to_list()
    marks.scale(chart.axes, "x", curves["x"], "round t")
    top = marks.scale(chart.axes, "y", curves["mean"], "regret", heights)
    caption += _OFF_THE_SCALE * any(height > top for height in heights)
    sample = f"Mean of {words.spread(cells['seeds'], 'seed')}, in a pointwise {view.level} Student band"
    return chart.picture(name, f"Regret over time: {view.title(cells)}", sample, caption)


def _thinned(line: pl.DataFrame) -> pl.DataFrame:
    even, bad = (marks.thinned(each.select("x").unique().sort("x")) for each in (line, line.filter(BAD)))
    return line.join(pl.concat([even, bad]), on="x", how="semi")


def _selection(drawn: int, there: int) -> str:
    return (
        f"{drawn} of {there:,} learners and variants, any with bad news among them." if drawn < there else ""
    )


def _curves(view: View, cells: pl.DataFrame) -> pl.DataFrame:
    regret, mean = pl.col("regret"), pl.col("mean")
    margin = student(pl.col("n"), (1 - view.about.confidence) / 2) * pl.col("sd") / pl.col("n").sqrt()
    return (
        view.results.traces.filter(
            pl.col("cell").is_in(cells["cell"].to_list()), pl.col("t") * TIME_SPAN >= pl.col("horizon")
        )
        .group_by("cell", x="t")
        .agg(n=pl.len(), mean=regret.mean(), sd=regret.std())
        .collect(engine="streaming")
        .with_columns(low=mean - margin, high=mean + margin)
        .sort("x")
    )


def _on_curve(rounds: list[int], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Heights on the straight segments of a log-log plot."""
    return np.sinh(np.interp(np.log(rounds), np.log(x), np.arcsinh(y)))


def _values(view: View, cells: pl.DataFrame, bounds: Sequence[str]) -> pl.DataFrame:
    stated = view.verdicts.select("cell", "bound", "value").filter(pl.col("bound").is_in(bounds))
    return cells.select("cell", "player", "x").join(stated.drop_nulls(), on="cell").sort("cell")


def _bound_lines(chart: Chart, values: pl.DataFrame, bounds: Sequence[str], colours: dict[str, str]) -> None:
    """A guarantee takes its learner's colour. A formula is black or grey, and drawn once if shared."""
    formula_styles = cycle(_FORMULA_STYLES)
    for bound in bounds:
        lines = values.filter(bound=bound).group_by("player", maintain_order=True).agg("x", "value")
        if lines.is_empty():
            continue
        style: dict[str, Any]
        if own := bound in GUARANTEES:
            style = _GUARANTEE_STYLES[bound]
        else:
            style, lines = next(formula_styles), lines.unique(["x", "value"], maintain_order=True)
        for player, x, value in lines.iter_rows():
            colour = {"color": colours[player]} if own else {}
            chart.axes.plot(x, value, marker="_" if len(x) == 1 else "", **(style | colour))
        chart.key(bound, **style)


def _skipping(view: View, chart: Chart, cells: pl.DataFrame) -> Axes:
    """S_beta and D_beta of the first instance, at the stored thresholds, in a panel under the regret."""
    first, b = cells.sort("instance")["cell"][0], pl.col("threshold")
    curve = (
        view.stored.cells.filter(cell=first)["oracle_curve"][0]
        .struct.unnest()
        .filter(
            (b.shift(-1) > cells["x"].min()).fill_null(True), (b.shift(1) < cells["x"].max()).fill_null(True)
        )
    )
    axes = chart.below(0.9)
    for column, label, colour, marker in (
        ("skipped", "S_β, rounds skipped", look.INK, "."),
        ("kept_delay", "D_β, delay kept", look.GREY, "x"),
    ):
        style: dict[str, Any] = {"color": colour, "marker": marker, "linewidth": 0.5, "markersize": 2.8}
        axes.plot(curve["threshold"], curve[column], **style)
        chart.key(label, **style)
    marks.scale(axes, "y", [*curve["skipped"], *curve["kept_delay"]], "rounds")
    return axes
