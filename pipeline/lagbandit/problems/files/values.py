"""Cells to numbers, with a decimal point or a decimal comma, and to the names of arms."""

from collections.abc import Sequence

import polars as pl

from lagbandit.problems.files.cells import is_among, is_missing, is_value
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import ROW, Table

_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one between thousands
_EITHER = r"^[-+−]?[1-9]\d{0,2}[.,]\d{3}$"


def is_absent(source: Source, cells: pl.Series) -> pl.Series:
    """Whether each cell is missing, or spelled as one of `source.missing`. A date covers its whole day."""
    if not source.placeholders:
        return is_missing(cells)
    return is_missing(cells) | is_among(cells, source.placeholders, r"([ T]\d\d?:\d\d.*)?")


def to_numbers(table: Table, frame: pl.DataFrame, keys: Sequence[str], advice: str = "") -> list[pl.Series]:
    """The columns as numbers, null where missing. Any other cell that is no number is refused."""
    source = table.source
    decimal = _decimal(table, frame, [key for key in keys if frame[key].dtype == pl.String])
    placeholders = pl.Series(source.placeholders, dtype=pl.String).cast(pl.Float64, strict=False)
    columns = []
    for key in keys:
        cells = frame[key]
        if cells.dtype == pl.String:
            numbers = _parse(cells, decimal)
            if numbers.has_nulls() and (unread := numbers.is_null() & ~is_absent(source, cells)).any():
                problem = "is not a number" + (" with a decimal comma" if decimal == "comma" else "")
                if unread[0] and not any(is_value(str(cell)) for cell in frame.drop(ROW).row(0)):
                    names, rest = source.option("header", frame[ROW][0]), frame[ROW][0] + 1
                    problem += f". If the row is no round, set {names} or {source.option('first_row', rest)}"
                problem += f". Correct the cell, or list it in {source.option('missing', '[...]')}. {advice}"
                table.refuse(frame, key, unread, problem.rstrip())
        elif cells.dtype.is_numeric() or cells.dtype == pl.Null:
            numbers = cells if cells.dtype.is_integer() or cells.dtype.is_float() else cells.cast(pl.Float64)
        else:
            raise source.error(f"holds {cells.dtype}, not numbers.", column=table.label(key))
        if placeholders.count():  # compared at the column's own precision
            kind = numbers.dtype if numbers.dtype.is_float() else pl.Float64
            numbers = numbers.set(numbers.cast(kind).is_in(placeholders.cast(kind).implode()), None)
        columns.append(numbers.cast(pl.Float64).fill_nan(None) if numbers.dtype.is_float() else numbers)
    return columns


def to_arms(table: Table, frame: pl.DataFrame, key: str) -> pl.Series:
    """An Enum of the names in the column, in order of value if they are numbers and otherwise of text."""
    cells = frame[key].cast(pl.String)
    table.refuse(frame, key, is_absent(table.source, frame[key]), "names no arm. Correct or delete the row.")
    names = cells.unique().to_frame().sort(pl.col(key).cast(pl.Float64, strict=False), key)
    return cells.cast(pl.Enum(names[key]))


def _parse(cells: pl.Series, decimal: str) -> pl.Series:
    """Integers where all are, so that nanosecond counts stay exact; null where a cell is no number."""
    mark, thousands = _MARKS[decimal]
    if decimal == "comma" or cells.cast(pl.Float64, strict=False).null_count():
        cells = cells.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0").str.replace("−", "-")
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
    if table.point_is_usual and not cells.str.contains(",", literal=True).any():
        return "point"
    either = cells.str.contains(_EITHER)
    telling = cells.filter(~either & cells.str.contains("[.,]")).head(1000)
    as_point, as_comma = (_parse(telling, decimal).count() for decimal in _MARKS)
    if as_point == as_comma and either.any():
        column, index = divmod(either.arg_true()[0], frame.height)
        options = " or ".join(source.option("decimal", decimal) for decimal in _MARKS)
        problem = f"could be a fraction or thousands. Name the decimal mark: {options}."
        raise table.cell_error(frame, keys[column], index, problem)
    return "comma" if as_comma > as_point else "point"
