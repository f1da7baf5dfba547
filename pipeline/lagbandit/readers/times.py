"""Fields to times: numbers, ISO timestamps and the other usual spellings of a date."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import polars as pl

from lagbandit.readers.records import ROW, Records
from lagbandit.readers.values import is_missing, mostly_quantities, to_numbers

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


def to_times(records: Records, keys: Sequence[str]) -> tuple[pl.DataFrame, bool]:
    """The columns beside `ROW`, null where missing, and whether they are dates (microseconds since 1970)."""
    source, start = records.source, next(iter(records.batches(keys[:1])))
    start = start.filter(~is_missing(start[keys[0]], source.placeholders))
    if source.time_format is not None or not mostly_quantities(start[keys[0]]):
        return pl.concat(map(_Dates(records, keys).read, records.batches(keys))), True
    if (dated := start[keys[0]].cast(pl.String).str.contains(_YEAR_LAST)).all():
        problem = f"looks like a date. Give its format, such as {source.option('time_format', '%d%m%Y')}"
        records.refuse(start, keys[0], dated, f"{problem}, or %s if it is a count.")
    frame = records.read(keys)
    columns = to_numbers(records, frame, keys)
    for key, column in zip(keys, columns, strict=True):
        records.refuse(frame, key, column.is_infinite(), "is not a time. Leave a missing time empty.")
    common = pl.Int64 if all(column.dtype.is_integer() for column in columns) else pl.Float64
    return frame.with_columns(column.cast(common) for column in columns), False


class _Dates:
    """Reads the dates of one file, which share an order of day and month, and all have a zone or none."""

    def __init__(self, records: Records, keys: Sequence[str]) -> None:
        self.records, self.source, self.keys = records, records.source, keys
        self.zoned: set[bool] = set()

    def read(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(self._column(frame, key) for key in self.keys)

    def _column(self, frame: pl.DataFrame, key: str) -> pl.Series:
        absent, typed = is_missing(frame[key], self.source.placeholders), frame[key].dtype.is_temporal()
        instants = pl.Series(key, dtype=pl.Int64).extend_constant(None, frame.height)
        left = frame.select(ROW, key).with_row_index("index").filter(~absent)
        while left.height:
            times = left[key] if typed else self._like_the_first(left, key)
            instants.scatter(left["index"], self._instants(left, key, times))
            left = left.filter(times.is_null())
        return instants

    def _like_the_first(self, frame: pl.DataFrame, key: str) -> pl.Series:
        """The times that are spelled as the first is, and null for the others."""
        fields, option = frame[key].cast(pl.String), self.source.option
        for spelling in self._spellings(fields.head(1)):
            if _parse(fields.head(1), spelling).count():
                return _parse(fields, spelling)
        if self.source.time_format is not None:
            problem = f"does not fit {option('time_format', self.source.time_format)}, which takes no %Z."
        else:
            within = f" with {option('date_order', self.order)}" if re.match(_NEEDS_ORDER, fields[0]) else ""
            problem = (
                f"is not a date in a known spelling{within}. Write it like 2025-01-31 14:30:00, with any "
                "time zone as an offset such as +01:00, or give its strftime format, such as "
                f"{option('time_format', '%d%b%Y:%H:%M:%S')}. For never, set {option('missing', '[...]')}."
            )
        raise self.source.error(f"{fields[0][:60]!r} {problem}", frame[ROW][0], self.records.label(key))

    def _spellings(self, field: pl.Series) -> Iterator[str]:
        if (given := self.source.time_format) is not None:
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
        if self.source.date_order != "auto":
            return self.source.date_order
        days = pl.all().exclude(ROW).cast(pl.String).str.extract(_NEEDS_ORDER, 0)
        found = (frame.select(days).unpivot()["value"].unique() for frame in self.records.batches(self.keys))
        dates = pl.concat(found).drop_nulls().unique().sort()
        slashed = dates.str.replace_all("[.-]", "/")
        read = {order: _parse(slashed, _ORDERS[order][0]) for order in _ORDERS}
        read = {order: read[order].fill_null(_parse(slashed, _ORDERS[order][-1])) for order in read}
        best = max(read, key=lambda order: read[order].count())
        fitting = [order for order in read if read[order].count() == len(dates)]
        for order in fitting:
            if len(unclear := dates.filter(read[order] != read[best])):
                problem = f"'{unclear[0]}' is ambiguous, and no other date settles the order of its parts."
                raise self.source.error(f"{problem} Set {self.source.option('date_order', *fitting)}.")
        return best

    def _instants(self, frame: pl.DataFrame, key: str, times: pl.Series) -> pl.Series:
        """Put zoned and unzoned times on one axis, or refuse to."""
        zone, zoned = self.source.time_zone, bool(getattr(times.dtype, "time_zone", None))
        self.zoned.add(zoned)
        if zone and not zoned:
            local = times.cast(pl.Datetime).dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
            problem = f"falls in a clock change in {zone}. Add its offset, such as +01:00."
            self.records.refuse(frame, key, local.is_null() & times.is_not_null(), problem)
            return local.dt.epoch("us")
        if not zone and len(self.zoned) > 1:
            problem = f"has {'a' if zoned else 'no'} time zone, unlike other times. Name the zone of those"
            problem += f" without one, such as {self.source.option('time_zone', 'UTC', 'Europe/Paris')}."
            self.records.refuse(frame, key, times.is_not_null(), problem)
        return times.dt.epoch("us")


def _parse(fields: pl.Series, spelling: str) -> pl.Series:
    """Null where a field is spelled otherwise."""
    zone = "UTC" if spelling.endswith(("Z", "%s", *_ZONES)) else None
    if spelling in ("%d%m%Y", "%m%d%Y"):  # saved as a number, it loses its leading zero
        fields = fields.str.zfill(8)
    times = fields.str.to_datetime(spelling, time_unit="us", time_zone=zone, strict=False, cache=False)
    return times.set(times.dt.year() < 1000, None)  # %Y would take the 25 of 25/03/04 as the year 25
