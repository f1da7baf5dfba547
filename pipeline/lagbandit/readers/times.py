"""Parses times: numbers, ISO timestamps and the other usual spellings of a date."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import polars as pl

from lagbandit.readers import elapsed_times
from lagbandit.readers.fields import is_missing, mostly_quantities, to_numbers
from lagbandit.readers.raw_table import ROW, RawTable

_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%B{mark}{year}" for mark in " -/" for year in ("%Y", "%y")),
    *("%B %d, %Y", "%B %d %Y", "%A, %d %B %Y", "%A, %B %d, %Y"),
]
_ORDERS = {"dmy": ["%d/%m/%Y", "%d/%m/%y"], "mdy": ["%m/%d/%Y", "%m/%d/%y"], "ymd": ["%y/%m/%d"]}
_NEEDS_ORDER = r"^\d\d?[/.-]\d\d?[/.-]\d+"
_CLOCKS = ["%H:%M:%S%.f", "%H:%M:%S,%3f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"]
_ZONES = ["%#z", " UTC", " GMT"]
# The spellings above cover these too, but Polars parses a fixed width several times faster.
_ISO = [f"%Y-%m-%d{t}%H:%M:%S{part}{z}" for t, part, z in product("T ", ["", ".%3f", ".%6f"], ["", "Z"])]
_YEAR_LAST = r"^[0-3]?\d[0-3]\d(19|20)\d\d$"  # 31012025, which does not sort as a number
_YEAR_FIRST = "%Y%m%d%H%M%S"  # 20250131, which may go on to the hour, minute or second
_SHORT_YEARS = ["%m%d%y", "%d%m%y", "%y%m%d"]


def to_times(table: RawTable, keys: Sequence[str]) -> tuple[pl.DataFrame, bool]:
    """Returns the columns as numbers, null where missing, beside `ROW`, and whether they were dates.

    Dates become microseconds since 1970. The first column decides whether all are dates or numbers.
    """
    file, start = table.file, next(iter(table.batches(keys[:1])))
    start = start.filter(~is_missing(start[keys[0]], file.placeholders))
    first = start[keys[0]]
    if file.time_format is not None or not mostly_quantities(first):
        return pl.concat(map(_DateParser(table, keys).read, table.batches(keys))), True
    if len(first) and not file.action_unit:
        digits = first.head(10_000).cast(pl.String)
        if digits.str.contains(r"^(19|20)(\d\d){3,6}(\.0)?$").all() and _all_fit(digits, _YEAR_FIRST):
            return pl.concat(map(_DateParser(table, keys, _YEAR_FIRST).read, table.batches(keys))), True
        _ask_about_dates_in_digits(table, start, keys[0], digits)
    frame = table.read(keys)
    columns = to_numbers(table, frame, keys)
    for key, column in zip(keys, columns, strict=True):
        table.refuse_where(frame, key, column.is_infinite(), "is not a time. Leave a missing time empty.")
    common = pl.Int64 if all(column.dtype.is_integer() for column in columns) else pl.Float64
    return frame.with_columns(column.cast(common) for column in columns), False


def _ask_about_dates_in_digits(table: RawTable, start: pl.DataFrame, key: str, digits: pl.Series) -> None:
    """Asks for the format of times like 31012025 or 013125, which would be out of order as numbers."""
    spellings = ["%d%m%Y", "%m%d%Y"] if digits.str.contains(_YEAR_LAST).all() else []
    if digits.str.contains(r"^\d{5,6}(\.0)?$").all():
        spellings = _SHORT_YEARS
    if fitting := [spelling for spelling in spellings if _all_fit(digits, spelling)]:
        problem = f"looks like a date. Give its format, {table.file.option('time_format', *fitting)}"
        table.refuse_where(start, key, start[key].is_not_null(), f"{problem}, or %s if it is a count.")


def _all_fit(fields: pl.Series, spelling: str) -> bool:
    return not _parse(fields, spelling).has_nulls()


class _DateParser:
    """Parses the dates of one file, which share an order of day and month, and all have a zone or none."""

    def __init__(self, table: RawTable, keys: Sequence[str], spelling: str | None = None) -> None:
        self.table, self.file, self.keys = table, table.file, keys
        self.given = self.file.time_format if spelling is None else spelling  # the format of every time
        self.has_zone_seen: set[bool] = set()  # True for times with a zone, False for times without

    def read(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(self._column(frame, key) for key in self.keys)

    def _column(self, frame: pl.DataFrame, key: str) -> pl.Series:
        """Returns a column in microseconds, parsing one spelling at a time until no field is left."""
        absent, typed = (
            is_missing(frame[key], self.file.placeholders),
            frame[key].dtype in (pl.Date, pl.Datetime),
        )
        instants = pl.Series(key, dtype=pl.Int64).extend_constant(None, frame.height)
        unparsed = frame.select(ROW, key).with_row_index("index").filter(~absent)
        while unparsed.height:
            times = unparsed[key] if typed else self._spelled_like_first(unparsed, key)
            instants.scatter(unparsed["index"], self._microseconds(unparsed, key, times))
            unparsed = unparsed.filter(times.is_null())
        return instants

    def _spelled_like_first(self, frame: pl.DataFrame, key: str) -> pl.Series:
        """Returns the times that are spelled as the first field is, and null for the others."""
        fields, option = frame[key].cast(pl.String), self.file.option
        for spelling in self._spellings(fields.head(1)):
            if _parse(fields.head(1), spelling).count():
                return _parse(fields, spelling)
        if self.file.time_format is not None:
            problem = f"does not fit {option('time_format', self.file.time_format)}, which takes no %Z."
        elif key != self.keys[0] and mostly_quantities(fields):
            never = self.file.missing_option(fields[0])
            problem = f"is not a date. {elapsed_times.hint(self.table, key)} If it means never, set {never}."
        else:
            within = f" with {option('date_order', self.order)}" if re.match(_NEEDS_ORDER, fields[0]) else ""
            problem = (
                f"is not a date in a known spelling{within}. Write it like 2025-01-31 14:30:00, with any "
                "time zone as an offset such as +01:00, or give its strftime format, such as "
                f"{option('time_format', '%d%b%Y:%H:%M:%S')}. For never, set {option('missing', '[...]')}."
            )
        raise self.file.error(f"{fields[0][:60]!r} {problem}", frame[ROW][0], self.table.label(key))

    def _spellings(self, field: pl.Series) -> Iterator[str]:
        """Yields the strftime formats that this one field may have."""
        if (given := self.given) is not None:
            if "%Z" not in str(given):  # Polars would pass over the zone's name, and take CET for CEST
                yield str(given).replace(".%f", "%.f").replace(",%f", ",%3f")
            return
        yield from _ISO
        ordered = _ORDERS[self.order] if re.match(_NEEDS_ORDER, field[0]) else []
        for date in [date.replace("/", mark) for date in ordered for mark in "/.-"] or _DATES:
            if field.str.to_date(date, strict=False, exact=False).count():
                yield date
                yield from map("".join, product([date], ["T", " ", ", "], _CLOCKS, ["", *_ZONES]))

    @cached_property
    def order(self) -> str:
        """The order that the user gave, or else the one that fits the most dates like 03/04/2025."""
        if self.file.date_order != "auto":
            return self.file.date_order
        days = pl.all().exclude(ROW).cast(pl.String).str.extract(_NEEDS_ORDER, 0)
        found = (frame.select(days).unpivot()["value"].unique() for frame in self.table.batches(self.keys))
        dates = pl.concat(found).drop_nulls().unique().sort()
        slashed = dates.str.replace_all("[.-]", "/")
        read = {order: _parse(slashed, _ORDERS[order][0]) for order in _ORDERS}
        read = {order: read[order].fill_null(_parse(slashed, _ORDERS[order][-1])) for order in read}
        best = max(read, key=lambda order: read[order].count())
        fitting = [order for order in read if read[order].count() == len(dates)]
        for order in fitting:
            if len(unclear := dates.filter(read[order] != read[best])):
                problem = f"'{unclear[0]}' is ambiguous, and no other date settles the order of its parts."
                raise self.file.error(f"{problem} Set {self.file.option('date_order', *fitting)}.")
        return best

    def _microseconds(self, frame: pl.DataFrame, key: str, times: pl.Series) -> pl.Series:
        """Returns the times since 1970. A mix of times with and without a zone needs `time_zone`."""
        zone, zoned = self.file.time_zone, bool(getattr(times.dtype, "time_zone", None))
        self.has_zone_seen.add(zoned)
        if zone and not zoned:
            local = times.cast(pl.Datetime).dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
            problem = f"falls in a clock change in {zone}. Add its offset, such as +01:00."
            self.table.refuse_where(frame, key, local.is_null() & times.is_not_null(), problem)
            return local.dt.epoch("us")
        if not zone and len(self.has_zone_seen) > 1:
            problem = f"has {'a' if zoned else 'no'} time zone, unlike other times. Name the zone of those"
            problem += f" without one, such as {self.file.option('time_zone', 'UTC', 'Europe/Paris')}."
            self.table.refuse_where(frame, key, times.is_not_null(), problem)
        return times.dt.epoch("us")


def _parse(fields: pl.Series, spelling: str) -> pl.Series:
    """Returns the fields as datetimes, and null where a field does not fit the format `spelling`."""
    zone = "UTC" if spelling.endswith(("Z", "%s", *_ZONES)) else None
    if spelling == _YEAR_FIRST:
        fields = fields.str.strip_suffix(".0").str.pad_end(14, "0")
    elif spelling in ("%d%m%Y", "%m%d%Y", *_SHORT_YEARS):  # saved as a number, it loses its leading zero
        fields = fields.str.strip_suffix(".0").str.zfill(6 if spelling in _SHORT_YEARS else 8)
    times = fields.str.to_datetime(spelling, time_unit="us", time_zone=zone, strict=False, cache=False)
    return times.set(times.dt.year() < 1000, None)  # %Y would take the 25 of 25/03/04 as the year 25
