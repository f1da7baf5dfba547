"""Reads the JSON in a results folder. A user may have edited it, so Pydantic checks every value."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from lagbandit.errors import StoreError
from lagbandit.store.folder import CHECKSUMMED, Folder, checksum
from lagbandit.store.schema import About

T = TypeVar("T")


@dataclass(frozen=True)
class SweepRecord:
    """What latest.json and each file in sweeps/ hold."""

    about: About
    plan: str  # the name of its file

    def __post_init__(self) -> None:
        if not 0.5 <= self.about.confidence <= 1:
            raise ValueError(f"confidence must be between 0.5 and 1, not {self.about.confidence}")
        if not CHECKSUMMED.fullmatch(self.plan) or not self.plan.isprintable():
            raise ValueError("plan must name a file in plans/")


def sweep_record(folder: Folder, name: str) -> SweepRecord | None:
    """Reads a sweep's record. Returns None if there is no such file."""
    if (data := folder.read(name)) is None:
        return None
    try:
        return parsed(data, SweepRecord)
    except ValueError as error:
        raise StoreError(
            f"{folder.url}/{name} is damaged ({error}). "
            "Correct it, or delete it and run the sweep again: its traces are kept."
        ) from None


def plan_file(folder: Folder, name: str) -> bytes:
    """Returns the bytes of the plan that a record names, which have passed their checksum."""
    data = folder.read(name)
    if data is None or name != f"plans/{checksum(data)}.parquet":
        raise StoreError(f"{folder.url}/{name} is missing or damaged. Run its sweep again to restore it.")
    return data


def parsed(data: bytes | None, kind: type[T]) -> T:
    """Returns JSON as a value of this type, or raises a ValueError that names the first wrong entry."""
    from pydantic import ValidationError  # it is slow to import

    try:
        return _validator(kind).validate_json(data or b"", strict=True)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        place, problem = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise ValueError(f"{place}: {problem}" if place else problem) from None


@cache
def _validator(kind: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
