"""Runs tasks in the driver's own process."""

from collections import deque
from collections.abc import Iterator

from lagbandit.cell import Assets
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.tasks import Task
from lagbandit.sweep.worker import Report, pack, play_jobs


class InlinePool:
    cpus = 1

    def __init__(self, assets: Assets, signals: Signals) -> None:
        self._assets = assets
        self._signals = signals

    def run(self, queue: deque[Task]) -> Iterator[tuple[Task, Report]]:
        while queue and not self._signals.caught:
            task = queue.popleft()
            with self._signals.held(False):
                played = play_jobs(task.jobs, self._assets, lambda: self._signals.caught > 0)
            yield task, pack(*played)
