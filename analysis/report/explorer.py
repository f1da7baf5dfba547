"""Prepares the data for the page's script: each listed cell's curve, bounds, and values to filter by."""

from collections.abc import Iterable

import polars as pl
from markupsafe import Markup

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.labels import SHORT_NAMES
from lagbandit.analysis.report.figures import curve_data
from lagbandit.analysis.report.tables.table import ReportTable
from lagbandit.analysis.report.view import FULL_MEASURE_NAMES, LAI_ROBBINS, View

POINTS = 48  # on a curve
FILTERS = 12


def data(view: View, tables: Iterable[ReportTable]) -> Markup:
    """Returns JSON for a script element: a list with an object for each cell that the tables show."""
    listed = pl.Series([cell for table in tables for cell in table.cells], dtype=pl.String).drop_nulls()
    cells = view.cells.filter(pl.col("cell").is_in(listed.unique().implode()))
    # These verdicts are too many for the page to hold their reasons. Unrefuted ones have their own table.
    plain = pl.col("outcome").is_in(["holds", "vacuous", "unrefuted"]) & pl.col("sense").is_null()
    bounds = (
        view.verdicts.filter(pl.col("row").is_in(cells["position"].implode()), kind="bound")
        .sort("outcome", pl.col("bound").is_in(GUARANTEES), maintain_order=True)
        .with_columns(pl.when(~plain).then(pl.col("reason", "lower", "upper")))
        .group_by("cell")
        .agg(
            bounds=pl.struct(
                "bound", "sense", "outcome", "reason", pl.col("value", "lower", "upper").cast(pl.Float32)
            )
        )
    )
    described = cells.select(
        pl.col("measure").replace(FULL_MEASURE_NAMES),
        *[
            "cell",
            "learner_label",
            "problem_label",
            "instance",
            "seeds",
            "single_run",
            "drawn_table",
            "error",
        ],
        _rounded(LAI_ROBBINS),
        filters=pl.struct(_filters(view, cells)),
    )
    whole = described.join(_curves(view, cells), on="cell", how="left", maintain_order="left")
    text = whole.join(bounds, on="cell", how="left", maintain_order="left").write_json()
    return Markup(text.replace("<", r"\u003c"))


def _curves(view: View, cells: pl.DataFrame) -> pl.DataFrame:
    """Returns at most POINTS + 1 evenly chosen checkpoints of each cell, including the last."""
    place, count = pl.int_range(pl.len()).over("cell"), pl.len().over("cell")
    sharp = cells.select("cell", sharp=view.stored.cells["sharp_curve"].gather(cells["position"])).explode(
        "sharp"
    )
    return (
        curve_data.of_cells(view, cells["cell"])
        .with_columns(place=place, count=count)
        .join(
            sharp.with_columns(place=place, count=count),
            on=["cell", "place", "count"],
            how="left",
            maintain_order="left",
        )
        .filter((pl.col("count") - 1 - pl.col("place")) % (pl.col("count") / POINTS).ceil() == 0)
        .group_by("cell")
        .agg(_rounded("mean"), _rounded("margin", 2), _rounded("sharp").drop_nulls(), t="x")
    )


def _filters(view: View, cells: pl.DataFrame) -> list[pl.Expr]:
    """Returns the columns that tell the listed cells apart, with their values as labels spell them."""
    columns = [
        "learner",
        "losses",
        "delays",
        "arms",
        "horizon",
        "switches",
        *view.labels.parameters,
        "instance",
        "root_seed",
    ]
    varied = [column for column in columns if column == "learner" or cells[column].n_unique() > 1]
    return [view.labels.value(column).alias(SHORT_NAMES.get(column, column)) for column in varied[:FILTERS]]


def _rounded(column: str, digits: int = 4) -> pl.Expr:
    return pl.col(column).round_sig_figs(digits).cast(pl.Float32)
