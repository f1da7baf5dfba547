"""The records of a file in any format: their names, and their fields beside the row numbers users see."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from lagbandit.errors import InputError, unknown
from lagbandit.readers.source import Source

ROW = "row"
Column = str | int  # as the user names one: by its header, or by its position from 1


@dataclass(frozen=True)
class Records:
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

    def tell_kept(self, what: str, keys: Collection[str]) -> None:
        others = sorted(self.names.keys() - set(keys), key=int)
        self.source.tell(f"{what} {self.labels(keys)}. Left out: {self.labels(others)}.")

    def find(self, name: str) -> str:
        """The key of the column with this name, or else with nearly this name, or else at this position."""
        keys = [key for key, known in self.names.items() if known == name]
        keys = keys or [key for key, known in self.names.items() if plain(known) == plain(name)]
        if len(keys) > 1:
            raise self.source.error(f"columns {' and '.join(keys)} are both called '{name}'. Rename one.")
        if keys or (name in self.names and not any(known.isdigit() for known in self.names.values())):
            return keys[0] if keys else name
        problem = unknown("column", name, map(self.label, self.names))
        raise self.source.error(f"{problem} If the names were missed, set {self.source.group}.header=ROW.")

    def find_each(self, names: Collection[str]) -> list[str]:
        keys = list(map(self.find, names))
        if len(set(keys)) < len(keys):
            raise self.source.error(f"one column is named twice in {listed(names)}. Name two columns.")
        return keys

    def refuse(self, frame: pl.DataFrame, key: str, bad: pl.Series, problem: str) -> None:
        """Raise for the first field where `bad` is true, if any. `problem` is said of that field."""
        if bad.any():
            row, field = frame.select(ROW, key).filter(bad).row(0)
            shown = "an empty field" if field in (None, "") else repr(str(field)[:60])
            raise self.source.error(f"{shown} {problem}".strip(), row, self.label(key))


def plain(name: str) -> str:
    """A column name without its case, spaces or punctuation, so that " Shown At" is "shown_at"."""
    return re.sub(r"[\W_]", "", name).casefold() or name


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:20]) + (", ..." if len(names) > 20 else "") or "none"


def column_name(option: str, value: object) -> str:
    """A name or a position, which Hydra may have parsed as a number."""
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise InputError(f"{option} takes a column's name or position, not {value!r}.")
    return str(value).strip()
