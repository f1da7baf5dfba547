"""Finds the plug-ins whose stored results are stale, before any are reused.

A cell's id covers its plug-ins' source, but not what they read. So the files that they were seen to read are
checked, and some stored seeds are played again. A plug-in that fails either test gets a new version, and with
it new ids. Its stale cells stay in the folder, as do those of an edited source.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from random import Random
from socket import gethostname
from typing import NamedTuple

import polars as pl

from lagbandit.cell import Cell, Part, WorkerPayload, records_among
from lagbandit.errors import RunError
from lagbandit.plugins.inputs import Input
from lagbandit.store import parquet, plugin_inputs
from lagbandit.store.inventory import Inventory
from lagbandit.store.schema import traces_with
from lagbandit.store.shards import CELL_FACTS, CELL_RUNS, Span
from lagbandit.sweep.cost import seeds_in_a_loop
from lagbandit.sweep.tasks import job
from lagbandit.sweep.work import Job, Report

log = logging.getLogger("lagbandit")

CELLS_REPLAYED = 16  # a seed of this many cells of each plug-in is played again, however long that takes
SECONDS = 1.0  # for further seeds and cells
BYTES = 64 << 20  # of shards that are read for those
OVERHEAD = 1e-3  # seconds that a job takes beyond its seeds

WAYS_TO_DIFFER: list[Callable[[Cell, WorkerPayload], object]] = [  # the most telling first
    lambda cell, payload: tuple(cell.plugins(payload)),
    lambda cell, _: (cell.problem.arms, cell.problem.horizon),
    lambda cell, _: (cell.problem.losses, cell.problem.delays),
    lambda cell, _: cell.id,
]

# The facts that a plug-in decides: of a cell, whichever of its seeds are played, and of a run.
OF_CELL = ["cell", "game_digest", "measure", "traits", "feedback", "proved_orders", "records"]
OF_CELL += ["theorem", "sharp", "theorem_probability", "sharp_probability"]
OF_RUN = ["cell", "seed", "tuning", "theorem", "sharp"]


class StoredSeeds(NamedTuple):
    """A run of seeds that a shard holds."""

    cell: Cell
    span: Span
    shard: str


class Verifier:
    """Knows the current version of each plug-in that a command has met.

    `changed(inputs)` returns those that have changed, and `replay(jobs)` plays jobs without storing them.
    """

    def __init__(
        self,
        inventory: Inventory,
        payload: WorkerPayload,
        changed: Callable[[Collection[Input]], Collection[Input]],
        replay: Callable[[list[Job]], Iterable[Report]],
        is_part: bool,
    ) -> None:
        self._inventory, self._payload, self._changed, self._replay = inventory, payload, changed, replay
        self._is_part = is_part
        self._versions: dict[str, int] = {}  # by `Part.key`
        self._verified: set[str] = set()  # the ids of cells

    def current(self, wanted: Sequence[Cell]) -> list[Cell]:
        """Returns each cell with the current version of its plug-ins. It may be given its own results."""
        new = [cell for cell in wanted if self._is_unverified(cell)]
        if new and self._inventory.folder.holds_results():
            self._verify(new)
        cells = [self._current(cell) if self._is_unverified(cell) else cell for cell in wanted]
        self._verified.update(cell.id for cell in cells if not cell.built_in)
        return cells

    def _is_unverified(self, cell: Cell) -> bool:
        return cell.id not in self._verified and bool(cell.plugins(self._payload))

    def _current(self, cell: Cell) -> Cell:
        return cell.with_versions(self._versions)

    def _verify(self, wanted: Sequence[Cell]) -> None:
        parts = {part.key: part for cell in wanted for part in cell.plugins(self._payload)}
        inputs = self._stored_inputs(parts)
        changed = self._changed({each for of_part in inputs.values() for each in of_part})
        if files := sorted({each.name for each in changed if each.kind == "file"}):
            stale = (key for key in inputs if any(e.kind == "file" and e in changed for e in inputs[key]))
            self._renew([parts[key] for key in stale], f"{files[0]} has changed")

        current = [self._current(cell) for cell in wanted]
        every_cell = any(each.kind != "file" for each in changed)
        while True:  # until the sample's shards are all there and sound
            sizes = {name: files.size for name, files in self._inventory.files.items()}
            sample = _sample(list(self._stored_spans(current)), sizes, self._payload, every_cell)
            if (sources := self._inventory.sources({each.shard for each in sample})) is not None:
                break
            self._inventory.refresh()
        if different := self._different(list(sample.values()), sources):
            # What changed for one setting of a plug-in may have changed for the others.
            code = {part.targets for cell in different for part in cell.plugins(self._payload)}
            stale_parts = [part for part in parts.values() if part.targets in code]
            self._renew(stale_parts, "A stored seed gives another result now")

    def _stored_inputs(self, parts: Mapping[str, Part]) -> dict[str, list[Input]]:
        """Takes up each plug-in's latest stored version, and returns what that version read."""
        self._inventory.refresh()
        inputs = {}
        for key, version, read in plugin_inputs.of_latest_versions(self._inventory).rows():
            if key in parts and version >= self._versions.get(key, 0):
                self._versions[key], inputs[key] = version, [Input(**each) for each in read]
        return inputs

    def _renew(self, parts: Sequence[Part], why: str) -> None:
        names = ", ".join(sorted({part.name for part in parts}))
        log.info("%s, so the stored cells of %s are not reused.", why, names)
        for part in parts:
            self._versions[part.key] = self._versions.get(part.key, 0) + 1

    def _stored_spans(self, wanted: Sequence[Cell]) -> Iterator[StoredSeeds]:
        """Yields the stored runs of seeds of these cells, the oldest first."""
        by_id = {cell.id: cell for cell in wanted}
        spans = self._inventory.owned().filter(pl.col("cell").is_in(list(by_id)))
        for shard, *span in spans["shard", "cell", "seed_start", "seed_stop", "seconds"].iter_rows():
            yield StoredSeeds(by_id[span[0]], Span(*span), shard)

    def _different(self, jobs: list[Job], sources: Mapping[str, parquet.Source]) -> list[Cell]:
        """Plays the jobs, and returns the cells that fail or that give other than these shards hold."""
        if not jobs:
            return []
        cells, reports = {each.cell.id: each.cell for each in jobs}, list(self._replay(jobs))
        made = [(report.data, report.shard.facts) for report in reports if report.data and report.shard]
        schema = traces_with(
            {name for traces, _ in made for name in records_among(pl.read_parquet_schema(traces))}
        )
        replayed = _compared([traces for traces, _ in made], [facts for _, facts in made], schema)
        stored_facts = [self._inventory.shards[name].facts for name in sources]
        stored = _compared(list(sources.values()), stored_facts, schema)
        failures = [failure for report in reports for failure in report.failures]
        if failures and self._is_part:  # one sick host must not discard what all the other parts have stored
            raise RunError(
                f"A stored seed fails on {gethostname()} ({failures[0].error}). "
                "Run this part on another host. If what the plug-in reads has changed, use a new `out`."
            )
        different = {failure.cell for failure in failures}
        for new, old in zip(replayed, stored, strict=True):
            old = old.filter(pl.col("cell").is_in(list(cells)))
            unmatched = new.join(old, on=new.collect_schema().names(), how="anti", nulls_equal=True)
            different.update(unmatched.collect()["cell"])
        return [cells[name] for name in different]


def _compared(
    traces: Sequence[parquet.Source], facts: Sequence[bytes], schema: pl.Schema
) -> list[pl.LazyFrame]:
    """Returns the tables of some shards in which a replayed row must equal a stored one."""
    runs = parquet.scan(facts, CELL_RUNS).explode("runs").drop_nulls("runs").unnest("runs")
    return [
        parquet.scan(traces, schema),
        parquet.scan(facts, CELL_FACTS).select(OF_CELL),
        runs.select(OF_RUN),
    ]


def changed_among(inputs: Iterable[Input], payload: WorkerPayload) -> set[Input]:
    """Returns the inputs that are not, on this machine, as they were when they were stored."""
    return {each for each in inputs if each.has_changed()}


def _sample(
    stored: list[StoredSeeds], sizes: Mapping[str, int], payload: WorkerPayload, every_cell: bool
) -> dict[StoredSeeds, Job]:
    """Returns the jobs to play again. If the whole sweep took no more than `SECONDS`, they are all of it."""
    share = SECONDS / max(SECONDS, sum(each.span.seconds for each in stored))
    required = stored if every_cell else _varied_cells(stored, payload)
    jobs = {each: _first_seeds(each, share, payload) for each in required}
    shards = {each.shard for each in jobs}
    seconds_left, bytes_left = SECONDS - sum(each.seconds for each in jobs.values()), BYTES
    Random(0).shuffle(stored)
    for each in stored:
        size = 0 if each.shard in shards else sizes[each.shard]
        if seconds_left <= 0 or size > bytes_left or each in jobs:
            continue
        if (more := _first_seeds(each, share, payload)).seconds < seconds_left:
            jobs[each] = more
            shards.add(each.shard)
            seconds_left, bytes_left = seconds_left - more.seconds, bytes_left - size
    return jobs


def _varied_cells(oldest_first: list[StoredSeeds], payload: WorkerPayload) -> list[StoredSeeds]:
    """Returns up to `CELLS_REPLAYED` entries for each plug-in, which differ in as many ways as they can."""
    by_plugin: dict[tuple[str, ...], list[StoredSeeds]] = {}
    for each in oldest_first:
        for part in each.cell.plugins(payload):
            by_plugin.setdefault(part.targets, []).append(each)
    chosen: dict[Span, StoredSeeds] = {}
    for entries in by_plugin.values():
        candidates = [entries[0], entries[-1]]  # an input may have changed between two commands
        entries.sort(key=lambda each: each.cell.problem.horizon)
        for way in WAYS_TO_DIFFER:  # for each value, this keeps the longest game
            candidates += reversed({way(each.cell, payload): each for each in entries}.values())
        chosen |= list({each.span: each for each in candidates}.items())[:CELLS_REPLAYED]
    return list(chosen.values())


def _first_seeds(stored: StoredSeeds, share: float, payload: WorkerPayload) -> Job:
    """Returns a job for this share of the stored seeds, and at least as many as one loop plays at once."""
    cell, (_, start, stop, seconds), _ = stored
    seeds = range(start, stop)[: max(int(share * (stop - start)), seeds_in_a_loop(cell, payload))]
    seconds = OVERHEAD + seconds * len(seeds) / (stop - start)
    return job(cell, seeds, payload)._replace(seconds=seconds, replay=True)
