"""Work other than cells, such as one climb of a search. Its answer goes back to the driver."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from lagbandit.cell import Assets
from lagbandit.store.failures import Failure
from lagbandit.sweep.tasks import Task
from lagbandit.sweep.worker import Report, one_line


@dataclass
class Answer(Report):
    value: object = None


@dataclass(frozen=True)
class Errand:
    name: str
    call: Callable[[Assets], object]  # must pickle
    bytes: int
    crashes: int = 0

    def perform(self, assets: Assets) -> Report:
        try:
            return Answer(value=self.call(assets))
        except (Exception, SystemExit) as error:
            return Report(failures=[Failure(self.name, one_line(error), traceback.format_exc())])


Work = TypeVar("Work", Task, Errand)
