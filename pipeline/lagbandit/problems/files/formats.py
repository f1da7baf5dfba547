"""Open a file as a `Table`, by its extension."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import fastexcel
import numpy as np
import polars as pl
import pyarrow as pa

from lagbandit import limits
from lagbandit.errors import InputError, unknown
from lagbandit.problems.files.layout import CELLS, grid_table
from lagbandit.problems.files.source import Source
from lagbandit.problems.files.table import ROW, Table
from lagbandit.problems.files.text import text_table

JSON_CHARACTERS = 1 << 29  # it is read whole, at about ten times its size
_UNREADABLE = (OSError, EOFError, ValueError, RecursionError, zlib.error, fastexcel.FastExcelError)
_UNREAD_FORMATS = {
    r"\.mat": "a MATLAB file. Save the table as CSV, with writematrix or writetable.",
    r"\.(pkl|pickle|p|joblib|pt)": "a pickle, which can run code when read. Save the table as Parquet.",
    r"\.npz": "an archive of arrays. Save the one that you need with numpy.save.",
    r"\.(zip|tar|tgz|7z|bz2|xz|zst)": "an archive. Unpack it, and name the file inside.",
    r"\.(rds|rda|rdata|h5|hdf5|feather|arrow|dta|sav|sas7bdat|db|sqlite)": "a format that is not read. "
    "Save the table as Parquet or CSV.",
}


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
            f"this is not {source.encoding} text. Save it as CSV in UTF-8, or name its encoding, "
            f"such as {source.group}.encoding=cp1252 or {source.group}.encoding=utf-16."
        ) from None
    except (*_UNREADABLE, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise source.error(f"cannot be read ({cause}). Check that it is whole and named rightly.") from error


def _open(source: Source, wanted: Sequence[str]) -> Table:
    path = source.file
    if not path.is_file():
        problem = "this is a folder" if path.is_dir() else "there is no such file"
        raise source.error(
            f"{problem}. Set {source.group}.path to a local file. "
            f"""A comma starts a sweep, unless it is quoted twice: "{source.group}.path='a,b.csv'"."""
        )
    limits.refuse_above(limits.FILE_BYTES, path.stat().st_size, f"The size in bytes of {source.path}")
    name = path.name.lower().removesuffix(".gz")
    if name.endswith((".xlsx", ".xlsm", ".xls", ".ods")):
        rows = _sheet_rows(source)
        return grid_table(source, lambda: [rows], wanted, point_is_usual=True)
    if source.sheet is not None:
        raise source.error(f"only a workbook has sheets. Leave out {source.group}.sheet.")
    if name.endswith((".parquet", ".pq")):
        pandas = json.loads(pl.read_parquet_metadata(path).get("pandas", "{}"))
        table = _typed_table(source, pl.scan_parquet(path, glob=False))
        return replace(table, index=pandas.get("index_columns", ()))
    if name.endswith(".npy"):
        return _array_table(source)
    if name.endswith((".json", ".jsonl", ".ndjson")):
        return _json_table(source, lines=not name.endswith(".json"))
    for extensions, problem in _UNREAD_FORMATS.items():
        if re.search(f"{extensions}$", name):
            raise source.error(f"this is {problem}")
    with source.open() as file:
        is_json = re.match(r'\s*(\[\s*)?\{\s*"', file.read(100))
    return _json_table(source, lines=False) if is_json else text_table(source, wanted)


def _typed_table(source: Source, frame: pl.LazyFrame, named: bool = True) -> Table:
    names, first_row = frame.collect_schema().names(), source.first_row or 1
    frame = frame.slice(0, source.last_row).slice(first_row - 1)
    height = frame.select(pl.len()).collect().item()
    if not height or not names:
        raise source.error("there are no rows of data.")
    limits.refuse_above(limits.HORIZON, height, f"The number of rows in {source.path}")

    def batches(keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        limits.refuse_above(limits.FILE_BYTES, 8 * height * len(keys), f"The bytes to read in {source.path}")
        yield (
            frame.select(pl.nth(int(key) - 1).alias(key) for key in keys)
            .cast({pl.selectors.categorical() | pl.selectors.enum(): pl.String})
            .cast({pl.selectors.boolean(): pl.UInt8})
            .with_columns(pl.col(pl.String).str.strip_chars())
            .with_row_index(ROW, offset=first_row)
            .collect()
        )

    by_key = {str(i): name.strip() if named else "" for i, name in enumerate(names, 1)}
    return Table(source, by_key, batches, first_row)


def _array_table(source: Source) -> Table:
    array = np.lib.format.open_memmap(source.file, mode="r")  # a memory map never unpickles
    if array.dtype.names and array.ndim == 1:
        columns = {name: array[name] for name in array.dtype.names}
    elif not array.dtype.names and array.ndim in (1, 2):
        limits.refuse_above(limits.ARMS, array[:1].size, f"The number of columns in {source.path}")
        columns = {str(i): column for i, column in enumerate(np.atleast_2d(array.T))}
    else:
        raise source.error(f"the array has shape {array.shape}. Save one with a row for each round.")
    frame = pl.DataFrame({name: _native(column) for name, column in columns.items()})
    return _typed_table(source, frame.lazy(), named=bool(array.dtype.names))


def _native(column: np.ndarray) -> np.ndarray:
    """A copy in a type that Polars takes."""
    return np.array(column, "datetime64[us]" if column.dtype.kind == "M" else column.dtype.newbyteorder("="))


def _json_table(source: Source, lines: bool) -> Table:
    """Numbers are kept as text, so that a column of mixed types is judged cell by cell, as in a CSV."""
    with source.open() as file:
        text = file.read(JSON_CHARACTERS + 1)
    limits.refuse_above(JSON_CHARACTERS, len(text), f"The number of characters in {source.path}")
    if (lines and not text.startswith("[")) or re.search(r"[]}]\s*\n\s*[\[{]", text):
        text = "[" + re.sub(r"(?<=\S)(?=\s*\n\s*\S)", ",", text) + "]"
    data = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    if isinstance(data, dict):  # columns by name, or one list of records beside facts about it
        data = {name: column for name, column in data.items() if isinstance(column, list)}
    if not data or not isinstance(data, list | dict):
        raise source.error('there is no list of records, like [{"a": 1, "b": 2}, {"a": 3, "b": 4}].')
    if isinstance(data, list) and all(isinstance(row, list) for row in data):
        rows = [["NA" if cell is None else str(cell) for cell in row] for row in data]
        return grid_table(source, lambda: [_block(rows)], [], point_is_usual=True)
    frame = pl.DataFrame(data, strict=False, infer_schema_length=None).lazy()
    named = isinstance(data, dict) or isinstance(data[0], dict)
    return _typed_table(source, frame.unnest(pl.selectors.struct(), separator="."), named)


def _block(rows: list[list[str]]) -> pl.DataFrame:
    frame = pl.DataFrame({CELLS: pl.Series(pa.array(rows, pa.list_(pa.string())))}).with_row_index(ROW, 1)
    return frame.filter(pl.col(CELLS).list.join("").str.contains(r"\S"))


def _sheet_rows(source: Source) -> pl.DataFrame:
    book = fastexcel.read_excel(source.file)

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
        choose = source.option("sheet", "NAME")
        raise source.error(f"there are several sheets ({', '.join(names)}). Choose with {choose}.")
    if not names:
        return _block([])

    texts, errors = load(names[0], "string").to_arrow_with_errors()
    pairs = zip(pl.DataFrame(texts).iter_rows(), load(names[0], "float").to_polars().iter_rows(), strict=True)
    rows = [list(map(_sheet_cell, *pair)) for pair in pairs]
    for error in errors.errors if errors else []:  # a failed formula must not pass for an empty cell
        row, column = error.offset_position
        rows[row][column] = "#N/A" if "Error(NA)" in error.detail else "#ERROR"
    return _block(rows)


def _sheet_cell(text: str | None, number: float | None) -> str:
    """fastexcel rounds to nine decimals when it gives a number as text; this restores the rest."""
    if number is None or (text and text not in ("true", "false") and float(text) == number):
        return text or ""
    return repr(number)
