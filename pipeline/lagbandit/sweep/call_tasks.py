"""Tasks that call a function on a worker, such as one step of a search, and return its result."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from lagbandit.cell import WorkerPayload
from lagbandit.errors import InputError
from lagbandit.sweep.tasks import Task
from lagbandit.sweep.worker import Report, one_line


@dataclass
class CallResult(Report):
    value: object = None
    error: Exception | None = None  # for the driver to raise


@dataclass(frozen=True)
class CallTask:
    """A function to call on a worker. `bytes` is the memory that it needs."""

    name: str
    call: Callable[[WorkerPayload], object]  # must pickle
    bytes: int
    crashes: int = 0

    def perform(self, payload: WorkerPayload) -> Report:
        try:
            return CallResult(value=self.call(payload))
        except (InputError, MemoryError) as error:
            return CallResult(error=InputError(one_line(error)))
        except (Exception, SystemExit):  # `call` deals with a plug-in's errors, so this one is ours
            return CallResult(error=RuntimeError(f"{self.name} failed.\n{traceback.format_exc()}"))


Work = TypeVar("Work", Task, CallTask)
