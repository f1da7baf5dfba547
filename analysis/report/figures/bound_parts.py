"""The figures that look inside a bound: its terms, and the oracle bound against its threshold."""

import numpy as np
import polars as pl
import seaborn as sns
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.report.figures import dot_plots, line_plots, scales, style
from lagbandit.analysis.report.figures.chart import Chart, RenderedFigure
from lagbandit.analysis.report.view import View

_TERMS = {  # each term's label, and its colour from Paul Tol's light scheme
    "skipped": ("skipped rounds", "#FFAABB"),
    "penalty": ("penalty, ln K / η", "#77AADD"),
    "variance": ("variance", "#EEDD88"),
    "delay": ("delay", "#44BB99"),
    "other": ("other", "#DDDDDD"),
}


@style.styled()
def terms(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
    """Draws each guarantee on one problem as a stacked bar of its terms, with regret on the same scale."""
    learners = list(view.top_learners(cells, dot_plots.MAX_ROWS // 2))
    bars = _shares_of_bounds(view, cells.filter(pl.col("learner_label").is_in(learners)))
    chart = dot_plots.chart_with_rows(
        (learner, f"{bound} = {formatting.number(value)}")
        for learner, bound, value in bars.select("learner_label", "bound", "value").iter_rows()
    )
    chart.axes.use_sticky_edges = False
    if colours := {term: colour for term, (_, colour) in _TERMS.items() if (bars[term] != 0).any()}:
        shares = bars.select(*colours).with_row_index("row").unpivot(index="row")
        sns.histplot(
            y=shares["row"].cast(pl.Int64).to_numpy(),
            weights=shares["value"].to_numpy(),
            hue=shares["variable"].to_numpy(),
            hue_order=list(colours)[::-1],  # seaborn stacks from the last
            palette=colours,
            multiple="stack",
            discrete=True,
            shrink=0.5,
            alpha=1,
            linewidth=0,
            legend=False,
            ax=chart.axes,
        )
    chart.legend |= {_TERMS[term][0]: Patch(color=colour) for term, colour in colours.items()}
    dot_plots.estimates(chart, bars, colour=style.INK)
    chart.legend["regret"] = Line2D([], [], color=style.INK, marker="o")
    scales.fit_axis(chart.axes, "x", [0, 1], "share of the bound")
    caption = f"{len(learners)} of {cells.height:,} learners and variants."
    title = f"Terms of each bound: {view.title(cells)}"
    return chart.render(name, title, view.method(bars), caption if len(learners) < cells.height else "")


@style.styled()
def oracle(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
    """Draws the oracle objective against its threshold b on one problem, and each regret as a level line."""
    cell = cells.row(0, named=True)
    curve = oracle_curve(view, cell["cell"])
    thresholds, objective = curve["threshold"], curve["objective"] + cell["arms"] * np.log(cell["arms"])
    learner_of = view.top_learners(cells, line_plots.MAX_LINES // 2)
    colours = style.shades(learner_of, style.learner_colours(view.cells["learner"]))
    shown = cells.filter(pl.col("learner_label").is_in(list(colours)))
    regrets = shown.select(line="learner_label", mean="regret_mean", low="regret_low", high="regret_high")
    ends = pl.DataFrame({"x": [thresholds.min(), thresholds.max()]})
    chart = Chart()
    line_plots.means(chart, chart.axes, regrets.join(ends, how="cross", maintain_order="left_right"), colours)
    line_plots.line(chart, chart.axes, thresholds, objective, "oracle bound at threshold b", color=style.INK)
    best = cell["oracle_threshold"]
    (chart.legend[f"least, at b = {formatting.number(best)}"],) = chart.axes.plot(
        best, cell["oracle_rate"], "o", color=style.INK, markerfacecolor="white", markersize=5, zorder=5
    )
    scales.fit_axis(chart.axes, "x", thresholds, "threshold b")
    scales.fit_axis(chart.axes, "y", [*objective, *regrets["mean"]], view.measure(shown))
    caption = (
        "The black curve is the oracle bound's order if delays above b are skipped. Its least value is "
        "oracle_rate. The level lines are the learners' regrets."
    )
    return chart.render(name, f"The oracle bound: {view.title(cells)}", view.method(shown), caption)


def oracle_curve(view: View, cell: str) -> pl.DataFrame:
    """Returns the points of a cell's oracle objective. There are none if an older release stored it."""
    curve = view.stored.long_facts.filter(cell=cell).select("oracle_curve").collect()
    return curve.explode("oracle_curve").drop_nulls().unnest("oracle_curve")


def _shares_of_bounds(view: View, cells: pl.DataFrame) -> pl.DataFrame:
    """Returns a row for each cell and guarantee, with each term and the regret as shares of that bound."""
    return pl.concat(
        cells.with_row_index("order")
        .join(view.stored.cells.select("cell", terms=f"{bound}_terms"), on="cell")
        .filter(pl.col(bound) > 0)
        .select(
            "order",
            "learner_label",
            "learner",
            "seeds",
            pl.lit(bound).alias("bound"),
            pl.col(bound).alias("value"),
            *(pl.col("terms").struct.field(term).fill_null(0) / pl.col(bound) for term in _TERMS),
            **{end: pl.col(f"regret_{end}") / pl.col(bound) for end in ("mean", "low", "high")},
        )
        for bound in GUARANTEES
    ).sort("order", maintain_order=True)
