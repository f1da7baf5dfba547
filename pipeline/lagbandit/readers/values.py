"""What a field holds: nothing, a label, or a number with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence

import polars as pl

from lagbandit.readers.records import ROW, Records, listed

_MISSING = r"|na|#?n/a|<na>|nan|nat|null|none|\\n|never"
_NUMBER = r"[-+−]?(\d[\d.,'’\s]*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?[-/ ][a-z]{3,9}[-/ ]\d\d|[a-z]{3,9} \d\d?,? \d{4}"
_DATE = rf"([a-z]+, )?({_DAY}|\d\d[a-z]{{3}}\d{{4}}|\d{{8}}T\d\d).*"
_VALUE = re.compile(f"{_NUMBER}|{_DATE}|true|false", re.IGNORECASE)
_QUANTITY = rf"[-(\p{{Sc}}\s]*({_NUMBER})\s*([-)%\p{{Sc}}]|[a-z]{{1,7}})?"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one between thousands
_EITHER = r"^[-+−]?[1-9]\d{0,2}[.,]\d{3}$"


def is_value(field: str) -> bool:
    return bool(_VALUE.fullmatch(field))


def is_label(field: str) -> bool:
    return not is_value(field) and not re.fullmatch(_MISSING, field.lower())


def is_missing(fields: pl.Series, placeholders: Sequence[str] = ()) -> pl.Series:
    """A placeholder that is a date covers its whole day."""
    if fields.dtype != pl.String and not placeholders:
        return (fields.fill_nan(None) if fields.dtype.is_float() else fields).is_null()
    words = [_MISSING, *(rf"{pl.escape_regex(word)}([ T]\d+:\d.*)?" for word in placeholders)]
    return fields.cast(pl.String).str.contains(f"(?i)^({'|'.join(words)})$").fill_null(True)


def mostly_quantities(fields: pl.Series) -> bool:
    """Whether most fields are meant as numbers, even if a unit or a currency makes them unreadable."""
    if fields.dtype != pl.String:
        return fields.dtype.is_numeric()
    fields = fields.head(1000)
    quantities = fields.str.contains(f"(?i)^{_QUANTITY}$") & ~fields.str.contains(f"(?i)^{_DATE}$")
    return 2 * quantities.sum() > (~is_missing(fields)).sum()


def to_numbers(records: Records, frame: pl.DataFrame, keys: Sequence[str], tip: str = "") -> list[pl.Series]:
    """The columns as numbers, null where missing. Any other field that is no number is refused."""
    source = records.source
    decimal = _decimal(records, frame, [key for key in keys if frame[key].dtype == pl.String])
    placeholders = pl.Series(source.placeholders, dtype=pl.String).cast(pl.Float64, strict=False)
    columns = []
    for key in keys:
        numbers = frame[key]
        if not numbers.dtype.is_numeric():
            numbers = _parse(numbers.cast(pl.String), decimal)
        if numbers.has_nulls():
            unread = numbers.is_null() & ~is_missing(frame[key], source.placeholders)
            problem = "is not a number" + (" with a decimal comma" if decimal == "comma" else "")
            top = frame.filter(unread & (numbers.cum_count() == 0)).tail(1)  # above every number
            for row, *fields in top.select(ROW, *keys).rows():
                if not any(is_value(str(field)) for field in fields):
                    problem += f". If row {row} is no round, set {source.option('header', row)}"
                    problem += f" or {source.option('first_row', row + 1)}"
            problem += f". Correct it, or list it in {source.option('missing', '[...]')}. {tip}"
            records.refuse(frame, key, unread, problem)
        if placeholders.count():  # compared at the column's own precision
            kind = numbers.dtype if numbers.dtype.is_float() else pl.Float64
            numbers = numbers.set(numbers.cast(kind).is_in(placeholders.cast(kind).implode()), None)
        columns.append(numbers if numbers.dtype.is_integer() else numbers.cast(pl.Float64).fill_nan(None))
    return columns


def to_arms(records: Records, frame: pl.DataFrame, key: str) -> pl.Series:
    """An Enum of the names in the column, in order of value if they are numbers and otherwise of text."""
    fields = frame[key].cast(pl.String).str.normalize("NFC")
    records.refuse(frame, key, is_missing(fields, records.source.placeholders), "names no arm. Correct it.")
    names = fields.unique().to_frame().sort(pl.col(key).cast(pl.Float64, strict=False), key)[key]
    folded = names.str.normalize("NFKC").str.to_lowercase().str.replace(r"\.0*$", "")
    if len(alike := names.filter(folded.is_duplicated())):
        problem = f"{listed(map(repr, alike))} could be one arm. Spell them alike, or rename one."
        raise records.source.error(problem, column=records.label(key))
    return fields.cast(pl.Enum(names))


def _parse(fields: pl.Series, decimal: str) -> pl.Series:
    """Integers where all are, so that nanosecond counts stay exact; null where a field is no number."""
    mark, thousands = _MARKS[decimal]
    if decimal == "comma" or fields.filter(fields != "").cast(pl.Float64, strict=False).has_nulls():
        fields = fields.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
        fields, between = fields.str.replace_all("−", "-"), rf"[{thousands}'’\s]"
        grouped = fields.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({between}\d{{3}})+([{mark}]\d*)?$")
        fields = fields.str.replace_all(between, "").zip_with(grouped, fields)
        fields = fields.str.replace_many([mark, thousands], [".", ","])
    floats, integers = fields.cast(pl.Float64, strict=False), fields.cast(pl.Int64, strict=False)
    return integers if integers.count() == floats.count() else floats


def _decimal(records: Records, frame: pl.DataFrame, keys: Sequence[str]) -> str:
    """The decimal mark that the user gave, or the one under which more fields can be read."""
    if records.source.decimal != "auto":
        return records.source.decimal
    fields = pl.concat([pl.Series(dtype=pl.String), *(frame[key] for key in keys)])
    if not fields.str.contains("," if records.point_is_usual else "[.,]").any():
        return "point"
    telling = fields.filter(~fields.str.contains(_EITHER) & fields.str.contains("[.,]")).head(1000)
    as_point, as_comma = (_parse(telling, decimal).count() for decimal in _MARKS)
    if as_point == as_comma:
        problem = f"could be a fraction or thousands. Set {records.source.option('decimal', *_MARKS)}."
        for key in keys:
            records.refuse(frame, key, frame[key].str.contains(_EITHER), problem)
    return "comma" if as_comma > as_point else "point"
