"""What readers find out beyond the numbers that they return, for a command that must repeat it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lagbandit.readers.log import Log


@dataclass
class Remarks:
    messages: list[tuple[str, str]] = field(default_factory=list)  # each with its group, such as "delays"
    logs: dict[str, "Log"] = field(default_factory=dict)  # by group


_listening: ContextVar[Remarks | None] = ContextVar("remarks", default=None)


@contextmanager
def collected() -> Iterator[Remarks]:
    token = _listening.set(remarks := Remarks())
    try:
        yield remarks
    finally:
        _listening.reset(token)


def add_message(group: str, message: str) -> None:
    if remarks := _listening.get():
        remarks.messages.append((group, message))


def add_log(group: str, log: "Log") -> None:
    if remarks := _listening.get():
        remarks.logs[group] = log
