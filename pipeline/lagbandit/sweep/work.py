"""What is sent to a worker, and what comes back.

There are two kinds of work, with the same methods: a `Task` plays seeds, and a `CallTask` calls a function.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from lagbandit.cell import Cell, WorkerPayload

if TYPE_CHECKING:  # the process that schedules work has no use for the engine
    from lagbandit.store.failures import Failure
    from lagbandit.store.shards import Shard
    from lagbandit.sweep.worker import Worker

ROW_MEMORY = 300  # bytes for a row of traces while it is collected and encoded


@dataclass
class Report:
    """What a piece of work produced."""

    handled: int = 0  # this many of its jobs, from the first, have a result or a failure
    failures: list[Failure] = field(default_factory=list)
    irreproducible: set[str] = field(default_factory=set)  # failed cells, which might pass again by luck
    shard: Shard | None = None
    data: bytes | None = None  # the shard's bytes, while they are still to be stored
    not_stored: str = ""  # why a Ray worker did not store them itself
    value: object = None  # that a call returned
    error: Exception | None = None  # that a call raised, for the command to raise


class Job(NamedTuple):
    """Some seeds of one cell, with their estimated cost."""

    cell: Cell
    seeds: range
    seconds: float
    bytes: int
    game: str | None = None  # the digest of the game that the stored seeds played, as these must too
    replay: bool = False  # whether these are stored seeds, which are played only to be compared

    @property
    def rows(self) -> int:
        return len(self.seeds) * self.cell.recorded


@dataclass(frozen=True)
class Task:
    """Jobs that one worker plays in turn and stores as one shard."""

    jobs: Sequence[Job]
    repeats_on_a_node = True  # after a crash

    def __len__(self) -> int:
        return len(self.jobs)

    @property
    def name(self) -> str:
        return self.jobs[0].cell.id

    @property
    def seconds(self) -> float:
        return sum(job.seconds for job in self.jobs)

    @property
    def bytes(self) -> int:
        return max(job.bytes for job in self.jobs) + ROW_MEMORY * sum(job.rows for job in self.jobs)

    def run(self, worker: Worker) -> Report:
        return worker.play(self.jobs)

    def split(self, parts: int) -> list[Task]:
        size = math.ceil(len(self.jobs) / parts)
        return [Task(self.jobs[start : start + size]) for start in range(0, len(self.jobs), size)]

    def divided(self, report: Report) -> tuple[Task, Task]:
        """Returns the jobs that failed and could succeed on another node, and then the rest."""
        cells = {failure.cell for failure in report.failures} - report.irreproducible
        handled, others = self.jobs[: report.handled], self.jobs[report.handled :]
        failed = [job for job in handled if job.cell.id in cells]
        return Task(failed), Task([*(job for job in handled if job.cell.id not in cells), *others])


@dataclass(frozen=True)
class CallTask:
    """A function to call on a worker, such as one step of a search. `bytes` is the memory that it needs."""

    name: str
    call: Callable[[WorkerPayload], object]  # must pickle, as must `has_failed`
    bytes: int
    has_failed: Callable[[Any], object] | None = None  # whether a value tells of a failure
    repeats_on_a_node: bool = True
    seconds: float = 1.0  # estimated

    def __len__(self) -> int:
        return 1

    def run(self, worker: Worker) -> Report:
        return worker.call(self.name, self.call)

    def split(self, parts: int) -> list[CallTask]:
        return [self]

    def divided(self, report: Report) -> tuple[CallTask | None, CallTask | None]:
        failed = report.error or (self.has_failed and self.has_failed(report.value))
        return (self, None) if failed else (None, self)


Work = TypeVar("Work", Task, CallTask)
