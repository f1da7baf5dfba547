"""Cells to numbers, with a decimal point or a decimal comma."""

from collections.abc import Sequence

import polars as pl

from lagbandit.problems.files.cells import is_missing
from lagbandit.problems.files.table import ROW, Table

_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one between thousands
_EITHER = r"^[-+−]?[1-9]\d{0,2}[.,]\d{3}$"


def to_numbers(table: Table, frame: pl.DataFrame, keys: Sequence[str], advice: str = "") -> list[pl.Series]:
    """The columns as numbers, null where missing. Any other cell that is no number is refused."""
    decimal = _decimal(table, frame, [key for key in keys if frame[key].dtype == pl.String])
    columns = []
    for key in keys:
        cells = frame[key]
        if cells.dtype == pl.String:
            numbers = _parse(cells, decimal)
            if numbers.has_nulls() and (unread := numbers.is_null() & ~is_missing(cells)).any():
                problem = "is not a number" + (" with a decimal comma" if decimal == "comma" else "")
                if unread[0]:
                    problem += f". If this row is the header, set {table.source.group}.header={frame[ROW][0]}"
                table.refuse(frame, key, unread, f"{problem}. {advice or 'Correct the cell.'}")
        elif cells.dtype.is_numeric() or cells.dtype == pl.Null:
            numbers = cells if cells.dtype.is_integer() else cells.cast(pl.Float64)
        else:
            raise table.source.error(f"holds {cells.dtype}, not numbers.", column=table.label(key))
        columns.append(numbers.fill_nan(None) if numbers.dtype.is_float() else numbers)
    return columns


def _parse(cells: pl.Series, decimal: str) -> pl.Series:
    """Integers where all are, so that nanosecond counts stay exact; null where a cell is no number."""
    mark, thousands = _MARKS[decimal]
    if decimal == "comma" or cells.cast(pl.Float64, strict=False).null_count():
        cells = cells.str.replace("−", "-", literal=True)
        between = rf"[{thousands}'’\s]"
        grouped = cells.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({between}\d{{3}})+([{mark}]\d*)?$")
        if grouped.any():
            cells = cells.str.replace_all(between, "").zip_with(grouped, cells)
        if decimal == "comma":
            cells = cells.str.replace_many([",", "."], [".", ","])
    floats, integers = cells.cast(pl.Float64, strict=False), cells.cast(pl.Int64, strict=False)
    return integers if integers.count() == floats.count() else floats


def _decimal(table: Table, frame: pl.DataFrame, keys: Sequence[str]) -> str:
    """The decimal mark that the user gave, or the one under which more cells can be read."""
    source = table.source
    if source.decimal != "auto" or not keys:
        return source.decimal
    cells = pl.concat([frame[key] for key in keys])
    commas = cells.str.contains(",", literal=True).any()
    if table.point_is_usual and not commas:
        return "point"
    either = cells.str.contains(_EITHER)
    telling = cells.filter(~either & cells.str.contains("[.,]")).head(1000)
    as_point, as_comma = (_parse(telling, decimal).count() for decimal in _MARKS)
    if as_point == as_comma and either.any():
        column, index = divmod(either.arg_true()[0], frame.height)
        raise table.cell_error(
            frame,
            keys[column],
            index,
            "could be a fraction or thousands. Name the decimal mark: "
            f"{source.group}.decimal=point or {source.group}.decimal=comma.",
        )
    return "comma" if as_comma > as_point else "point"
