"""A user's file, with the options that say how it is written, and the messages that point into it."""

import gzip
import inspect
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import wraps
from pathlib import Path
from typing import TextIO, TypeVar
from zoneinfo import available_timezones

from lagbandit import validate
from lagbandit.errors import InputError, unknown
from lagbandit.worlds.from_files import FileData

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}  # in each unit of time
NANOSECONDS |= {"min": 60 * 10**9, "h": 3600 * 10**9, "d": 86400 * 10**9}
PYTHON_DATA_FOLDER = "lagbandit-python-data"  # where the arrays and frames of a Python call are saved
Result = TypeVar("Result", bound=FileData)


@dataclass(frozen=True)
class InputFile:
    """The fields after `path` are every reader's options, as in docs/reference/input-files.md."""

    group: str  # "losses" or "delays": the options' prefix on the command line
    path: str | Path
    _: KW_ONLY
    sheet: str | None = None
    header: int | str = "auto"
    first_row: int | None = None
    last_row: int | None = None
    separator: str = "auto"
    decimal: str = "auto"
    encoding: str = "utf-8"
    missing: Sequence[object] = ()
    date_order: str = "auto"
    time_zone: str | None = None
    time_format: str | None = None
    action_unit: str | None = None
    feedback_unit: str | None = None
    messages: list[str] = field(default_factory=list, init=False, compare=False)  # all that `tell` has said

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | Path) or not self.path:
            raise InputError(f"{self.group}.path must name a file, not {self.path!r}.")
        if self.header not in ("auto", "none") and not (type(self.header) is int and self.header > 0):
            raise InputError(f"{self.group}.header must be auto, none or a row number, not {self.header!r}.")
        for option in ("first_row", "last_row"):
            if getattr(self, option) is not None:
                validate.count(f"{self.group}.{option}", getattr(self, option), 1, 2**32 - 1)
        self.check_choice("separator", self.separator, ["auto", *SEPARATORS])
        self.check_choice("decimal", self.decimal, ["auto", "point", "comma"])
        self.check_choice("date_order", self.date_order, ["auto", "dmy", "mdy", "ymd"])
        for option in ("action_unit", "feedback_unit"):
            if getattr(self, option) is not None:
                self.check_choice(option, getattr(self, option), NANOSECONDS)
        if self.time_zone is not None:
            self.check_choice("time_zone", self.time_zone, available_timezones())
        try:
            "a".encode(self.encoding)
        except (LookupError, TypeError, ValueError):
            raise unknown(f"{self.group}.encoding", self.encoding, ["utf-8", "utf-16", "cp1252"]) from None

    @property
    def absolute_path(self) -> Path:
        return Path(self.path).expanduser().absolute()

    @property
    def is_from_python(self) -> bool:
        """Whether the file holds an array or a frame that was passed to a call."""
        return Path(self.path).parent.name == PYTHON_DATA_FOLDER

    @property
    def name(self) -> str:
        """What messages call the file. The temporary path of data from Python means nothing to a user."""
        if self.is_from_python:
            return f"{Path(self.path).stem.replace('_', ' ')} (from Python)"
        return str(self.path)

    @property
    def placeholders(self) -> list[str]:
        """The user's own words and numbers for a missing value."""
        return [str(value) for value in as_list(self.missing)]

    def open(self) -> TextIO:
        """Opens the file as text, unpacking it if it is gzipped."""
        encoding = "utf-8-sig" if self.encoding.lower() in ("utf-8", "utf8") else self.encoding
        path = self.absolute_path
        return (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding=encoding)

    def check_choice(self, option: str, value: object, choices: Collection[str]) -> None:
        validate.choice(f"{self.group}.{option}", value, choices)

    def option(self, name: str, *values: object) -> str:
        """Returns the overrides to suggest in a message, such as `losses.header=1 or losses.header=none`."""
        return " or ".join(f"{self.group}.{name}={value}" for value in values)

    def missing_option(self, value: object) -> str:
        """Returns the override that adds this value to those that mean missing."""
        return self.option("missing", f"[{','.join([*self.placeholders, str(value)])}]")

    def tell(self, message: str) -> None:
        """Logs a message about the file, and keeps it for the profile's page."""
        logging.getLogger("lagbandit").info("%s: %s", self.name, message)
        self.messages.append(message)

    def error(self, message: str, row: int | None = None, column: str | None = None) -> InputError:
        """Returns an error whose message starts with the file's name, and the row and column if given."""
        place = f"{self.name}, row {row}" if row else self.name
        return InputError(f"{place}, column '{column}': {message}" if column else f"{place}: {message}")


def as_list(option: object) -> list[object]:
    """Returns the value of an option that takes a list, one item or None, as a list."""
    if isinstance(option, Sequence) and not isinstance(option, str):
        return list(option)
    return [] if option is None else [option]


def reader(group: str) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Makes `read(file, ...)` a config target, which takes a `path` and the options of `InputFile` too."""
    _, path, *options = inspect.signature(InputFile).parameters.values()

    def decorate(read: Callable[..., Result]) -> Callable[..., Result]:
        @wraps(read)
        def target(path: str | Path, *arguments: object, **given: object) -> Result:
            file_options: dict = {option.name: given.pop(option.name, option.default) for option in options}
            file = InputFile(group, path, **file_options)
            data = read(file, *arguments, **given)
            data.messages = file.messages
            return data

        signature = inspect.signature(read)
        _, *own = signature.parameters.values()
        vars(target)["__signature__"] = signature.replace(parameters=[path, *own, *options])
        return target

    return decorate
