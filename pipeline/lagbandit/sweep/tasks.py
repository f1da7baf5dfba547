"""Cuts the missing seeds into tasks of about equal cost: small cells are batched, and large ones split."""

import math
from collections.abc import Hashable, Iterator, Sequence

from lagbandit.cell import Cell, Problem, WorkerPayload
from lagbandit.sweep.cost import estimate
from lagbandit.sweep.work import Job, Task
from lagbandit.worlds.game_cache import losses_key

SHORTEST = 0.5  # seconds; a batch below this spends too much on its file
LONGEST = 20.0  # seconds; what a kill may lose of a batch
LONGEST_JOB = 60.0  # seconds; above this a cell is split even if no core would wait for it
BATCHES = 500  # at most, unless they would pass LONGEST or ROWS, or leave the cores of a large cluster idle
ROWS = 1_000_000  # in one shard


def job(cell: Cell, seeds: range, payload: WorkerPayload, game: str | None = None) -> Job:
    cost = estimate(cell, len(seeds), payload)
    return Job(cell, seeds, cost.seconds, cost.bytes, game)


def schedule(jobs: Sequence[Job], cpus: int, payload: WorkerPayload) -> list[Task]:
    """Returns the tasks in the order to start them: one quick one for an early result, then longest first."""
    total = sum(each.seconds for each in jobs)
    longest_job = min(LONGEST_JOB, max(SHORTEST, total / (4 * cpus)) if cpus > 1 else math.inf)
    pieces = [piece for each in jobs for piece in _split(each, longest_job, payload)]
    most = max(BATCHES, min(2 * cpus, total / (4 * SHORTEST)))
    batches = min(most, 32 * cpus, max(2 * cpus, total / SHORTEST))
    target = min(LONGEST, total / batches)
    first = []
    if target > 4 * SHORTEST:
        quickest = min(range(len(pieces)), key=lambda index: pieces[index].seconds)
        if pieces[quickest].seconds < target:
            first = [Task([pieces.pop(quickest)])]
    return first + sorted(_batch(pieces, target, payload), key=lambda task: -task.seconds)


def _split(whole: Job, longest: float, payload: WorkerPayload) -> list[Job]:
    """Returns the job cut by its seeds into jobs of at most about `longest` seconds."""
    parts = max(whole.seconds / longest, whole.rows / ROWS)
    if parts <= 1:
        return [whole]
    seeds = len(whole.seeds)
    step = estimate(whole.cell, seeds, payload).step
    size = step * math.ceil(seeds / math.ceil(parts) / step)
    if whole.rows <= ROWS and estimate(whole.cell, min(size, seeds), payload).seconds > 0.75 * whole.seconds:
        return [whole]  # mostly fixed cost, which every part would pay again
    shares = (whole.seeds[start : start + size] for start in range(0, seeds, size))
    return [job(whole.cell, share, payload, whole.game)._replace(replay=whole.replay) for share in shares]


def _batch(jobs: Sequence[Job], target: float, payload: WorkerPayload) -> Iterator[Task]:
    """Groups small jobs into tasks of about `target` seconds.

    Cells of one problem stay together, as do problems with the same losses, since a worker caches both.
    """
    by_problem: dict[Problem, list[Job]] = {}
    for each in jobs:
        if each.seconds >= target:
            yield Task([each])
        else:
            by_problem.setdefault(each.cell.problem, []).append(each)
    by_losses: dict[Hashable, list[Job]] = {}
    for problem, group in by_problem.items():
        by_losses.setdefault(losses_key(problem, payload.files), []).extend(group)
    batch: list[Job] = []
    seconds, rows = 0.0, 0
    for each in (each for group in by_losses.values() for each in group):
        if batch and (seconds >= target or rows + each.rows > ROWS):
            yield Task(batch)
            batch, seconds, rows = [], 0.0, 0
        batch.append(each)
        seconds += each.seconds
        rows += each.rows
    if batch:
        yield Task(batch)
