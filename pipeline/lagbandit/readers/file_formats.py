"""Opens a file as a `RawTable`, in the format that its extension names."""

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
from lagbandit.readers.delimited_text import open_text
from lagbandit.readers.input_file import InputFile
from lagbandit.readers.layout import FIELDS, table_of_rows
from lagbandit.readers.raw_table import ROW, RawTable

JSON_CHARACTERS = 1 << 29  # JSON is read whole, at about ten times its size
_UNREADABLE = (OSError, EOFError, ValueError, RecursionError, zlib.error, fastexcel.FastExcelError)
_UNREAD_FORMATS = {
    "mat": "a MATLAB file. Save the table as CSV, with writematrix or writetable.",
    "pkl|pickle|p|joblib|pt": "a pickle, which can run code when read. Save the table as Parquet.",
    "npz|zip|tar|tgz|7z|bz2|xz|zst": "an archive. Unpack it, and name the file inside.",
    "rds|rda|rdata|h5|hdf5|feather|arrow|dta|sav|sas7bdat|db|sqlite": "not read. Save it as Parquet or CSV.",
}


@contextmanager
def open_table(file: InputFile, wanted: Collection[str]) -> Iterator[RawTable]:
    """Yields the file's table. The column names in `wanted` help to find its header.

    The rows are read later, inside the `with` block, so damage that is met there becomes an InputError too.
    """
    try:
        yield _open(file, wanted)
    except InputError:
        raise
    except UnicodeError:
        name = f"name its encoding, such as {file.option('encoding', 'cp1252', 'utf-16')}"
        raise file.error(f"this is not {file.encoding} text. Save it as UTF-8, or {name}.") from None
    except (*_UNREADABLE, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise file.error(f"cannot be read ({cause}). Check that it is whole and named rightly.") from error


def _open(file: InputFile, wanted: Collection[str]) -> RawTable:
    if not (path := file.absolute_path).is_file():
        problem = "this is a folder" if path.is_dir() else "there is no such file"
        comma = f"""A comma starts a sweep, unless it is quoted twice: "{file.group}.path='a,b.csv'"."""
        raise file.error(f"{problem}. Set {file.group}.path to a local file. {comma}")
    limits.refuse_above(limits.FILE_BYTES, path.stat().st_size, f"The size in bytes of {file.name}")
    extension = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if extension in ("xlsx", "xlsm", "xls", "ods"):
        return _table_of_lists(file, _sheet_rows(file), wanted)
    if file.sheet is not None:
        raise file.error(f"only a workbook has sheets. Leave out {file.group}.sheet.")
    if extension in ("parquet", "pq"):
        return _open_parquet(file)
    if extension == "npy":
        return _open_array(file)
    for extensions, problem in _UNREAD_FORMATS.items():
        if extension in extensions.split("|"):
            raise file.error(f"a .{extension} file is {problem}")
    if extension in ("json", "jsonl", "ndjson") or _starts_with_json_record(file):
        return _open_json(file, wanted, is_lines=extension in ("jsonl", "ndjson"))
    return open_text(file, wanted)


def _table_of_frame(
    file: InputFile, frame: pl.LazyFrame, named: bool = True, index_names: Collection[str] = ()
) -> RawTable:
    """Returns the table of a format that has columns of its own, so that no header need be found."""
    names = {str(i): name.strip() if named else "" for i, name in enumerate(frame.collect_schema(), 1)}
    first_row = file.first_row or 1
    frame = frame.slice(0, file.last_row).slice(first_row - 1)
    if not (height := frame.select(pl.len()).collect().item()):
        raise file.error("there are no rows of data.")
    limits.refuse_above(limits.HORIZON, height, f"The number of rows in {file.name}")

    def batches(keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        limits.refuse_above(limits.FILE_BYTES, 8 * height * len(keys), f"The bytes to read in {file.name}")
        chosen = frame.select(pl.nth(int(key) - 1).alias(key) for key in keys).cast({pl.Boolean: pl.UInt8})
        stripped = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.strip_chars()
        yield chosen.with_columns(stripped).with_row_index(ROW, first_row).collect()

    return RawTable(file, names, batches, first_row, index_names=index_names)


def _table_of_lists(file: InputFile, rows: list[list[str]], wanted: Collection[str]) -> RawTable:
    frame = pl.DataFrame({FIELDS: rows}, {FIELDS: pl.List(pl.String)}).with_row_index(ROW, 1)
    return table_of_rows(file, lambda: [frame], wanted, point_is_usual=True)


def _open_parquet(file: InputFile) -> RawTable:
    from_pandas = json.loads(pl.read_parquet_metadata(file.absolute_path).get("pandas", "{}"))
    frame = pl.scan_parquet(file.absolute_path, glob=False)
    return _table_of_frame(file, frame, index_names=from_pandas.get("index_columns", ()))


def _open_array(file: InputFile) -> RawTable:
    array = np.lib.format.open_memmap(file.absolute_path, mode="r")  # a memory map never unpickles
    if array.ndim not in (1, 2):
        raise file.error(f"the array has shape {array.shape}. Save one with a row for each round.")
    limits.refuse_above(limits.ARMS, array[:1].size, f"The number of columns in {file.name}")
    names = array.dtype.names or ()
    columns = [array[name] for name in names] or np.atleast_2d(array.T)
    native = [np.array(c, "M8[us]" if c.dtype.kind == "M" else c.dtype.newbyteorder("=")) for c in columns]
    return _table_of_frame(file, pl.LazyFrame(native, names or None, orient="col"), named=bool(names))


def _starts_with_json_record(file: InputFile) -> bool:
    with file.open() as stream:
        return bool(re.match(r'\s*(\[\s*)?\{\s*"', stream.read(100)))


def _open_json(file: InputFile, wanted: Collection[str], is_lines: bool) -> RawTable:
    with file.open() as stream:
        text = stream.read(JSON_CHARACTERS + 1)
    limits.refuse_above(JSON_CHARACTERS, len(text), f"The number of characters in {file.name}")
    data = _parse_json(text, is_lines)
    if isinstance(data, dict):  # columns by name, or one list of records beside facts about it
        data = {name: column for name, column in data.items() if isinstance(column, list)}
    if not data or not isinstance(data, list | dict):
        raise file.error('there is no list of records, like [{"a": 1, "b": 2}, {"a": 3, "b": 4}].')
    if all(isinstance(row, list) for row in data):
        return _table_of_lists(file, [[str(field) for field in row] for row in data], wanted)
    frame = pl.LazyFrame(data, strict=False, infer_schema_length=None)
    named = isinstance(data, dict) or isinstance(data[0], dict)
    return _table_of_frame(file, frame.unnest(pl.selectors.struct(), separator="."), named)


def _parse_json(text: str, is_lines: bool) -> object:
    """Returns the JSON value in the text or, if each line holds one, the list of them.

    Numbers stay text, so that a column of mixed types is judged field by field, as in a CSV. Polars' JSON
    readers would refuse NaN, a list of values and a list of rows.
    """
    parse = partial(json.loads, parse_float=str, parse_int=str, parse_constant=str)
    if not is_lines or text.startswith("["):
        try:
            return parse(text)
        except json.JSONDecodeError as error:
            another_record_follows = error.msg == "Extra data" and text[error.pos] in "[{"
            if not another_record_follows:
                raise
    # Blank lines stay, so that an error gives the right line.
    items = "\n".join(f"{line}," if line.strip() else "" for line in text.split("\n"))
    return parse(f"[{items.rstrip().removesuffix(',')}]")


def _sheet_rows(file: InputFile) -> list[list[str]]:
    """Returns the cells of the chosen sheet, or of the only one that holds data, as text."""
    book = fastexcel.read_excel(file.absolute_path)
    load = partial(book.load_sheet, header_row=None, skip_rows=0, dtypes="string")
    names = [name for name in book.sheet_names if name.casefold() == str(file.sheet).casefold()]
    if file.sheet is None:
        sheets = map(load, book.sheet_names)
        names = [sheet.name for sheet in sheets if sheet.width and sheet.visible == "visible"]
    if len(names) != 1:
        choices = ", ".join(names or book.sheet_names)
        raise file.error(f"which sheet ({choices}) holds the data? Set {file.option('sheet', 'NAME')}.")
    texts, errors = load(names[0]).to_arrow_with_errors()
    pairs = zip(pl.DataFrame(texts).rows(), load(names[0], dtypes="float").to_polars().rows(), strict=True)
    rows = [list(map(_unrounded, *pair)) for pair in pairs]
    for error in errors.errors if errors else []:  # a failed formula must not pass for an empty field
        row, column = error.offset_position
        rows[row][column] = "#N/A" if "Error(NA)" in error.detail else "#ERROR"
    return rows


def _unrounded(text: str | None, number: float | None) -> str:
    """Returns a cell as text with all its digits. fastexcel's own text has at most nine decimals."""
    if number is None:
        return text or ""
    if text and text not in ("true", "false") and float(text) == number:
        return text
    return repr(number)
