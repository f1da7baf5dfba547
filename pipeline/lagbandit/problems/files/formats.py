"""Open a file as a `Table`, by its extension."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from lagbandit import limits
from lagbandit.errors import InputError, unknown
from lagbandit.problems.files.grid import block, grid_table
from lagbandit.problems.files.header import Row
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import ROW, Table
from lagbandit.problems.files.text import text_table

_UNREADABLE = (
    OSError,
    EOFError,
    ValueError,
    zlib.error,
    fastexcel.FastExcelError,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


@contextmanager
def open_table(source: Source, wanted: Sequence[str]) -> Iterator[Table]:
    """The file's table. Cells are read on demand, so damage met inside the block becomes an InputError too.

    `wanted` holds the column names that the user gave, which help to find the header.
    """
    try:
        yield _open(source, wanted)
    except InputError:
        raise
    except UnicodeError:
        raise source.error(
            f"this is not {source.encoding} text. Save it as UTF-8, or name its encoding, "
            f"such as {source.group}.encoding=cp1252 or {source.group}.encoding=utf-16."
        ) from None
    except _UNREADABLE as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise source.error(
            f"cannot be read ({reason}). Check that it is whole and its extension right."
        ) from error


def _open(source: Source, wanted: Sequence[str]) -> Table:
    path = Path(source.path).expanduser().absolute()
    if not path.is_file():
        problem = "this is a folder" if path.is_dir() else "there is no such file"
        raise source.error(f"{problem}. Set {source.group}.path to a local file.")
    limits.refuse_above(limits.FILE_BYTES, path.stat().st_size, f"The size in bytes of {source.path}")
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        rows = block(_sheet_rows(source, path))
        return grid_table(source, lambda: [rows], wanted, point_is_usual=True)
    if source.sheet is not None:
        raise source.error(f"only a workbook has sheets. Leave out {source.group}.sheet.")
    if suffix in (".parquet", ".pq"):
        frame = pl.scan_parquet(path, glob=False)
        pandas = json.loads(pl.read_parquet_metadata(path).get("pandas", "{}"))
        table = _typed_table(source, frame, frame.collect_schema().names())
        return replace(table, index=pandas.get("index_columns", ()))
    if suffix == ".npy":
        return _array_table(source, path)
    return text_table(source, path, wanted)


def _typed_table(source: Source, frame: pl.LazyFrame, names: Sequence[str]) -> Table:
    height = frame.select(pl.len()).collect().item()
    if not height or not names:
        raise source.error("there are no rows of data.")
    limits.refuse_above(limits.HORIZON, height, f"The number of rows in {source.path}")

    def batches(keys: Sequence[str]) -> list[pl.DataFrame]:
        limits.refuse_above(
            limits.FILE_BYTES, 8 * height * len(keys), f"The bytes to read from {source.path}"
        )
        return [
            frame.select(pl.nth(int(key) - 1).alias(key) for key in keys)
            .cast({pl.selectors.categorical() | pl.selectors.enum(): pl.String})
            .cast({pl.selectors.boolean(): pl.UInt8})
            .with_columns(pl.col(pl.String).str.strip_chars())
            .with_row_index(ROW, offset=1)
            .collect()
        ]

    return Table(source, {str(i): name.strip() for i, name in enumerate(names, 1)}, batches)


def _array_table(source: Source, path: Path) -> Table:
    array = np.lib.format.open_memmap(path, mode="r")  # a memory map never unpickles
    if array.dtype.names and array.ndim == 1:
        names, columns = list(array.dtype.names), [array[name] for name in array.dtype.names]
    elif not array.dtype.names and array.ndim in (1, 2):
        limits.refuse_above(limits.ARMS, array[:1].size, f"The number of columns in {source.path}")
        columns = list(np.atleast_2d(array.T))
        names = [""] * len(columns)
    else:
        raise source.error(f"the array has shape {array.shape}. Save one with a row for each round.")
    frame = pl.DataFrame({str(i): _native(column) for i, column in enumerate(columns)})
    return _typed_table(source, frame.lazy(), names)


def _native(column: np.ndarray) -> np.ndarray:
    """A copy in a type that Polars takes."""
    return np.array(column, "datetime64[us]" if column.dtype.kind == "M" else column.dtype.newbyteorder("="))


def _sheet_rows(source: Source, path: Path) -> list[Row]:
    book = fastexcel.read_excel(path)

    def load(name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    if source.sheet is None:
        sheets = (load(name, "string") for name in book.sheet_names)
        names = [sheet.name for sheet in sheets if sheet.width and sheet.visible == "visible"]
    else:
        names = [name for name in book.sheet_names if name.casefold() == str(source.sheet).casefold()]
        if not names:
            raise source.error(str(unknown("sheet", source.sheet, book.sheet_names)))
    if len(names) > 1:
        raise source.error(
            f"there are several sheets ({', '.join(names)}). Choose with {source.group}.sheet=NAME."
        )
    if not names:
        return []

    texts, errors = load(names[0], "string").to_arrow_with_errors()
    numbers = load(names[0], "float").to_polars()
    rows = [
        list(map(_sheet_cell, *pair))
        for pair in zip(pl.DataFrame(texts).iter_rows(), numbers.iter_rows(), strict=True)
    ]
    for error in errors.errors if errors else []:  # a failed formula must not pass for an empty cell
        row, column = error.offset_position
        rows[row][column] = "#N/A" if "Error(NA)" in error.detail else "#ERROR"
    return list(enumerate(rows, 1))


def _sheet_cell(text: str | None, number: float | None) -> str:
    """fastexcel rounds to nine decimals when it gives a number as text; this restores the rest."""
    if number is None or (text and text not in ("true", "false") and float(text) == number):
        return text or ""
    return repr(number)
