"""Simulates the cells and seeds that a results folder lacks, in this process or on Ray."""

import logging
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple, Protocol, Self

from lagbandit.cell import Cell, WorkerPayload
from lagbandit.errors import StoreError
from lagbandit.plugins.inputs import Input
from lagbandit.store import failures, same_game
from lagbandit.store.folder import Folder
from lagbandit.store.inventory import Inventory, without
from lagbandit.store.reading import view
from lagbandit.store.schema import Stored, Sweep
from lagbandit.sweep.call_tasks import CallResult, CallTask, Work
from lagbandit.sweep.cluster import Cluster
from lagbandit.sweep.inline import InlinePool
from lagbandit.sweep.progress import progress
from lagbandit.sweep.ray.pool import ray_pool
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.tasks import Job, Task, job, schedule
from lagbandit.sweep.verification import Verifier, changed_among
from lagbandit.sweep.worker import Report

log = logging.getLogger("lagbandit")

ROW_DISK, CELL_DISK = 14, 500  # typical bytes in a shard, for a row of traces and for a cell's facts
RAY_START = 4.0  # seconds, about, to start and stop a local Ray

Wanted = Sequence[tuple[Cell, int]]  # each cell with its number of seeds


class Outcome(NamedTuple):
    """Counts of cells, which add up to those wanted."""

    simulated: int
    reused: int
    failed: int


class Forecast(NamedTuple):
    """What a sweep would cost, for `--dry-run`."""

    cells: int
    done: int
    cpu_seconds: float  # of the work that is left
    cpus: int | None  # None for a cluster that would be attached to
    seconds: float  # on those cores, or else on one
    memory: int  # bytes for the largest task, beyond the interpreter
    disk: int  # bytes still to be written


class Pool(Protocol):
    """Where tasks run: `InlinePool` or `RayPool`."""

    @property
    def cpus(self) -> int: ...

    def run(self, queue: deque[Work]) -> Iterator[tuple[Work, Report]]:
        """Run tasks until the queue is empty or a signal is caught."""


class Runner:
    """A context manager. Inside it, SIGTERM raises KeyboardInterrupt as Ctrl-C does."""

    def __init__(self, out: str, cluster: Mapping[str, Any], payload: WorkerPayload) -> None:
        self._cluster = Cluster.from_config(cluster)
        self._payload = payload
        self._folder = Folder(out)
        self._inventory = Inventory(self._folder)
        self._signals = Signals()
        self._stack = ExitStack()
        self._pool: Pool | None = None
        self._verifier = Verifier(self._inventory, payload, self._changed, self._replay)
        self._starts_nothing = False

    def __enter__(self) -> Self:
        self._stack.enter_context(self._signals.installed())
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        with self._signals.held():
            self._stack.close()
        if kind is None:
            self._signals.check()

    def current(self, wanted: Wanted) -> list[Cell]:
        """Returns the cells to ask for. One whose stored results are stale has a new id."""
        return self._verifier.current(wanted)

    def forecast(self, wanted: Wanted) -> Forecast:
        """Estimates what `complete` would do. It writes nothing and starts nothing."""
        self._starts_nothing = True
        wanted = [(cell, seeds) for cell, (_, seeds) in zip(self.current(wanted), wanted, strict=True)]
        if self._folder.holds_results():
            self._inventory.refresh(_most_seeds(wanted))
        cells, jobs = self._missing(wanted)
        cpus = 1 if self._needs_no_ray(jobs) else self._cluster.cores
        tasks = schedule(jobs, cpus or 1, self._payload)
        seconds = [task.seconds for task in tasks]
        return Forecast(
            cells=cells,
            done=cells - len({each.cell.id for each in jobs}),
            cpu_seconds=sum(seconds),
            cpus=cpus,
            seconds=max([sum(seconds) / (cpus or 1), *seconds]),
            memory=max((task.bytes for task in tasks), default=0),
            disk=sum(ROW_DISK * each.rows + CELL_DISK for each in jobs),
        )

    def complete(self, wanted: Wanted) -> Outcome:
        """Simulate the wanted seeds that the folder lacks. If a cell fails, the rest go on."""
        self._folder.create()
        self._inventory.refresh(_most_seeds(wanted))
        self._inventory.repair()
        old_failures = self._folder.dated("failures")
        cells, jobs = self._missing(wanted)
        with self._signals.held():
            failed = self._simulate(jobs) if jobs else set()
            self._inventory.tidy()
        self._signals.check()
        if jobs and (gone := {each.cell.id for each in self._missing(wanted)[1]} - failed):
            raise StoreError(
                f"{len(gone):,} cells were stored in {self._folder.url}, and are no longer there. "
                "Run the command again to compute them."
            )
        failures.forget(self._folder, old_failures, {cell.id for cell, _ in wanted})
        self._folder.clear_leftovers()
        tried = len({each.cell.id for each in jobs})
        return Outcome(tried - len(failed), cells - tried, len(failed))

    def read(self, sweep: Sweep) -> Stored:
        """Returns what the folder holds of a sweep. Shards that this runner has seen are not read again."""
        return view(self._inventory, sweep)

    def answers(self, calls: Sequence[CallTask]) -> Iterator[tuple[CallTask, object]]:
        """Yields each call with its result, as they finish. It raises what a call raises.

        The result is a `Failure` where the call's worker crashed in every try.
        """
        if not calls:
            return
        pool = self._pool = self._pool or self._start()
        with self._signals.held():
            for call, report in pool.run(deque(calls)):
                if self._signals.caught:
                    break
                if isinstance(report, CallResult) and report.error:
                    raise report.error
                yield call, report.value if isinstance(report, CallResult) else report.failures[0]
        self._signals.check()

    def _missing(self, wanted: Wanted) -> tuple[int, list[Job]]:
        """Returns the number of different cells that are wanted, and a job for each gap in their seeds."""
        cells = {cell.id: cell for cell, _ in wanted}
        done = self._inventory.done()
        gaps = [
            (name, gap)
            for name, seeds in _most_seeds(wanted).items()
            for gap in without(range(seeds), done.get(name, ()))
        ]
        begun = {name for name, _ in gaps if name in done}
        drawn = same_game.digests(self._inventory.shards.values(), begun) if begun else {}
        return len(cells), [job(cells[name], gap, self._payload, drawn.get(name)) for name, gap in gaps]

    def _simulate(self, jobs: list[Job]) -> set[str]:
        """Runs the jobs and stores their shards. Returns the ids of the cells that failed."""
        pool = self._pool_for(jobs)
        queue = deque(schedule(jobs, pool.cpus, self._payload))
        left = Counter(each.cell.id for task in queue for each in task.jobs)
        failed: set[str] = set()
        with progress(len(left), sum(task.seconds for task in queue)) as advance:
            for handled, report in _reports(pool, queue):
                self._keep(report)
                failed.update(failure.cell for failure in report.failures)
                cells = [each.cell.id for each in handled]
                left.subtract(cells)
                advance(sum(not left[cell] for cell in set(cells)), Task(handled).seconds)
        return failed

    def _changed(self, inputs: Collection[Input]) -> Collection[Input]:
        """Returns the inputs that have changed. A cluster's nodes may have files that this one lacks."""
        if not inputs or self._cluster.kind != "attach" or self._starts_nothing:
            return changed_among(inputs, self._payload)
        ((_, changed),) = self.answers([CallTask("inputs", partial(changed_among, inputs), 0)])
        return changed if isinstance(changed, set) else inputs

    def _replay(self, jobs: list[Job]) -> list[Report]:
        """Plays stored seeds again. They ran before without a crash, so a few need no worker."""
        quick = self._cluster.kind != "attach" and sum(each.seconds for each in jobs) < 2 * RAY_START
        if quick or self._starts_nothing:
            pool: Pool = InlinePool(self._payload, self._signals)
        else:
            pool = self._pool = self._pool or self._start()
        with self._signals.held():
            reports = [
                report for _, report in _reports(pool, deque(schedule(jobs, pool.cpus, self._payload)))
            ]
        self._signals.check()
        return reports

    def _keep(self, report: Report) -> None:
        if report.shard and report.data:  # otherwise a worker has stored it, and a refresh finds it
            self._inventory.save(report.shard, report.data)
        if report.failures:
            failures.record(self._folder, report.failures)

    def _needs_no_ray(self, jobs: list[Job]) -> bool:
        """A plug-in always gets a worker, since it may crash its process, and its time cannot be foreseen."""
        quick = sum(each.seconds for each in jobs) < RAY_START
        return self._cluster.optional and quick and all(each.cell.built_in for each in jobs)

    def _pool_for(self, jobs: list[Job]) -> Pool:
        if not self._pool and self._needs_no_ray(jobs):
            return InlinePool(self._payload, self._signals)
        self._pool = self._pool or self._start()
        return self._pool

    def _start(self) -> Pool:
        if self._cluster.kind == "inline":
            return InlinePool(self._payload, self._signals)
        return self._stack.enter_context(ray_pool(self._cluster, self._payload, self._folder, self._signals))


def _reports(pool: Pool, queue: deque[Task]) -> Iterator[tuple[Sequence[Job], Report]]:
    """Yields each report with the jobs that it covers. Jobs that a task hands back are queued again."""
    for task, report in pool.run(queue):
        if rest := task.jobs[report.handled :]:
            queue.extendleft(Task(rest).split(2))
        yield task.jobs[: report.handled], report


def _most_seeds(wanted: Wanted) -> dict[str, int]:
    most: dict[str, int] = {}
    for cell, seeds in wanted:
        most[cell.id] = max(seeds, most.get(cell.id, 0))
    return most
