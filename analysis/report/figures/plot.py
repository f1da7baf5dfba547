"""Draws regret over time, against a swept number or as violins, for `Results.plot` and for the report."""

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import polars as pl
import seaborn as sns
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

from lagbandit import validate
from lagbandit.analysis import formatting
from lagbandit.analysis.report.figures import curve_data, fonts, line_plots, scales, style
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.figures.design import MAX_PANELS, SCALES, Design
from lagbandit.analysis.report.selection import ASYMPTOTE, RATIO, Selection, mapping, name_of, refuse_crowd
from lagbandit.analysis.report.view import HAS_BAD_OUTCOME, View
from lagbandit.analysis.stats.points import AXIS_NAMES, along, averaged
from lagbandit.analysis.stats.twins import is_primary
from lagbandit.errors import InputError

log = logging.getLogger("lagbandit")

MAX_LINES = 32  # in one figure
TIME_SPAN = 1000  # a logarithmic axis of time starts at T over this: before, all play is close to uniform

_WIDTHS = {"column": style.COLUMN, "page": style.PAGE}
_OF_A_POINT = ["cell", "panel", "line", "x", "horizon", "instance", "seeds", "drawn_table", "worst_outcome"]
_OF_A_POINT += ["regret_mean", "regret_low", "regret_high", "position", "single_run"]


class Drawing(NamedTuple):
    """A chart whose panels are drawn, and what is needed to finish it."""

    chart: Chart
    shared: str  # the name of what all its cells have in common
    note: str  # names the seeds and the interval
    colours: dict[str, str]  # of each line

    @property
    def full_note(self) -> str:
        return ". ".join(filter(None, [self.shared, self.note]))


@style.styled()
def figure(selection: Selection, options: Mapping[str, Any], title: str, note: bool) -> Figure:
    """Returns the figure of `Results.plot`. `options` are fields of a Design."""
    known = [*Design.__annotations__, "learners", "where", "labels", "title", "note"]
    for name in options:
        validate.choice("option of plot", name, known)
    design, maths = (
        Design(**options, bounds=selection.bounds),
        _formulas_among(*selection.labels.values(), title),
    )
    with _with_font(design):
        drawing = draw(selection, design)
        finished = drawing.chart.finish(title, drawing.full_note if note else "", maths)
    if warning := fonts.warning(finished):
        log.warning("%s", warning)
    return finished


@style.styled()
def rendered(selection: Selection, design: Design, name: str, title: str, remark: str) -> RenderedFigure:
    """Returns the same figure for a page, which shows the `title` above it. The `remark` starts its note."""
    maths = _formulas_among(*selection.labels.values())
    with _with_font(design):
        drawing = draw(selection, design)
        caveats = () if design.y == RATIO else selection.caveat_on_orders()  # ratios have it already
        on_orders = " ".join(f"{sentence}." for sentence in caveats)
        note = f"{remark}\n{'With ' * bool(drawing.shared)}{drawing.full_note} {on_orders}".strip()
        return replace(drawing.chart.render(name, "", note, "", maths), title=title)


def _formulas_among(*labels: str) -> list[str]:
    """Returns the labels that have a formula, or raises InputError if one cannot be typeset."""
    maths = [text for text in labels if formatting.MATHS.search(text)]
    for text in maths:
        try:
            MathTextParser("path").parse(text)
        except ValueError:
            raise InputError(f"Matplotlib cannot typeset the formula in the label '{text}'.") from None
    return maths


def _with_font(design: Design) -> AbstractContextManager:
    """Returns a context in which the design's font supplies the characters that the usual ones lack."""
    families = style.FONTS if design.font is None else [*style.FONTS, fonts.checked(design.font)]
    return rc_context({"font.family": families})


def draw(selection: Selection, design: Design) -> Drawing:
    """Draws the selected cells, in as many panels and lines as the design asks for."""
    selection = replace(selection, bounds=design.bounds).having(design.y)
    view, (cells, shared) = selection.view, _assign_lines_and_panels(selection, design)
    if design.x == "t" and design.xscale == "auto" and curve_data.has_long_steps(view, cells):
        design = replace(
            design, xscale="log"
        )  # on a linear axis, the last few steps would be the whole curve
    xlog, ylog = _logarithmic(design)
    if design.y == RATIO:
        points, sentences = _ratios(selection, cells, design)
        bounds, panels = (
            curve_data.bounds_at_end(view, cells, []),
            points["panel"].unique(maintain_order=True),
        )
    else:
        points, bounds, method = _points(selection, cells, design)
        sentences, panels = [method], cells["panel"].unique(maintain_order=True)
    colours = _colours(view, cells.filter(pl.col("line").is_in(points["line"].implode())), design)
    chart, across = _empty_chart(len(panels), design)
    title_letters = (style.LETTERS_PER_INCH - 3) * max(0.7, chart.figure.get_figwidth() / across - 0.3)
    xlabel = selection.label(design.x, AXIS_NAMES.get(design.x, "round t" if design.x == "t" else design.x))
    bound_labels = {name: selection.name_of_bound(name) for name in design.bounds}
    for index, (panel, axes) in enumerate(zip(panels, chart.panels, strict=True)):
        axes.set_title(style.wrapped(panel, title_letters))
        own = points.filter(panel=panel)
        if design.x == "learner":
            _violins(chart, axes, own, colours)
        else:
            drawn = own.sort("x", maintain_order=True).filter(line_plots.evenly_spaced().over("line"))
            line_plots.means(chart, axes, drawn, colours)
            suffix = " at T" if design.x == "t" else ""
            line_plots.bounds(chart, axes, bounds.filter(panel=panel), colours, bound_labels, suffix)
            scales.fit_axis(axes, "x", own["x"], xlabel if index + across >= len(panels) else "", log=xlog)
            if design.x != "t":
                scales.ticks_at(axes, own["x"])
        ylabel = _ylabel(selection, cells.filter(panel=panel), design)
        if index % across and ylabel == _ylabel(selection, cells, design):
            ylabel = ""
        in_view = pl.lit(True) if design.sharey else pl.col("panel") == panel
        heights = bounds.filter(in_view)["value"]
        if design.y == RATIO:
            axes.axhline(1, color=style.INK, linewidth=0.6)
            heights = pl.Series([1.0])
        scales.fit_axis(axes, "y", points.filter(in_view)["mean"], ylabel, heights, log=ylog)
    chart.figure.align_ylabels()
    if design.sharey:
        lows, highs = zip(*(axes.get_ylim() for axes in chart.panels), strict=True)
        for axes in chart.panels[1:]:
            axes.sharey(chart.axes)
        chart.axes.set_ylim(min(lows), max(highs))
    tops = {panel: axes.get_ylim()[1] for panel, axes in zip(panels, chart.panels, strict=True)}
    off_the_scale = any(value > tops[panel] for panel, value in bounds.select("panel", "value").iter_rows())
    sentences += _caveats(view, cells, bounds, off_the_scale)
    return Drawing(chart, shared, ". ".join(sentences) + ".", colours)


def _ylabel(selection: Selection, cells: pl.DataFrame, design: Design) -> str:
    if design.y != RATIO:
        return selection.name_of_y(design.y, cells)
    bound = design.bounds[0] if len(design.bounds) == 1 else "bound"
    return selection.label(RATIO, selection.name_of_ratio(bound))


def _logarithmic(design: Design) -> tuple[bool | None, bool | None]:
    """Returns whether the x and y axes are logarithmic. None leaves that to the range of the values."""
    x, y = SCALES[design.xscale], SCALES[design.yscale]
    if design.x == "horizon":
        return x is not False, y is not False if design.y in ("regret", RATIO) else y
    if design.x in ("t", "learner") and not x:
        return False, bool(y)
    return x, y


def _assign_lines_and_panels(selection: Selection, design: Design) -> tuple[pl.DataFrame, str]:
    """Returns the cells with their `line`, `panel` and `x`, and the name of what they all have in common.

    `x` is the swept number, or else the horizon.
    """
    view, x = selection.view, design.x
    swept = x not in ("t", "learner")
    cells = along(view.labels, selection.cells, x) if swept else selection.cells.with_columns(x="horizon")
    if cells.is_empty():
        validate.choice("x", x, ["t", *view.results.summary.columns])
        raise InputError(f"No chosen cell has a number for {x}, so it cannot be the x axis.")
    if swept and cells["x"].n_unique() == 1 and (advice := view.labels.advice_on_clash(x)):
        raise InputError(f"Every chosen cell has {x}={cells['x'][0]:g}. {advice}")
    placed = Selection(view, cells, selection.labels)
    lines, panels, shared = placed.split(design.lines, design.panels, [] if x == "learner" else [x])
    refuse_crowd(panels, MAX_PANELS, "panels")
    refuse_crowd(lines, MAX_LINES, "lines")
    return cells.with_columns(line=lines.replace("", "regret"), panel=panels), shared


def _points(
    selection: Selection, cells: pl.DataFrame, design: Design
) -> tuple[pl.DataFrame, pl.DataFrame, str]:
    """Returns the points of the lines, the points of the bounds, and a sentence that names the interval."""
    view = selection.view
    if design.bounds and (design.x == "learner" or design.y not in ("regret", "realised_regret")):
        raise InputError("Bounds are drawn only beside curves of regret.")
    if design.x == "learner":
        runs, name = curve_data.runs(view, cells, design.y), design.y.removeprefix("record.")
        return runs, curve_data.bounds_at_end(view, cells, []), f"Each seed's {name} at T"
    if design.x != "t":
        cells = _at_drawn_points(cells)
        if design.y == "regret":
            points = averaged(cells, ["panel", "line", "x"], view.about.confidence)
        else:
            points = curve_data.means_at_end(view, cells, design.y)
        return points, curve_data.bounds_at_end(view, cells, design.bounds), view.method(points)
    points, method = curve_data.over_time(view, cells, design.y)
    bounds = curve_data.bounds_over_time(view, cells, points, design.bounds)
    late = (
        pl.col("x") * TIME_SPAN >= pl.col("x").max().over("panel") if design.xscale == "log" else pl.lit(True)
    )
    return points.filter(late), bounds.filter(late), method


def _ratios(selection: Selection, cells: pl.DataFrame, design: Design) -> tuple[pl.DataFrame, list[str]]:
    """Returns the points of regret / bound, and the sentences of the note. Each bound has its own panels."""
    if design.x in ("t", "learner"):
        raise InputError("A ratio is taken at T, so its x is a swept number, such as horizon or delays.d.")
    ratios = curve_data.ratios_at_end(selection.view, _at_drawn_points(cells), design.bounds)
    caveats, points = list(selection.caveats_on_bounds(ratios)), ratios.drop_nulls("mean")
    if points.is_empty():
        raise InputError(f"No chosen cell has a ratio to draw. {'. '.join(caveats)}.")
    if len(design.bounds) > 1:
        names = {bound: selection.name_of_bound(bound) for bound in design.bounds}
        parts = pl.col("panel").replace("", None), pl.col("bound").replace(names)
        points = points.with_columns(panel=pl.concat_str(parts, separator=": ", ignore_nulls=True))
        refuse_crowd(points["panel"], MAX_PANELS, "panels")
    sentences = [selection.view.method(points)]
    if points["value_error"].count():
        sentences.append("Where the bound varies too, the ratio is of the two means")
    for (probability,), own in points.drop_nulls("probability").group_by("probability", maintain_order=True):
        lines = ", ".join(own["line"].unique(maintain_order=True))
        sentences.append(f"For {lines}, the ratio to a bound on one run is of its {probability:g} quantile")
        if own["high"].null_count():
            sentences.append("Where its runs are too few for an upper limit, it has no band")
    return points, [*sentences, *caveats]


def _at_drawn_points(cells: pl.DataFrame) -> pl.DataFrame:
    """Returns the cells of the points that are drawn against a swept number, counting twins once."""
    cells = cells.select(*_OF_A_POINT, curve_data.LAI_ROBBINS).filter(is_primary("panel", "line", "x"))
    return pl.concat(map(_thinned, cells.partition_by("panel", "line")))


def _colours(view: View, cells: pl.DataFrame, design: Design) -> dict[str, str]:
    """Returns each line's colour: the user's for that line, or else the palette's, or else its learner's."""
    lines = cells.group_by("line", maintain_order=True).agg(pl.col("learner", "learner_label").unique())
    palette, chosen = design.palette, design.colours
    if isinstance(chosen, str) and palette is None:
        palette, chosen = chosen, None
    if palette is None and lines["learner"].list.len().max() == 1:
        learner_of = dict(zip(lines["line"], lines["learner"].list.first(), strict=True))
        colours = style.shades(learner_of, style.learner_colours(view.cells["learner"]))
    else:
        first = style.PALETTE if palette is None else _palette(palette, lines.height)
        colours = dict(zip(lines["line"], style.extended(first, lines.height), strict=True))
    for name, colour in mapping("colours", chosen, '{"skipper": "red"}').items():
        if not is_color_like(colour):
            raise InputError(f"'{colour}' is not a colour. Write one as 'red' or '#0072B2'.")
        named = [line for line, *groups in lines.iter_rows() if name_of(name) in (line, *chain(*groups))]
        if not named:
            log.warning(
                "The colour for '%s' names no line. The lines are: %s.", name_of(name), ", ".join(colours)
            )
        if len(named) > 1:  # a learner's variants must still differ
            colours |= style.shades(dict.fromkeys(named, ""), {"": colour})
        else:
            colours |= dict.fromkeys(named, colour)
    return colours


def _palette(name: str, count: int) -> list[str]:
    try:
        return sns.color_palette(name, count).as_hex()
    except (ValueError, TypeError):
        raise InputError(f"'{name}' is not one of seaborn's palettes, such as 'colorblind'.") from None


def _empty_chart(panels: int, design: Design) -> tuple[Chart, int]:
    """Returns an empty chart, and how many panels stand side by side in it."""
    width = design.width or ("column" if panels == 1 else "page")
    width = _WIDTHS[width] if isinstance(width, str) else width
    rows = math.ceil(panels / max(1, int(width / 1.7)))
    across = int(design.across or math.ceil(panels / rows))
    height = design.height or max(0.4, min(1.9, 0.62 * width / across + 0.15))
    return Chart(height, width, panels, across), across


def _thinned(line: pl.DataFrame) -> pl.DataFrame:
    """Keeps a line's cells at evenly spaced values of x, and at some values with a bad outcome."""
    values = [each.select("x").unique().sort("x") for each in (line, line.filter(HAS_BAD_OUTCOME))]
    kept = pl.concat(each.filter(line_plots.evenly_spaced()) for each in values)
    return line.join(kept, on="x", how="semi", maintain_order="left")


def _violins(chart: Chart, axes: Axes, runs: pl.DataFrame, colours: dict[str, str]) -> None:
    """Draws the distribution of each line's regret over its runs, with the quartiles."""
    lines = runs["line"].to_numpy()
    sns.violinplot(
        x=lines,
        y=runs["mean"].to_numpy(),
        order=list(colours),
        hue=lines,
        hue_order=list(colours),
        palette=colours,
        saturation=1,
        density_norm="width",
        cut=0,
        inner="quart",
        linewidth=0.5,
        legend=True,
        ax=axes,
    )
    axes.set_xticks([])
    chart.take_legend(axes, colours)


def _caveats(view: View, cells: pl.DataFrame, bounds: pl.DataFrame, off_the_scale: bool) -> Iterator[str]:
    """Yields a sentence for each way in which the figure could be misread."""
    single = cells.filter("single_run", pl.col("instance").n_unique().over("line", "problem_label") == 1)
    if single.height:
        yield f"A single run on one drawn table: {', '.join(single['line'].unique(maintain_order=True))}"
    drawn = bounds["bound"].unique().to_list()
    of_runs = view.verdicts.filter(pl.col("bound").is_in(drawn), pl.col("probability").is_not_null())
    with_probability = of_runs.join(cells.select("cell", "line"), on="cell", maintain_order="left")
    for bound, sense, lines in (
        with_probability.group_by("bound", "sense", maintain_order=True)
        .agg(pl.col("line").unique(maintain_order=True))
        .head(3)
        .iter_rows()
    ):
        yield f"For {', '.join(lines)}, {bound} bounds one run {sense}, and not the mean"
    if curve_data.LAI_ROBBINS in drawn:
        yield ASYMPTOTE
    if off_the_scale:
        yield "Some bounds lie above the scale"
