"""Runs tasks in the command's own process, without Ray."""

from collections import deque
from collections.abc import Iterator

from lagbandit.cell import WorkerPayload
from lagbandit.sweep.call_tasks import CallTask, Work
from lagbandit.sweep.cell_player import CellPlayer
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.worker import Report, pack, play_jobs


class InlinePool:
    cpus = 1

    def __init__(self, payload: WorkerPayload, signals: Signals) -> None:
        self._payload = payload
        self._signals = signals
        self._player = CellPlayer()

    def run(self, queue: deque[Work]) -> Iterator[tuple[Work, Report]]:
        while queue and not self._signals.caught:
            task = queue.popleft()
            if isinstance(task, CallTask):
                with self._signals.held(False):
                    report = task.perform(self._payload)
            else:
                with self._signals.held(False):
                    played = play_jobs(
                        task.jobs, self._player, self._payload, lambda: self._signals.caught > 0
                    )
                report = pack(*played)
            yield task, report
