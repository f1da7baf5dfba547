"""Cells to instants: ISO timestamps and the other usual spellings of a date."""

from collections.abc import Iterator, Sequence
from itertools import product

import polars as pl

from lagbandit.errors import InputError
from lagbandit.problems.files.cells import is_missing
from lagbandit.problems.files.table import ROW, Table

_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%B{mark}{year}" for mark in " -/" for year in ("%Y", "%y")),
    *("%B %d, %Y", "%B %d %Y", "%A, %d %B %Y", "%A, %B %d, %Y"),
]
ORDERS = {"dmy": ["%d/%m/%Y", "%d/%m/%y"], "mdy": ["%m/%d/%Y", "%m/%d/%y"], "ymd": ["%y/%m/%d"]}
_CLOCKS = ["%H:%M:%S%.f", "%H:%M:%S,%3f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"]
_ZONES = ["%#z", " UTC", " GMT"]
# The spellings above cover these too, but Polars parses a fixed width several times faster.
_ISO = [f"%Y-%m-%d{t}%H:%M:%S{part}{z}" for t, part, z in product("T ", ["", ".%3f", ".%6f"], ["", "Z"])]


def to_instants(table: Table, keys: Sequence[str], date_order: str, time_zone: str | None) -> pl.DataFrame:
    """The columns as microseconds since 1970, null where missing, beside `ROW`.

    With no order given, each is tried on the whole file, and those that fit must agree.
    """
    readings: dict[str, pl.DataFrame] = {}
    failures: list[tuple[tuple[int, int], InputError]] = []
    for order in ORDERS if date_order == "auto" else [date_order]:
        reader = _Reader(table, order, time_zone)
        try:
            readings[order] = reader.read(keys)
        except _UnknownDate as error:
            failures.append((reader.progress, error))
        else:
            if not reader.used_order():
                break
    if not readings:
        raise InputError(str(max(failures, key=lambda failure: failure[0])[1]))
    first, *others = readings.values()
    for other, key in product(others, keys):
        if (differs := first[key] != other[key]).any():
            options = " or ".join(f"delays.date_order={order}" for order in readings)
            problem = (
                f"is ambiguous, and no other date settles the order of day, month and year. Set {options}."
            )
            table.refuse(table.read([key]), key, differs, problem)
    return first


class _UnknownDate(InputError):
    """A cell has no spelling that fits the order being tried."""


class _Reader:
    """One pass over a file in one date order. It learns the file's spellings as it meets them."""

    def __init__(self, table: Table, order: str, time_zone: str | None) -> None:
        self.table, self.order, self.time_zone = table, order, time_zone
        self.ordered = [date.replace("/", mark) for date in ORDERS[order] for mark in "/.-"]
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
        cells = frame[key]
        if cells.dtype in (pl.Date, pl.Datetime):
            times = cells.cast(pl.Datetime("us")) if cells.dtype == pl.Date else cells
            return self._instants(frame, key, times)
        if cells.dtype != pl.String and not is_missing(cells).all():
            problem = f"holds {cells.dtype}. The two columns must both be dates or both be numbers."
            raise self.table.source.error(problem, column=self.table.label(key))

        instants = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
        left = frame.select(ROW, key).with_row_index("index").filter(~is_missing(cells))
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
        within = f" with delays.date_order={self.order}" if self.used_order() else ""
        problem = (
            f"is not a date in a known spelling{within}. "
            "Write it like 2025-01-31 14:30:00, with any time zone as an offset such as +01:00."
        )
        raise _UnknownDate(str(self.table.cell_error(frame, key, 0, problem)))

    def _candidates(self, cell: pl.Series) -> Iterator[str]:
        yield from self.spellings
        yield from _ISO
        for date in [*_DATES, *self.ordered]:
            if cell.str.to_date(date, strict=False, exact=False).count():
                yield date
                yield from map("".join, product([date], ["T", " ", ", "], _CLOCKS, ["", *_ZONES]))

    def _instants(self, frame: pl.DataFrame, key: str, times: pl.Series) -> pl.Series:
        """Put zoned and unzoned times on one axis, or refuse to."""
        zoned = getattr(times.dtype, "time_zone", None) is not None
        if self.time_zone and not zoned:
            local = times.dt.replace_time_zone(self.time_zone, ambiguous="null", non_existent="null")
            problem = f"falls in a clock change in {self.time_zone}. Add its offset, such as +01:00."
            self.table.refuse(frame, key, local.is_null() & times.is_not_null(), problem)
            times = local
        elif not self.time_zone and times.count():
            if self.zoned not in (None, zoned):
                problem = (
                    f"has {'a' if zoned else 'no'} time zone, unlike other times. Name the zone "
                    "of those without one, such as delays.time_zone=UTC or delays.time_zone=Europe/Paris."
                )
                self.table.refuse(frame, key, times.is_not_null(), problem)
            self.zoned = zoned
        return times.dt.epoch("us")


def _parse(cells: pl.Series, spelling: str) -> pl.Series:
    """Null where a cell is spelled otherwise."""
    zone = "UTC" if spelling.endswith(("Z", *_ZONES)) else None
    times = cells.str.to_datetime(spelling, time_unit="us", time_zone=zone, strict=False, cache=False)
    return times.set(times.dt.year() < 1000, None)  # %Y would take the 25 of 25/03/04 as the year 25
