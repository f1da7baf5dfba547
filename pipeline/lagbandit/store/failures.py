"""Stores the errors of cells that failed. They explain a gap in the traces, and never decide what is run."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from lagbandit.store import records
from lagbandit.store.folder import Folder, fresh_name


class Failure(NamedTuple):
    cell: str
    error: str  # one line
    traceback: str = ""


def record(folder: Folder, failures: Sequence[Failure]) -> None:
    folder.write_json(f"failures/{fresh_name()}.json", [failure._asdict() for failure in failures])


def errors(folder: Folder) -> dict[str, str]:
    """Returns each cell's latest error."""
    return {each.cell: each.error for name in folder.dated("failures") for each in _load(folder, name)}


def forget(folder: Folder, names: Iterable[str], retried: Collection[str]) -> None:
    """Delete those of the named files whose cells have all been tried again."""
    for name in names:
        if all(failure.cell in retried for failure in _load(folder, name)):
            folder.delete(name)


def _load(folder: Folder, name: str) -> list[Failure]:
    data = folder.read(name)
    with suppress(ValueError):  # a damaged note costs only its message
        return records.parsed(data, list[Failure])
    return []
