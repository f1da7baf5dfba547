"""What a worker does with a task: play its jobs, encode one shard, and store it if it can."""

import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from lagbandit.cell import WorkerPayload
from lagbandit.errors import InputError, StoreError
from lagbandit.plugins.inputs import without_secrets
from lagbandit.store import same_game, shards
from lagbandit.store.failures import Failure
from lagbandit.store.folder import Folder
from lagbandit.store.schema import PLUGIN_FACTS, THRESHOLD, TRACES
from lagbandit.store.shards import CELL_FACTS, CELL_RUNS, Shard, Span
from lagbandit.sweep.cell_player import CellPlayer, PlayedSeeds
from lagbandit.sweep.facts import Facts
from lagbandit.sweep.tasks import LONGEST, Job, Task

OVERDUE = 2 * LONGEST  # seconds, after which a task hands back the jobs that it has not begun

Finished = list[tuple[Job, PlayedSeeds, float]]  # with the seconds that each took

_player = CellPlayer()  # of a Ray worker, whose process serves one command


@dataclass
class Report:
    """What a task produced: a shard of traces, and the cells that failed."""

    handled: int = 0  # this many of its jobs, from the first, are in `shard` or in `failures`
    failures: list[Failure] = field(default_factory=list)
    shard: Shard | None = None
    data: bytes | None = None  # the shard's bytes, while they are still to be stored


def perform(task: Task, folder: Folder, marker_file: str, payload: WorkerPayload) -> Report:
    """Runs a task on a Ray worker, which stores the shard itself if it can see the command's marker file."""
    report = pack(*play_jobs(task.jobs, _player, payload))
    folder.patient = False  # the driver does the waiting, and words the error
    with suppress(StoreError):
        if report.shard and report.data and not task.jobs[0].replay and folder.read(marker_file) is not None:
            shards.save(folder, report.shard, report.data)
            report.data = None
    return report


def play_jobs(
    jobs: Sequence[Job],
    player: CellPlayer,
    payload: WorkerPayload,
    interrupted: Callable[[], bool] = lambda: False,
) -> tuple[Finished, list[Failure]]:
    """Play jobs in turn, until they are done, overdue or interrupted."""
    played: Finished = []
    failures: list[Failure] = []
    deadline = time.perf_counter() + OVERDUE
    with suppress(KeyboardInterrupt):
        for job in jobs:
            began = time.perf_counter()
            if interrupted() or (began > deadline and (played or failures)):
                break
            try:
                played.append((job, _play(job, player, payload), time.perf_counter() - began))
            except BaseException as error:
                # Compiled code reports an interrupt as some other error.
                if isinstance(error, KeyboardInterrupt) or interrupted():
                    break
                failures.append(
                    Failure(job.cell.id, one_line(error), without_secrets(traceback.format_exc()))
                )
    return played, failures


def _play(job: Job, player: CellPlayer, payload: WorkerPayload) -> PlayedSeeds:
    piece = player.play(job.cell, job.seeds, payload, confirm=not job.replay)
    if job.game and job.game != piece.facts["game_digest"]:
        raise InputError(same_game.ANOTHER_GAME)
    return piece


def pack(played: Finished, failures: list[Failure]) -> Report:
    """Encodes the finished jobs as one shard."""
    if not played:
        return Report(len(failures), failures)
    spans = [Span(job.cell.id, job.seeds.start, job.seeds.stop, round(took, 6)) for job, _, took in played]
    runs: dict[str, list[Facts]] = {}
    for job, piece, _ in played:
        runs.setdefault(job.cell.id, []).extend(piece.runs)
    by_cell = {job.cell.id: piece.facts for job, piece, _ in played}
    retuned = {job.cell.id: piece.facts for job, piece, _ in played if "tuning" in piece.facts["varying"]}
    facts = _facts_table(by_cell | retuned)
    facts = facts.hstack(pl.DataFrame(list(runs.items()), CELL_RUNS, orient="row").drop("cell"))
    shard, data = shards.encode(_traces_table(played), spans, facts)
    return Report(len(played) + len(failures), failures, shard, data)


def _traces_table(played: Finished) -> pl.DataFrame:
    pieces = [piece for _, piece, _ in played]
    columns = {name: np.concatenate([piece.traces[name] for piece in pieces]) for name in pieces[0].traces}
    owner = np.repeat(np.arange(len(pieces)), [len(piece.traces["t"]) for piece in pieces])
    return (
        pl.DataFrame(columns)
        .with_columns(
            pl.col("max_growth").fill_nan(None),
            cell=pl.Series([job.cell.id for job, _, _ in played]).gather(owner),
            horizon=pl.Series([job.cell.problem.horizon for job, _, _ in played]).gather(owner),
        )
        .select(pl.col(name).cast(kind) for name, kind in TRACES.items())
    )


def _facts_table(by_cell: dict[str, Facts]) -> pl.DataFrame:
    """Returns a row for each cell. The oracle curves go in as one array, which is far quicker than by row."""
    rows = [facts | {"cell": cell, "oracle_curve": None} for cell, facts in by_cell.items()]
    points = np.concatenate([facts["oracle_curve"] for facts in by_cell.values()])
    curves = pl.DataFrame(points, dict(THRESHOLD), orient="row").to_struct().reshape((len(rows), -1))
    return pl.DataFrame(rows, CELL_FACTS | PLUGIN_FACTS).with_columns(oracle_curve=curves.arr.to_list())


def one_line(error: BaseException) -> str:
    """Returns an error as one line for the user."""
    text = " ".join(without_secrets(str(error)).split())[:1000]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}".removesuffix(": ")
