"""Cells to times: numbers, ISO timestamps and the other usual spellings of a date."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import polars as pl

from lagbandit.errors import InputError
from lagbandit.problems.files.cells import mostly_quantities
from lagbandit.problems.files.table import ROW, Table
from lagbandit.problems.files.values import is_absent, to_numbers

_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%B{mark}{year}" for mark in " -/" for year in ("%Y", "%y")),
    *("%B %d, %Y", "%B %d %Y", "%A, %d %B %Y", "%A, %B %d, %Y"),
]
_ORDERS = {"dmy": ["%d/%m/%Y", "%d/%m/%y"], "mdy": ["%m/%d/%Y", "%m/%d/%y"], "ymd": ["%y/%m/%d"]}
_CLOCKS = ["%H:%M:%S%.f", "%H:%M:%S,%3f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"]
_ZONES = ["%#z", " UTC", " GMT"]
# The spellings above cover these too, but Polars parses a fixed width several times faster.
_ISO = [f"%Y-%m-%d{t}%H:%M:%S{part}{z}" for t, part, z in product("T ", ["", ".%3f", ".%6f"], ["", "Z"])]
_YEAR_LAST = r"^[0-3]?\d[0-3]\d(19|20)\d\d$"  # 31012025, which does not sort as a number


def to_times(table: Table, keys: Sequence[str]) -> tuple[pl.DataFrame, bool]:
    """The columns beside `ROW`, null where missing, and whether they are dates (microseconds since 1970)."""
    start = next(iter(table.batches(keys[:1])))
    cells = start[keys[0]].set(is_absent(table.source, start[keys[0]]), None)
    if table.source.time_format is not None or not mostly_quantities(cells):
        return _instants(table, keys), True
    if cells.cast(pl.String).str.contains(_YEAR_LAST).all():
        day_first = table.source.option("time_format", "%d%m%Y")
        problem = f"looks like a date. Give its format, such as {day_first}, or %s if it is a count."
        table.refuse(start, keys[0], cells.is_not_null(), problem)
    frame = table.read(keys)
    columns = to_numbers(table, frame, keys)
    for key, column in zip(keys, columns, strict=True):
        table.refuse(frame, key, column.is_infinite(), "is not a time. Leave a missing time empty.")
    common = pl.Int64 if all(column.dtype.is_integer() for column in columns) else pl.Float64
    return pl.DataFrame([frame[ROW], *(column.cast(common) for column in columns)]), False


def _instants(table: Table, keys: Sequence[str]) -> pl.DataFrame:
    """With no date order given, each is tried on the whole file, and those that fit must agree."""
    source = table.source
    readings: dict[str, pl.DataFrame] = {}
    failures: dict[tuple[int, int], InputError] = {}
    for order in _ORDERS if source.date_order == "auto" else [source.date_order]:
        reader = _Reader(table, order)
        try:
            readings[order] = reader.read(keys)
        except _UnknownDate as error:
            failures.setdefault(reader.progress, error)
        else:
            if not reader.used_order():
                break
    if not readings:
        raise failures[max(failures)]
    first, *others = readings.values()
    for other, key in product(others, keys):
        if (differs := first[key] != other[key]).any():
            options = " or ".join(source.option("date_order", order) for order in readings)
            problem = f"is ambiguous, and no other date settles the order of its parts. Set {options}."
            table.refuse(table.read([key]), key, differs, problem)
    return first


class _UnknownDate(InputError):
    """A cell has no spelling that fits the order being tried."""


class _Reader:
    """One pass over a file in one date order. It learns the file's spellings as it meets them."""

    def __init__(self, table: Table, order: str) -> None:
        self.table, self.source, self.order = table, table.source, order
        self.ordered = [date.replace("/", mark) for date in _ORDERS[order] for mark in "/.-"]
        self.spellings: list[str] = []
        self.zoned: bool | None = None  # whether the times so far have a zone
        self.progress = (0, 0)  # the columns of batches read, and the row reached in the next

    def used_order(self) -> bool:
        return any(spelling.startswith(tuple(self.ordered)) for spelling in self.spellings)

    def read(self, keys: Sequence[str]) -> pl.DataFrame:
        return pl.concat(
            pl.DataFrame([frame[ROW], *(self._column(frame, key) for key in keys)])
            for frame in self.table.batches(keys)
        )

    def _column(self, frame: pl.DataFrame, key: str) -> pl.Series:
        cells, absent = frame[key], is_absent(self.source, frame[key])
        if cells.dtype in (pl.Date, pl.Datetime):
            times = cells.cast(pl.Datetime("us")) if cells.dtype == pl.Date else cells
            return self._instants(frame, key, times.set(absent, None))

        instants = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
        left = frame.select(ROW, cells.cast(pl.String)).with_row_index("index").filter(~absent)
        while left.height:
            times = _parse(left[key], self._spelling(left, key))
            instants.scatter(left["index"], self._instants(left, key, times))
            left = left.filter(times.is_null())
        self.progress = (self.progress[0] + 1, 0)
        return instants.alias(key)

    def _spelling(self, frame: pl.DataFrame, key: str) -> str:
        """The format of the column's first cell."""
        cell = frame[key].head(1)
        for spelling in self._candidates(cell):
            if _parse(cell, spelling).count():
                if spelling not in self.spellings:
                    self.spellings.append(spelling)
                return spelling
        self.progress = (self.progress[0], frame[ROW][0])
        option = self.source.option
        if self.source.time_format is not None:
            problem = f"does not fit {option('time_format', self.source.time_format)}, which takes no %Z."
        else:
            within = f" with {option('date_order', self.order)}" if self.used_order() else ""
            problem = (
                f"is not a date in a known spelling{within}. Write it like 2025-01-31 14:30:00, with any "
                f"time zone as an offset such as +01:00, or give its strftime format, such as "
                f"{option('time_format', '%d%b%Y:%H:%M:%S')}. If it means never, list it in "
                f"{option('missing', '[...]')}."
            )
        raise _UnknownDate(str(self.table.cell_error(frame, key, 0, problem)))

    def _candidates(self, cell: pl.Series) -> Iterator[str]:
        if (given := self.source.time_format) is not None:
            if "%Z" not in str(given):  # Polars would pass over the zone's name, and take CET for CEST
                yield re.sub(r"([.,])%f", lambda mark: "%.f" if mark[1] == "." else ",%3f", str(given))
            return
        yield from self.spellings
        yield from _ISO
        for date in [*_DATES, *self.ordered]:
            if cell.str.to_date(date, strict=False, exact=False).count():
                yield date
                yield from map("".join, product([date], ["T", " ", ", "], _CLOCKS, ["", *_ZONES]))

    def _instants(self, frame: pl.DataFrame, key: str, times: pl.Series) -> pl.Series:
        """Put zoned and unzoned times on one axis, or refuse to."""
        zone, group = self.source.time_zone, self.source.group
        zoned = getattr(times.dtype, "time_zone", None) is not None
        if zone and not zoned:
            local = times.dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
            problem = f"falls in a clock change in {zone}. Add its offset, such as +01:00."
            self.table.refuse(frame, key, local.is_null() & times.is_not_null(), problem)
            times = local
        elif not zone and times.count():
            if self.zoned not in (None, zoned):
                problem = (
                    f"has {'a' if zoned else 'no'} time zone, unlike other times. Name the zone "
                    f"of those without one, such as {group}.time_zone=UTC or {group}.time_zone=Europe/Paris."
                )
                self.table.refuse(frame, key, times.is_not_null(), problem)
            self.zoned = zoned
        return times.dt.epoch("us")


def _parse(cells: pl.Series, spelling: str) -> pl.Series:
    """Null where a cell is spelled otherwise."""
    zone = "UTC" if spelling.endswith(("Z", "%s", *_ZONES)) else None
    if spelling in ("%d%m%Y", "%m%d%Y"):  # saved as a number, it loses its leading zero
        cells = cells.str.zfill(8)
    times = cells.str.to_datetime(spelling, time_unit="us", time_zone=zone, strict=False, cache=False)
    return times.set(times.dt.year() < 1000, None)  # %Y would take the 25 of 25/03/04 as the year 25
