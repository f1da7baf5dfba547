"""A table from any format: its names, and its cells beside the row numbers that the user sees."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from lagbandit.errors import InputError, unknown
from lagbandit.problems.files.cells import plain
from lagbandit.problems.files.source import Source

ROW = "row"
Column = str | int  # as the user names one: by its header, or by its position from 1


@dataclass(frozen=True)
class Table:
    """Frames hold `ROW` and the columns asked for, each under its key: its position from 1, as text."""

    source: Source
    names: dict[str, str]  # by key; "" where a column has none
    batches: Callable[[Sequence[str]], Iterable[pl.DataFrame]]
    first_row: int = 1  # the row after the title and the header
    point_is_usual: bool = True  # whether the format alone makes 1.234 a fraction
    index: Collection[str] = ()  # the names of the columns that the file itself marks as an index

    def read(self, keys: Sequence[str]) -> pl.DataFrame:
        return pl.concat(self.batches(keys))

    def label(self, key: str) -> str:
        return self.names[key] or key

    def labels(self, keys: Iterable[str]) -> str:
        return listed(map(self.label, keys))

    def find(self, name: str) -> str:
        """The key of the column with this name, or else with nearly this name, or else at this position."""
        keys = [key for key, known in self.names.items() if known == name]
        keys = keys or [key for key, known in self.names.items() if plain(known) == plain(name)]
        if len(keys) > 1:
            raise self.source.error(f"columns {' and '.join(keys)} are both called '{name}'. Rename one.")
        if keys:
            return keys[0]
        if name in self.names and not any(known.isdigit() for known in self.names.values()):
            return name
        if not any(self.names.values()):
            raise self.source.error(
                f"no header names a column '{name}'. Give a position from 1 to {len(self.names)}, "
                f"or the row of the names as {self.source.group}.header=ROW."
            )
        raise self.source.error(str(unknown("column", name, filter(None, self.names.values()))))

    def find_each(self, names: dict[str, str]) -> dict[str, str]:
        """From the name that each option gives to its key."""
        keys = {option: self.find(name) for option, name in names.items()}
        if len(set(keys.values())) < len(keys):
            given = ", ".join(self.source.option(*pair) for pair in names.items())
            raise InputError(f"One column is named twice in {given}. Name two columns.")
        return keys

    def cell_error(self, frame: pl.DataFrame, key: str, index: int, problem: str) -> InputError:
        """The error for one cell. `problem` continues a sentence that starts with the cell."""
        cell = frame[key][index]
        shown = "an empty cell" if cell in (None, "") else repr(str(cell)[:60])
        return self.source.error(f"{shown} {problem}", frame[ROW][index], self.label(key))

    def refuse(self, frame: pl.DataFrame, key: str, bad: pl.Series, problem: str) -> None:
        """Raise for the first cell where `bad` is true, if there is one."""
        if bad.any():
            raise self.cell_error(frame, key, bad.arg_true()[0], problem)


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:20]) + (", ..." if len(names) > 20 else "") or "none"


def column_name(option: str, value: object) -> str:
    """A name or a position, which Hydra may have parsed as a number."""
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise InputError(f"{option} takes a column's name or position, not {value!r}.")
    return str(value).strip()


def column_names(source: Source, **options: Column | None) -> dict[str, str]:
    """By option, for those that are set."""
    given = {option: value for option, value in options.items() if value is not None}
    return {option: column_name(f"{source.group}.{option}", value) for option, value in given.items()}
