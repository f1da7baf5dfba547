"""Runs tasks in the command's own process, without Ray."""

from collections import deque
from collections.abc import Callable, Iterator

from lagbandit.cell import WorkerPayload
from lagbandit.sweep.cell_player import CellPlayer
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.work import Report, Work
from lagbandit.sweep.worker import Worker


class InlinePool:
    cpus = 1

    def __init__(self, payload: WorkerPayload, signals: Signals) -> None:
        self._signals = signals
        self._worker = Worker(payload, CellPlayer(), signals)

    def run(self, queue: deque[Work], prepare: Callable[[int], None]) -> Iterator[tuple[Work, Report]]:
        while queue and not self._signals.caught:
            work = queue.popleft()
            report = work.run(self._worker)
            if not report.handled:  # it was interrupted, by a signal or by a plug-in itself
                raise KeyboardInterrupt
            yield work, report
