"""The table in a file of any format, before its fields are parsed."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lagbandit.errors import InputError, unknown
from lagbandit.readers.input_file import InputFile

ROW = "row"
Column = str | int  # as the user names one: by its header, or by its position from 1


@dataclass(frozen=True)
class RawTable:
    """A file's column names, and a way to read its columns.

    A column's key is its position from 1, as text, since names may be absent or repeated. A frame that is
    read holds the columns under their keys, and in `ROW` the row numbers that an editor would show.
    """

    file: InputFile
    names: dict[str, str]  # by key; "" where a column has none
    batches: Callable[[Sequence[str]], Iterable[pl.DataFrame]]  # reads these columns, some rows at a time
    first_row: int = 1  # the row after the title and the header
    point_is_usual: bool = True  # whether the format alone makes 1.234 a fraction
    index_names: Collection[str] = ()  # the columns that the file's own metadata marks as an index
    may_have_header: bool = False  # whether the names, if any, are in a row like the others
    header_is_known: bool = False  # whether that row holds the names that the user gave

    @property
    def has_names(self) -> bool:
        return any(self.names.values())

    def read(self, keys: Sequence[str]) -> pl.DataFrame:
        return pl.concat(self.batches(keys))

    def label(self, key: str) -> str:
        """Returns what messages call a column: its name, or else its position."""
        return self.names[key] or key

    def labels(self, keys: Iterable[str]) -> str:
        return listed(map(self.label, keys))

    def as_option(self, key: str) -> str:
        """Returns a spelling of a column that `find` knows, and that needs no quotes on a command line."""
        name = self.names[key]
        word = re.sub(r"\W+", "_", name).strip("_")
        is_plain = re.fullmatch(r"(?!(true|false|null|inf|nan)$)[a-z]\w*", word, re.IGNORECASE | re.ASCII)
        if is_plain and self._times_named[normalised(name)] == 1:
            return word
        return name if name and any(known.isdigit() for known in self.names.values()) else key

    @cached_property
    def _times_named(self) -> Counter[str]:
        return Counter(map(normalised, self.names.values()))

    def tell_kept(self, what: str, keys: Collection[str]) -> None:
        """Tells the user which columns were chosen, after the words `what`, and which were left out."""
        others = sorted(self.names.keys() - set(keys), key=int)
        self.file.tell(f"{what} {self.labels(keys)}. Left out: {self.labels(others)}.")

    def find(self, name: str) -> str:
        """Returns the key of the column with this name, or else nearly this name, or else this position."""
        keys = [key for key, known in self.names.items() if known == name]
        keys = keys or [key for key, known in self.names.items() if normalised(known) == normalised(name)]
        if len(keys) > 1:
            raise self.file.error(f"columns {' and '.join(keys)} are both called '{name}'. Rename one.")
        if keys:
            return keys[0]
        if name in self.names and not any(known.isdigit() for known in self.names.values()):
            return name  # a position, which would be ambiguous if any name were a number
        problem = unknown("column", name, map(self.label, self.names))
        raise self.file.error(f"{problem} If the names were missed, set {self.file.group}.header=ROW.")

    def find_each(self, names: Collection[str]) -> list[str]:
        keys = list(map(self.find, names))
        if len(set(keys)) < len(keys):
            raise self.file.error(f"one column is named twice in {listed(names)}. Name two columns.")
        return keys

    def refuse_where(self, frame: pl.DataFrame, key: str, bad: pl.Series, problem: str) -> None:
        """Refuses the first field where `bad` is true, if any. The message is the field, then `problem`."""
        if bad.any():
            row, field = frame.select(ROW, key).filter(bad).row(0)
            shown = "an empty field" if field in (None, "") else repr(str(field)[:60])
            raise self.file.error(f"{shown} {problem}".strip(), row, self.label(key))


def normalised(name: str) -> str:
    """Returns a column name without case, spaces or punctuation, so that " Shown At" matches "shown_at"."""
    return re.sub(r"[\W_]", "", name).casefold() or name


def listed(names: Iterable[str]) -> str:
    """Returns the first 20 names, with commas between them."""
    names = list(names)
    return ", ".join(names[:20]) + (", ..." if len(names) > 20 else "") or "none"


def column_name(option: str, value: object) -> str:
    """Returns an option's column name or position as text. Hydra may have parsed either as a number."""
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise InputError(f"{option} takes a column's name or position, not {value!r}.")
    return str(value).strip()
