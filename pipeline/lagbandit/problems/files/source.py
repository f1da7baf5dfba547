"""A file, the options that say how it is written, and errors that point into it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from lagbandit import checks
from lagbandit.errors import InputError, unknown

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}


@dataclass(frozen=True)
class Source:
    group: str  # "losses" or "delays": the options' prefix on the command line
    path: str | Path
    sheet: str | None
    header: int | str
    separator: str
    decimal: str
    encoding: str

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | Path) or not self.path:
            raise InputError(f"{self.group}.path must name a file, not {self.path!r}.")
        if self.header not in ("auto", "none") and not (type(self.header) is int and self.header > 0):
            raise InputError(f"{self.group}.header must be auto, none or a row number, not {self.header!r}.")
        self.check_choice("separator", self.separator, ["auto", *SEPARATORS])
        self.check_choice("decimal", self.decimal, ["auto", "point", "comma"])
        try:
            "a".encode(self.encoding)
        except (LookupError, TypeError, ValueError):
            raise unknown(f"{self.group}.encoding", self.encoding, ["utf-8", "utf-16", "cp1252"]) from None

    def check_choice(self, option: str, value: object, choices: Collection[str]) -> None:
        checks.choice(f"{self.group}.{option}", value, choices)

    def error(self, message: str, row: int | None = None, column: str | None = None) -> InputError:
        place = str(self.path)
        if row is not None:
            place += f", row {row}"
        if column is not None:
            place += f", column '{column}'"
        return InputError(f"{place}: {message}")
