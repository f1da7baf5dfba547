"""Simulates the cells and seeds that a results folder lacks, in this process or on Ray."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

from lagbandit.cell import Cell, WorkerPayload
from lagbandit.engine.grouping import Grouping
from lagbandit.errors import StoreError
from lagbandit.store import compaction, failures, same_game, shards
from lagbandit.store.folder import Folder
from lagbandit.store.inventory import Inventory
from lagbandit.store.ownership import take
from lagbandit.store.reading import view
from lagbandit.store.schema import Stored, Sweep
from lagbandit.sweep.cluster import Cluster
from lagbandit.sweep.executor import Executor
from lagbandit.sweep.grouping_forecast import learners_by_grouping
from lagbandit.sweep.progress import progress
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.tasks import job, schedule
from lagbandit.sweep.verification import Verifier
from lagbandit.sweep.work import CallTask, Job, Report

ROW_DISK, CELL_DISK = 14, 500  # typical bytes in a shard, for a row of traces and for a cell's facts

PASSES = 3  # a command simulates seeds this often, at most, if their shards keep getting damaged or deleted

# Each cell with its number of seeds, or with a range of them where another command plays the others.
Wanted = Sequence[tuple[Cell, int | range]]


class Outcome(NamedTuple):
    """Counts of cells, which add up to those wanted."""

    simulated: int
    reused: int
    failed: int

    @property
    def in_words(self) -> str:
        return f"{self.simulated:,} simulated, {self.reused:,} reused, {self.failed:,} failed"


class Forecast(NamedTuple):
    """What a sweep would cost, for `--dry-run`."""

    cells: int
    done: int
    cpus: int | None  # None for a cluster that would be attached to
    seconds: float  # of the work that is left: on those cores, or else on one
    memory: int  # bytes for the largest task, beyond the interpreter
    disk: int  # bytes still to be written
    groupings: dict[Grouping, Counter[str]]  # each learner's cells that are left, by how their seeds will run


class Runner:
    """A context manager. Inside it, SIGTERM raises KeyboardInterrupt as Ctrl-C does."""

    def __init__(
        self, out: str, cluster: Mapping[str, Any], payload: WorkerPayload, is_part: bool = False
    ) -> None:
        """`is_part` says that this is one task of a job array."""
        self._payload = payload
        self._folder = Folder(out)
        self._inventory = Inventory(self._folder)
        self._signals = Signals()
        self._stack = ExitStack()
        self._executor = Executor(Cluster.from_config(cluster), payload, self._folder, self._signals)
        self._verifier = Verifier(
            self._inventory, payload, self._executor.changed, self._executor.replay, is_part
        )

    def __enter__(self) -> Self:
        self._stack.enter_context(self._signals.installed())
        self._stack.callback(self._executor.close)
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        with self._signals.held():
            self._stack.close()
        if kind is None:
            self._signals.check()

    def current(self, wanted: Wanted) -> list[Cell]:
        """Returns the cells to ask for. One whose stored results are stale has a new id."""
        return self._verifier.current([cell for cell, _ in wanted])

    def forecast(self, wanted: Wanted) -> Forecast:
        """Estimates what `complete` would do. It writes nothing and starts nothing."""
        self._executor.starts_nothing = True
        wanted = [(cell, seeds) for cell, (_, seeds) in zip(self.current(wanted), wanted, strict=True)]
        if self._folder.holds_results():
            self._inventory.refresh()
        cells, jobs = len({cell.id for cell, _ in wanted}), self._missing(wanted)
        cpus = self._executor.cores_for(jobs)
        tasks = schedule(jobs, cpus or 1, self._payload)
        seconds = [task.seconds for task in tasks]
        return Forecast(
            cells=cells,
            done=cells - len({each.cell.id for each in jobs}),
            cpus=cpus,
            seconds=max([sum(seconds) / (cpus or 1), *seconds]),
            memory=max((task.bytes for task in tasks), default=0),
            disk=sum(ROW_DISK * each.rows + CELL_DISK for each in jobs),
            groupings=learners_by_grouping(((each.cell, len(each.seeds)) for each in jobs), self._payload),
        )

    def complete(self, wanted: Wanted) -> Outcome:
        """Simulate the wanted seeds that the folder lacks. If a cell fails, the rest go on.

        What is lacking is decided without reading traces, so damage may come to light only in `read`. The
        next call then sets that shard aside, and simulates its seeds again.
        """
        self._folder.create()
        self._inventory.refresh()
        self._inventory.repair()
        old_failures = self._folder.dated("failures")
        tried: set[str] = set()
        failed: set[str] = set()
        jobs = self._missing(wanted)
        for _ in range(PASSES):
            tried.update(each.cell.id for each in jobs)
            with self._signals.held():
                failed |= self._simulate(jobs) if jobs else set()
            self._signals.check()
            compaction.tidy(self._inventory)
            if not (jobs := [each for each in self._missing(wanted) if each.cell.id not in failed]):
                break
        else:
            raise StoreError(
                f"{len({each.cell.id for each in jobs}):,} cells were stored in {self._folder.url}, and are "
                "no longer there. Run the command again to compute them."
            )
        cells = {cell.id for cell, _ in wanted}
        whole = {cell.id for cell, seeds in wanted if isinstance(seeds, int)}
        failures.forget(self._folder, old_failures, whole)
        self._folder.clear_leftovers()
        return Outcome(len(tried - failed), len(cells - tried), len(failed))

    def read(self, sweep: Sweep) -> Stored:
        """Returns what the folder holds of a sweep. Shards that this runner has seen are not read again."""
        return view(self._inventory, sweep)

    def answers(self, calls: Sequence[CallTask]) -> Iterator[tuple[CallTask, object]]:
        """Yields each call with its result, as `Executor.answers` does."""
        return self._executor.answers(calls)

    def _missing(self, wanted: Wanted) -> list[Job]:
        """Returns a job for each gap in the wanted seeds. A seed that is wanted twice is in one job."""
        taken = self._inventory.done()
        gaps, begun = [], set()
        for cell, seeds in wanted:
            ranges = taken.setdefault(cell.id, [])
            has_seeds = bool(ranges)
            for gap in take(seeds if isinstance(seeds, range) else range(seeds), ranges):
                gaps.append((cell, gap))
                if has_seeds:
                    begun.add(cell.id)
        drawn = same_game.digests(self._inventory, begun) if begun else {}
        return [job(cell, gap, self._payload, drawn.get(cell.id)) for cell, gap in gaps]

    def _simulate(self, jobs: list[Job]) -> set[str]:
        """Runs the jobs and stores their shards. Returns the ids of the cells that failed."""
        left: Counter[str] = Counter()  # each cell's seeds
        for each in jobs:
            left[each.cell.id] += len(each.seeds)
        failed: set[str] = set()
        with (
            progress(len(left), sum(each.seconds for each in jobs)) as advance,
            compaction.in_background(self._folder, lambda: self._signals.caught > 0) as shard_stored,
        ):
            for handled, report in self._executor.play(jobs):
                self._keep(report)
                shard_stored()
                failed.update(failure.cell for failure in report.failures)
                for each in handled:
                    left[each.cell.id] -= len(each.seeds)
                finished = {each.cell.id for each in handled if not left[each.cell.id]}
                advance(len(finished), sum(each.seconds for each in handled))
        return failed

    def _keep(self, report: Report) -> None:
        if report.shard and report.data:  # otherwise a worker has stored it, and a refresh finds it
            shards.save(self._folder, report.shard, report.data)
        if report.failures:
            failures.record(self._folder, report.failures)
