"""The messages between a command and the child process that runs its work on Ray.

The child also sends its log records, and a `ClusterError` if it cannot go on.
"""

from importlib.metadata import version
from typing import Any, NamedTuple

from lagbandit.cell import REVISION
from lagbandit.sweep.cluster import Cluster
from lagbandit.sweep.work import Report

CLUSTER_LOST = "Lost the Ray cluster. What had finished is kept, and the same command resumes."


class ClusterError(Exception):
    """Ray could not be started, reached or used. The message is written for the user."""


class Start(NamedTuple):
    """The command's first message."""

    cluster: Cluster
    folder: str  # private, for the files of a Ray that the command starts
    setup: dict[str, Any]  # what every task is given; see `worker.perform`


class Submit(NamedTuple):
    key: int
    work: Any  # a `Task` or a `CallTask`


class Backlog(NamedTuple):
    """The number of cores that the unfinished work could use."""

    cores: int


class Cancel(NamedTuple):
    """Says that the command wants no more of the work that it has submitted. Each piece is still answered."""


class Cores(NamedTuple):
    """The cores that may be used. The child sends it when it is ready, and then whenever it changes."""

    number: int


class Finished(NamedTuple):
    """The report on all or part of the work that was submitted with this key."""

    key: int
    work: Any
    report: Report


def release() -> str:
    """Returns the version of lagbandit, which every node must share."""
    return f"lagbandit {version('lagbandit')} (revision {REVISION})"
