"""Runs tasks in the command's own process, or on a Ray cluster that it starts or joins when first needed."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Protocol

from lagbandit.cell import WorkerPayload
from lagbandit.plugins.inputs import Input
from lagbandit.store.folder import Folder
from lagbandit.sweep.cluster import Cluster, may_release_nodes
from lagbandit.sweep.inline import InlinePool
from lagbandit.sweep.ray import slurm
from lagbandit.sweep.ray.pool import ray_pool
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.tasks import schedule
from lagbandit.sweep.verification import changed_among
from lagbandit.sweep.work import CallTask, Job, Report, Task, Work

RAY_START = 4.0  # seconds, about, to start and stop a local Ray


class Pool(Protocol):
    """Where tasks run: `InlinePool` or `RayPool`."""

    @property
    def cpus(self) -> int: ...

    def run(self, queue: deque[Work], prepare: Callable[[int], None]) -> Iterator[tuple[Work, Report]]:
        """Runs work until the queue is empty or a signal is caught.

        A pool whose cores change calls `prepare` with their number before it takes from the queue.
        """


class Executor:
    def __init__(self, cluster: Cluster, payload: WorkerPayload, folder: Folder, signals: Signals) -> None:
        self._cluster, self._payload, self._folder, self._signals = cluster, payload, folder, signals
        self._stack = ExitStack()
        self._pool: Pool | None = None
        self.starts_nothing = False  # in a dry run

    def close(self) -> None:
        """Leaves the cluster, and stops it if this command started it."""
        self._stack.close()
        if may_release_nodes() and not self._signals.caught and not self.starts_nothing:
            slurm.release_other_nodes()

    def cores_for(self, jobs: list[Job]) -> int | None:
        """Returns the cores that would play these jobs, or None for a cluster that has not been joined."""
        return 1 if self._needs_no_ray(jobs) else self._cluster.cores

    def play(self, jobs: list[Job]) -> Iterator[tuple[Sequence[Job], Report]]:
        """Yields reports, each with the jobs that it covers, until all are played or a signal is caught.

        A job may come back as several, which share its seeds.
        """
        inline = not self._pool and self._needs_no_ray(jobs)
        return self._reports(InlinePool(self._payload, self._signals) if inline else self._started(), jobs)

    def replay(self, jobs: list[Job]) -> list[Report]:
        """Plays stored seeds again. They ran before without a crash, so a few need no worker."""
        quick = self._cluster.kind != "attach" and sum(each.seconds for each in jobs) < 2 * RAY_START
        pool = InlinePool(self._payload, self._signals) if quick or self.starts_nothing else self._started()
        with self._signals.held():
            reports = [report for _, report in self._reports(pool, jobs)]
        self._signals.check()
        return reports

    def answers(self, calls: Sequence[CallTask]) -> Iterator[tuple[CallTask, object]]:
        """Yields each call with its result, as they finish. It raises what a call raises.

        The result is a `Failure` where the call's worker crashed in every try.
        """
        if not calls:
            return
        pool = self._started()
        with self._signals.held():
            for call, report in pool.run(deque(calls), lambda cpus: None):
                if self._signals.caught:
                    break
                if report.error:
                    raise report.error
                yield call, report.failures[0] if report.failures else report.value
        self._signals.check()

    def changed(self, inputs: Collection[Input]) -> Collection[Input]:
        """Returns the inputs that have changed. A cluster's nodes may have files that this one lacks."""
        if not inputs or self._cluster.kind != "attach" or self.starts_nothing:
            return changed_among(inputs, self._payload)
        ((_, changed),) = self.answers([CallTask("inputs", partial(changed_among, inputs), 0)])
        return changed if isinstance(changed, set) else inputs

    def _reports(self, pool: Pool, jobs: list[Job]) -> Iterator[tuple[Sequence[Job], Report]]:
        """Jobs that a task hands back are queued again. The queue is cut anew whenever the cores double."""
        cut_for = max(1, pool.cpus)
        queue = deque(schedule(jobs, cut_for, self._payload))

        def cut_again(cpus: int) -> None:
            nonlocal cut_for
            if queue and cpus >= 2 * cut_for:
                cut_for, left = cpus, [each for task in queue for each in task.jobs]
                queue.clear()
                queue.extend(schedule(left, cpus, self._payload))

        for task, report in pool.run(queue, cut_again):
            if rest := task.jobs[report.handled :]:
                queue.extendleft(Task(rest).split(2))
            yield task.jobs[: report.handled], report

    def _needs_no_ray(self, jobs: list[Job]) -> bool:
        """A plug-in always gets a worker, since it may crash its process, and its time cannot be foreseen."""
        quick = sum(each.seconds for each in jobs) < RAY_START
        return self._cluster.optional and quick and all(each.cell.built_in for each in jobs)

    def _started(self) -> Pool:
        if self._cluster.kind == "inline":
            self._pool = self._pool or InlinePool(self._payload, self._signals)
        elif not self._pool:
            pool = ray_pool(self._cluster, self._payload, self._folder, self._signals)
            self._pool = self._stack.enter_context(pool)
        return self._pool
