"""Open a file as `Records`, by its extension."""

import json
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import fastexcel
import numpy as np
import polars as pl

from lagbandit import limits
from lagbandit.errors import InputError
from lagbandit.readers.layout import FIELDS, laid_out
from lagbandit.readers.records import ROW, Records
from lagbandit.readers.source import Source
from lagbandit.readers.text import text_records

JSON_CHARACTERS = 1 << 29  # it is read whole, at about ten times its size
_UNREADABLE = (OSError, EOFError, ValueError, RecursionError, zlib.error, fastexcel.FastExcelError)
_UNREAD_FORMATS = {
    "mat": "a MATLAB file. Save the table as CSV, with writematrix or writetable.",
    "pkl|pickle|p|joblib|pt": "a pickle, which can run code when read. Save the table as Parquet.",
    "npz|zip|tar|tgz|7z|bz2|xz|zst": "an archive. Unpack it, and name the file inside.",
    "rds|rda|rdata|h5|hdf5|feather|arrow|dta|sav|sas7bdat|db|sqlite": "not read. Save it as Parquet or CSV.",
}


@contextmanager
def open_table(source: Source, wanted: Collection[str]) -> Iterator[Records]:
    """Damage met inside the block is an InputError too. The names in `wanted` help to find the header."""
    try:
        yield _open(source, wanted)
    except InputError:
        raise
    except UnicodeError:
        name = f"name its encoding, such as {source.option('encoding', 'cp1252', 'utf-16')}"
        raise source.error(f"this is not {source.encoding} text. Save it as UTF-8, or {name}.") from None
    except (*_UNREADABLE, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise source.error(f"cannot be read ({cause}). Check that it is whole and named rightly.") from error


def _open(source: Source, wanted: Collection[str]) -> Records:
    if not (path := source.file).is_file():
        problem = "this is a folder" if path.is_dir() else "there is no such file"
        comma = f"""A comma starts a sweep, unless it is quoted twice: "{source.group}.path='a,b.csv'"."""
        raise source.error(f"{problem}. Set {source.group}.path to a local file. {comma}")
    limits.refuse_above(limits.FILE_BYTES, path.stat().st_size, f"The size in bytes of {source.path}")
    extension = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if extension in ("xlsx", "xlsm", "xls", "ods"):
        return _listed(source, _sheet_rows(source), wanted)
    if source.sheet is not None:
        raise source.error(f"only a workbook has sheets. Leave out {source.group}.sheet.")
    if extension in ("parquet", "pq"):
        index = json.loads(pl.read_parquet_metadata(path).get("pandas", "{}")).get("index_columns", ())
        return _typed(source, pl.scan_parquet(path, glob=False), index=index)
    if extension == "npy":
        return _array(source)
    for extensions, problem in _UNREAD_FORMATS.items():
        if extension in extensions.split("|"):
            raise source.error(f"a .{extension} file is {problem}")
    with source.open() as file:
        if extension in ("json", "jsonl", "ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', file.read(100)):
            return _json(source, wanted, lines=extension in ("jsonl", "ndjson"))
    return text_records(source, wanted)


def _typed(source: Source, frame: pl.LazyFrame, named: bool = True, index: Collection[str] = ()) -> Records:
    names = {str(i): name.strip() if named else "" for i, name in enumerate(frame.collect_schema(), 1)}
    frame = frame.slice(0, source.last_row).slice((first_row := source.first_row or 1) - 1)
    if not (height := frame.select(pl.len()).collect().item()):
        raise source.error("there are no rows of data.")
    limits.refuse_above(limits.HORIZON, height, f"The number of rows in {source.path}")

    def batches(keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        limits.refuse_above(limits.FILE_BYTES, 8 * height * len(keys), f"The bytes to read in {source.path}")
        chosen = frame.select(pl.nth(int(key) - 1).alias(key) for key in keys).cast({pl.Boolean: pl.UInt8})
        stripped = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.strip_chars()
        yield chosen.with_columns(stripped).with_row_index(ROW, first_row).collect()

    return Records(source, names, batches, first_row, index=index)


def _listed(source: Source, rows: list[list[str]], wanted: Collection[str]) -> Records:
    frame = pl.DataFrame({FIELDS: rows}, {FIELDS: pl.List(pl.String)}).with_row_index(ROW, 1)
    return laid_out(source, lambda: [frame], wanted, point_is_usual=True)


def _array(source: Source) -> Records:
    array = np.lib.format.open_memmap(source.file, mode="r")  # a memory map never unpickles
    if array.ndim not in (1, 2):
        raise source.error(f"the array has shape {array.shape}. Save one with a row for each round.")
    limits.refuse_above(limits.ARMS, array[:1].size, f"The number of columns in {source.path}")
    names = array.dtype.names or ()
    columns = [array[name] for name in names] or np.atleast_2d(array.T)
    native = [np.array(c, "M8[us]" if c.dtype.kind == "M" else c.dtype.newbyteorder("=")) for c in columns]
    return _typed(source, pl.LazyFrame(native, names or None, orient="col"), named=bool(names))


def _json(source: Source, wanted: Collection[str], lines: bool) -> Records:
    """Numbers are kept as text, so that a column of mixed types is judged field by field, as in a CSV."""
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
    if all(isinstance(row, list) for row in data):
        return _listed(source, [[str(field) for field in row] for row in data], wanted)
    frame = pl.LazyFrame(data, strict=False, infer_schema_length=None)
    named = isinstance(data, dict) or isinstance(data[0], dict)
    return _typed(source, frame.unnest(pl.selectors.struct(), separator="."), named)


def _sheet_rows(source: Source) -> list[list[str]]:
    book = fastexcel.read_excel(source.file)
    load = partial(book.load_sheet, header_row=None, skip_rows=0, dtypes="string")
    names = [name for name in book.sheet_names if name.casefold() == str(source.sheet).casefold()]
    if source.sheet is None:
        sheets = map(load, book.sheet_names)
        names = [sheet.name for sheet in sheets if sheet.width and sheet.visible == "visible"]
    if len(names) != 1:
        choices = ", ".join(names or book.sheet_names)
        raise source.error(f"which sheet ({choices}) holds the data? Set {source.option('sheet', 'NAME')}.")
    texts, errors = load(names[0]).to_arrow_with_errors()
    pairs = zip(pl.DataFrame(texts).rows(), load(names[0], dtypes="float").to_polars().rows(), strict=True)
    rows = [list(map(_unrounded, *pair)) for pair in pairs]
    for error in errors.errors if errors else []:  # a failed formula must not pass for an empty field
        row, column = error.offset_position
        rows[row][column] = "#N/A" if "Error(NA)" in error.detail else "#ERROR"
    return rows


def _unrounded(text: str | None, number: float | None) -> str:
    """fastexcel rounds to nine decimals when it gives a number as text; this restores the rest."""
    exact = number is None or (text and text not in ("true", "false") and float(text) == number)
    return (text or "") if exact else repr(number)
