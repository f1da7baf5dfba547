"""A sweep's frames, with the names by which a reader knows its cells."""

from functools import cached_property

import polars as pl

from lagbandit.analysis.formulas.symbols import with_symbols
from lagbandit.analysis.labels import Labels
from lagbandit.analysis.stats.comparisons import average, pair
from lagbandit.store.schema import Stored


class Named:
    """A `player` is a learner with its parameters, and a `game` is a problem. Both are text."""

    def __init__(
        self,
        stored: Stored,
        summary: pl.DataFrame,
        finals: pl.DataFrame,
        verdicts: pl.DataFrame,
        scaling: pl.DataFrame,
    ) -> None:
        self.about, self.labels, self.verdicts = stored.about, Labels(summary, stored.cells), verdicts
        self._stored, self._summary, self.finals, self._scaling = stored, summary, finals, scaling

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The summary, with `player`, `game`, `grids` as a list, and what the ledger's formulas read."""
        cells = with_symbols(self._summary, self._stored, [str(self.about.ledger)])
        cells = cells.hstack(self.labels.pieces.drop("cell"))
        return cells.with_columns(
            *self._stored.cells.select("grids", "varying"),
            learner_label=self.labels.learner(),
            problem_label=self.labels.problem(),
        )

    @cached_property
    def scaling(self) -> pl.DataFrame:
        """The series that span several horizons or are controls, with `player` and `game`."""
        names = self.cells.unique("series").select(
            "series", "learner_label", problem_label=self.labels.problem("horizon")
        )
        shown = self._scaling.filter((pl.col("horizons") > 1) | pl.col("expect").is_not_null())
        return shown.join(names, on="series", maintain_order="left")

    def with_rows(self, cells: pl.DataFrame) -> pl.DataFrame:
        """These cells with the `row` by which `finals` knows them."""
        return cells.join(
            self._summary.select("cell").with_row_index("row"), on="cell", maintain_order="left"
        )

    def contests(self, cells: pl.DataFrame) -> pl.DataFrame:
        """These cells alone, paired with each problem's best: on the average, if they have instances."""
        chosen, confidence = pl.col("cell").is_in(cells["cell"].implode()), self.about.confidence
        summary = self._summary.with_columns(pl.when(chosen, instances_failed=0).then("regret_mean"))
        averages = average(summary, confidence).drop_nulls("reference")
        return averages if averages.height else pair(summary, self.finals, confidence)
