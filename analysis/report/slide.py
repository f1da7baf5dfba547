"""Makes a study's slide: a figure and a table, as `Results.plot` and `Results.table` would."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.report import selection, slide_options
from lagbandit.analysis.report.figures.design import Design
from lagbandit.analysis.report.tables.scores import Scores, score_table
from lagbandit.analysis.report.view import View
from lagbandit.analysis.where import listed, matches
from lagbandit.errors import InputError

if TYPE_CHECKING:
    from lagbandit.analysis.report.figures.chart import RenderedFigure

log = logging.getLogger("lagbandit")

NAME = "slide"  # of its files
FIGURE = f"figures/{NAME}.png"


@dataclass
class Slide:
    """A slide's cells. Overrides may leave its figure or its table impossible, which never stops a report."""

    options: slide_options.SlideOptions
    chosen: selection.Selection
    gaps: list[str] = field(default_factory=list)  # a sentence on each thing that is missing from it

    @classmethod
    def of(cls, view: View) -> "Slide | None":
        """Returns the sweep's slide, or None if its study has none or none of its grids has a result."""
        if not view.about.slide:
            return None
        try:
            options = slide_options.parse(view.about.slide)
        except InputError as error:
            log.warning("This release cannot read the stored slide. %s", error)
            return None
        of_grids = _where(view.cells, {"grids": options.grids} if options.grids else {})
        if not of_grids["regret_mean"].count():
            return None
        cells = _where(of_grids, options.where)
        slide = cls(options, selection.Selection(view, selection.shown(view, cells), options.labels))
        slide.gaps += _unmatched(of_grids, options.where)
        if left := (cells["status"] != "done").sum():
            slide.gaps.append(
                f"{left:,} of its {cells.height:,} cells failed, are unfinished or were pruned."
            )
        if missing := [grid for grid in options.grids if _where(view.cells, {"grids": grid}).is_empty()]:
            slide.gaps.append(f"This sweep leaves out some of its grids: {', '.join(missing)}.")
        return slide

    def table(self) -> Scores | None:
        """Returns the table, or adds to `gaps` why there is none."""
        options = self.options.table
        try:
            chosen = self._with_bounds(options.bounds)
            self.gaps += _unmatched(chosen.cells, options.where)
            if (cells := _where(chosen.cells, options.where)).is_empty():
                raise InputError(f"None of its cells has a result and matches {options.where}.")
            chosen = replace(chosen, cells=cells)
            scores = score_table(chosen, options.rows, options.columns, options.y, options.ratios)
            return replace(scores, remark=formatting.line(self.options.note))
        except InputError as error:
            self.gaps.append(f"The slide has no table. {error}")
            return None

    def caveat_on_orders(self) -> Iterator[str]:
        """Yields a sentence on the figure's lines that are no bounds, for a page to show above it."""
        return self._with_bounds(self.options.figure.bounds).caveat_on_orders()

    def figure_for_a_phone(self) -> "RenderedFigure | None":
        """Returns the figure in the width of one column, or None if it is no wider than that anyway."""
        design = self.options.figure
        if design.width == "column" or not (design.width or design.panels or len(design.bounds) > 1):
            return None
        return self.figure(replace(design, width="column", across=2, height=1.5))

    def figure(self, design: Design | None = None) -> "RenderedFigure | None":
        """Returns the figure, or adds to `gaps` why there is none."""
        from lagbandit.analysis.report.figures import plot  # Matplotlib is slow to import

        design, remark = design or self.options.figure, formatting.line(self.options.note)
        try:
            chosen = self._with_bounds(design.bounds).with_results()
            design = replace(design, bounds=chosen.bounds)
            return plot.rendered(chosen, design, NAME, self.options.title, remark)
        except InputError as error:
            self.gaps.append(f"The slide has no figure. {error}")
            log.warning("%s", self.gaps[-1])
            return None

    def warn_of_unused_labels(self) -> None:
        written = [*self.options.figure.bounds, *self.options.table.bounds]
        own_bounds = {bound.partition("=")[0].strip() for bound in written}
        labels = {name: text for name, text in self.options.labels.items() if name not in own_bounds}
        selection.warn_of_unused(self.chosen.view, labels)

    def _with_bounds(self, bounds: Sequence[str]) -> selection.Selection:
        if not self.chosen.cells["regret_mean"].count():
            raise InputError(f"None of its cells has a result and matches {self.options.where}.")
        return self.chosen.with_bounds(bounds)


def _unmatched(cells: pl.DataFrame, where: dict) -> Iterator[str]:
    """Yields sentences on each value of `where` that no cell has."""
    for column, values in where.items():
        for value in listed(values):
            if _where(cells, {column: value}).is_empty():
                yield selection.none_has(cells, column, value)


def _where(cells: pl.DataFrame, where: dict) -> pl.DataFrame:
    """Returns the cells that match. As in a ledger, a value that overrides have removed is no error."""
    return cells.filter(pl.lit(True), *(matches(cells, name, values) for name, values in where.items()))
