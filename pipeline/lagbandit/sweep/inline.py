"""Runs tasks in the driver's own process."""

from collections import deque
from collections.abc import Iterator

from lagbandit.cell import WorkerPayload
from lagbandit.sweep.call_tasks import CallTask, Work
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.work import forget_game
from lagbandit.sweep.worker import Report, pack, play_jobs


class InlinePool:
    cpus = 1

    def __init__(self, payload: WorkerPayload, signals: Signals) -> None:
        self._assets = payload
        self._signals = signals
        forget_game()  # that of an earlier run in this process, whose generator may read anything

    def run(self, queue: deque[Work]) -> Iterator[tuple[Work, Report]]:
        while queue and not self._signals.caught:
            task = queue.popleft()
            if isinstance(task, CallTask):
                with self._signals.held(False):
                    report = task.perform(self._assets)
            else:
                with self._signals.held(False):
                    played = play_jobs(task.jobs, self._assets, lambda: self._signals.caught > 0)
                report = pack(*played)
            yield task, report
