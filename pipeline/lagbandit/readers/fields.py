"""Classifies a table's fields as values, labels or missing, and parses them into numbers or arms."""

import re
from collections.abc import Sequence

import polars as pl

from lagbandit import limits
from lagbandit.readers.raw_table import ROW, RawTable, listed

_MISSING = r'|""|na|#?n/a|<na>|nan|nat|null|none|\\n|never'
_NUMBER = r"[-+−]?(\d[\d.,'’\s]*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?[-/ ][a-z]{3,9}[-/ ]\d\d|[a-z]{3,9} \d\d?,? \d{4}"
_DATE = rf"([a-z]+, )?({_DAY}|\d\d[a-z]{{3}}\d{{4}}|\d{{8}}T\d\d).*"
_VALUE = re.compile(f"{_NUMBER}|{_DATE}|true|false", re.IGNORECASE)
_QUANTITY = rf"[-(\p{{Sc}}\s]*({_NUMBER})\s*([-)%\p{{Sc}}]|[a-z]{{1,7}})?"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one between thousands
_AMBIGUOUS = r"^[-+−]?[1-9]\d{0,2}[.,]\d{3}$"  # 1.234 and 1,234 are each a fraction or thousands


def is_value(field: str) -> bool:
    """Returns whether the field is a number, a date, true or false."""
    return bool(_VALUE.fullmatch(field))


def is_date(field: str) -> bool:
    return bool(re.fullmatch(_DATE, field, re.IGNORECASE))


def is_label(field: str) -> bool:
    """Returns whether the field is text that is neither a value nor a word for a missing one."""
    return not is_value(field) and not re.fullmatch(_MISSING, field.lower())


def is_missing(fields: pl.Series, placeholders: Sequence[str] = ()) -> pl.Series:
    """Returns which fields are missing or in `placeholders`. A date there covers its whole day."""
    if fields.dtype != pl.String and not placeholders:
        return (fields.fill_nan(None) if fields.dtype.is_float() else fields).is_null()
    words = [_MISSING, *(rf"{pl.escape_regex(word)}([ T]\d+:\d.*)?" for word in placeholders)]
    return fields.cast(pl.String).str.contains(f"(?i)^({'|'.join(words)})$").fill_null(True)


def mostly_quantities(fields: pl.Series) -> bool:
    """Returns whether most fields are meant as numbers, even if they have a unit or a currency."""
    if fields.dtype != pl.String:
        return fields.dtype.is_numeric()
    fields = fields.head(1000)
    quantities = fields.str.contains(f"(?i)^{_QUANTITY}$") & ~fields.str.contains(f"(?i)^{_DATE}$")
    return 2 * quantities.sum() > (~is_missing(fields)).sum()


def to_numbers(table: RawTable, frame: pl.DataFrame, keys: Sequence[str], tip: str = "") -> list[pl.Series]:
    """Returns the columns as numbers, null where missing. Any other field is refused, with `tip`."""
    file = table.file
    decimal = _decimal_mark(table, frame, [key for key in keys if frame[key].dtype == pl.String])
    placeholders = pl.Series(file.placeholders, dtype=pl.String).cast(pl.Float64, strict=False)
    columns = []
    for key in keys:
        numbers = frame[key]
        if not numbers.dtype.is_numeric():
            numbers = _parse(numbers.cast(pl.String), decimal)
        if numbers.has_nulls():
            unread = numbers.is_null() & ~is_missing(frame[key], file.placeholders)
            above_all_numbers = frame.filter(unread & (numbers.cum_count() == 0)).select(ROW, *keys)
            problem = "is not a number" + (" with a decimal comma" if decimal == "comma" else "")
            problem += _header_advice(table, above_all_numbers)
            problem += f". Correct it, or list it in {file.option('missing', '[...]')}. {tip}"
            table.refuse_where(frame, key, unread, problem)
        if placeholders.count():  # compared at the column's own precision
            kind = numbers.dtype if numbers.dtype.is_float() else pl.Float64
            numbers = numbers.set(numbers.cast(kind).is_in(placeholders.cast(kind).implode()), None)
        columns.append(numbers if numbers.dtype.is_integer() else numbers.cast(pl.Float64).fill_nan(None))
    return columns


def names_no_arm(fields: pl.Series, placeholders: Sequence[str]) -> pl.Series:
    """Returns which fields are missing. An arm may be called none or never, unless the user lists that."""
    words = {"none", "never"} - {word.lower() for word in placeholders}
    is_word = fields.cast(pl.String).str.to_lowercase().is_in(list(words)).fill_null(False)
    return is_missing(fields, placeholders) & ~is_word


def to_arms(table: RawTable, frame: pl.DataFrame, key: str) -> pl.Series:
    """Returns the column as `as_arms` does, and refuses a field that names no arm."""
    table.refuse_where(
        frame, key, names_no_arm(frame[key], table.file.placeholders), "names no arm. Correct it."
    )
    return as_arms(table, frame[key], key)


def as_arms(table: RawTable, fields: pl.Series, key: str) -> pl.Series:
    """Returns a column as an Enum of arms' names, ordered by value if they are numbers, else as text."""
    fields = fields.cast(pl.String).str.normalize("NFC").alias(key)
    names = fields.unique().to_frame().sort(pl.col(key).cast(pl.Float64, strict=False), key)[key]
    folded = names.str.normalize("NFKC").str.to_lowercase().str.replace(r"\.0*$", "")
    if len(alike := names.filter(folded.is_duplicated())):
        problem = f"{listed(map(repr, alike))} could be one arm. Spell them alike, or rename one."
        raise table.file.error(problem, column=table.label(key))
    return fields.cast(pl.Enum(names))


def check_arm_count(table: RawTable, key: str, count: int) -> None:
    """Refuses a column of arms that names too few or too many."""
    if count < 2:
        raise table.file.error(
            f"a game needs at least 2 arms, and column '{table.label(key)}' gives {count}."
        )
    limits.refuse_above(limits.ARMS, count, f"The number of arms in {table.file.name}")


def _header_advice(table: RawTable, rows: pl.DataFrame) -> str:
    """Returns how to skip these top rows, if the last has no value and so may belong to the header."""
    if rows.is_empty() or rows[ROW][-1] > table.first_row + 10:
        return ""
    row, *fields = rows.row(-1)
    if any(is_value(str(field)) for field in fields):
        return ""
    options = table.file.option("first_row", row + 1)
    if table.may_have_header and not table.header_is_known:
        options = f"{table.file.option('header', row)} or {options}"
    return f". If row {row} is no round, set {options}"


def _parse(fields: pl.Series, decimal: str) -> pl.Series:
    """Returns the fields as numbers, or null. Integers stay integers, so that nanosecond counts are exact."""
    mark, thousands = _MARKS[decimal]
    if decimal == "comma" or fields.filter(fields != "").cast(pl.Float64, strict=False).has_nulls():
        fields = fields.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
        fields, between = fields.str.replace_all("−", "-"), rf"[{thousands}'’\s]"
        grouped = fields.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({between}\d{{3}})+([{mark}]\d*)?$")
        fields = fields.str.replace_all(between, "").zip_with(grouped, fields)
        fields = fields.str.replace_many([mark, thousands], [".", ","])
    floats, integers = fields.cast(pl.Float64, strict=False), fields.cast(pl.Int64, strict=False)
    return integers if integers.count() == floats.count() else floats


def _decimal_mark(table: RawTable, frame: pl.DataFrame, keys: Sequence[str]) -> str:
    """Returns the decimal mark that the user gave, or else the one under which more fields can be read."""
    if table.file.decimal != "auto":
        return table.file.decimal
    fields = pl.concat([pl.Series(dtype=pl.String), *(frame[key] for key in keys)])
    if not fields.str.contains("," if table.point_is_usual else "[.,]").any():
        return "point"
    unambiguous = fields.filter(~fields.str.contains(_AMBIGUOUS) & fields.str.contains("[.,]")).head(1000)
    as_point, as_comma = (_parse(unambiguous, decimal).count() for decimal in _MARKS)
    if as_point == as_comma:
        problem = f"could be a fraction or thousands. Set {table.file.option('decimal', *_MARKS)}."
        for key in keys:
            table.refuse_where(frame, key, frame[key].str.contains(_AMBIGUOUS), problem)
    return "comma" if as_comma > as_point else "point"
