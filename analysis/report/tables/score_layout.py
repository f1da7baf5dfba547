"""Lays out the entries of `Scores` in rows and columns, and writes their numbers."""

from collections.abc import Callable, Iterator
from typing import Literal

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report.selection import Selection, refuse_crowd
from lagbandit.analysis.report.tables.columns import computed
from lagbandit.analysis.report.tables.table import Column, ReportTable, Row, StyledText, with_limits

ROWS, COLUMNS = 200, 100  # at most

Side = Literal["row", "column"]
Line = tuple[str, dict[str, StyledText]]  # a row or a column: its name, and its entries by the other's name


def table(frame: pl.DataFrame, selection: Selection, side: Side, means: bool, ratios: bool) -> ReportTable:
    """Returns the table of `frame`. Its `means`, each bound and its `ratios` get rows, or else columns."""
    lines = list(_lines(frame, side, _mean) if means else ())
    for bound in selection.bounds:
        lines += _lines_of_bound(frame.filter(bound=bound), selection, side, ratios)
    refuse_crowd(pl.Series(range(len(lines))), ROWS if side == "row" else COLUMNS, f"{side}s")
    names, others = [name for name, _ in lines], frame[_other(side)].unique(maintain_order=True).to_list()
    grid = [[entries.get(other, StyledText("")) for other in others] for _, entries in lines]
    if side == "column":
        names, others, grid = others, names, [list(row) for row in zip(*grid, strict=True)]

    def column(place: int) -> Column:
        return computed(shortened(others[place]), lambda row: [grid[row["place"]][place]], "number")

    headings = computed("", lambda row: shortened(names[row["place"]]), "row_heading")
    rows = pl.DataFrame({"place": range(len(names))})
    return ReportTable("scores", "", rows, [headings, *map(column, range(len(others)))], limit=ROWS)


def _other(side: Side) -> Side:
    return "column" if side == "row" else "row"


def _lines(frame: pl.DataFrame, side: Side, write: Callable[[Row], StyledText]) -> Iterator[Line]:
    """Yields each row of the entries, or each column."""
    for (name,), entries in frame.group_by(side, maintain_order=True):
        yield str(name), {each[_other(side)]: write(each) for each in entries.iter_rows(named=True)}


def _lines_of_bound(frame: pl.DataFrame, selection: Selection, side: Side, ratios: bool) -> Iterator[Line]:
    """Yields a bound's values, only once if they are the same along the `side`, and then the ratios to it."""
    bound, several = selection.name_of_bound(frame["bound"][0]), frame[side].n_unique() > 1
    values = list(_lines(frame.filter(failed=0), side, _value))
    shared = {other: text for _, entries in values for other, text in entries.items()}
    if all(entries.items() <= shared.items() for _, entries in values):
        yield bound, shared
    else:
        yield from ((f"{name}: {bound}", entries) for name, entries in values)
    for name, entries in _lines(frame, side, _ratio) if ratios else ():
        yield (f"{name}: " if several else "") + selection.name_of_ratio(frame["bound"][0]), entries


def _with_error(mean: float, error: float | None) -> str:
    """A ratio or a recorded number may be far too small or too large for plain decimals."""
    if error is None or mean == 0 or 1e-4 <= abs(mean) < 1e12:
        return formatting.with_error(mean, error)
    return f"{mean:.2e} ± {error:.2g}"


def _mean(entry: Row) -> StyledText:
    if entry["failed"]:
        return StyledText(
            f"failed on {entry['failed']:,} of {entry['cells']:,}" if entry["cells"] > 1 else "failed"
        )
    score = _with_error(entry["mean"], entry["error"]) + ("†" if entry["single_run"] else "")
    return StyledText(score, "bold" if entry["bold"] else "")


def _value(entry: Row) -> StyledText:
    if entry["value"] is None:
        return StyledText("n/a")
    mark = "‡" if entry["probability"] else ""
    return StyledText(_with_error(entry["value"], entry["value_error"]) + mark)


def _ratio(entry: Row) -> StyledText:
    if entry["failed"]:
        return _mean(entry)
    if entry["ratio"] is None:
        return StyledText("n/a")
    if entry["probability"] and entry["ratio_error"] is None:
        return StyledText(with_limits(entry, "ratio") + "‡")
    mark = "‡" if entry["probability"] else "†" if entry["single_run"] else ""
    return StyledText(_with_error(entry["ratio"], entry["ratio_error"]) + mark)
