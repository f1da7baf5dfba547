"""What a worker does: play a task's jobs and encode them as one shard, or call a function."""

import os
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lagbandit.cell import WorkerPayload, records_among
from lagbandit.errors import InputError, IrreproducibleError, StoreError
from lagbandit.plugins.inputs import without_secrets
from lagbandit.store import rows, same_game, shards
from lagbandit.store.failures import Failure
from lagbandit.store.folder import Folder
from lagbandit.store.schema import PLUGIN_FACTS, THRESHOLD, traces_with
from lagbandit.store.shards import CELL_FACTS, CELL_RUNS, Shard, Span
from lagbandit.sweep.cell_player import CellPlayer, PlayedSeeds
from lagbandit.sweep.facts import Facts
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.tasks import LONGEST
from lagbandit.sweep.work import CallTask, Job, Report, Task

OVERDUE = 2 * LONGEST  # seconds, after which a task hands back the jobs that it has not begun

Finished = list[tuple[Job, PlayedSeeds, float]]  # with the seconds that each took

_player = CellPlayer()  # of a Ray worker, whose process serves one command


class Destination(NamedTuple):
    """The results folder. A worker that can read the marker file there sees the command's own folder."""

    folder: Folder
    marker_file: str


class Worker:
    def __init__(
        self, payload: WorkerPayload, player: CellPlayer, signals: Signals, out: Destination | None = None
    ) -> None:
        """With `out`, the worker stores its shards itself if it can."""
        self._payload, self._player, self._signals, self._out = payload, player, signals, out

    def play(self, jobs: Sequence[Job]) -> Report:
        """Plays jobs in turn, until they are done, overdue or interrupted."""
        report, played = Report(), Finished()
        deadline = time.perf_counter() + OVERDUE
        with suppress(KeyboardInterrupt), self._signals.held(False):
            for job in jobs:
                began = time.perf_counter()
                if self._signals.caught or (began > deadline and (played or report.failures)):
                    break
                try:
                    played.append((job, self._play(job), time.perf_counter() - began))
                except BaseException as error:
                    # Compiled code reports an interrupt as some other error.
                    if isinstance(error, KeyboardInterrupt) or self._signals.caught:
                        break
                    details = without_secrets(traceback.format_exc())
                    report.failures.append(Failure(job.cell.id, one_line(error), details))
                    if isinstance(error, IrreproducibleError):
                        report.irreproducible.add(job.cell.id)
        report.handled = len(played) + len(report.failures)
        if played:
            report.shard, report.data = encode(played)
            if self._out and not jobs[0].replay:
                report.not_stored = _store(self._out, report.shard, report.data)
                report.data = report.data if report.not_stored else None
        return report

    def call(self, name: str, function: Callable[[WorkerPayload], object]) -> Report:
        try:
            with self._signals.held(False):
                return Report(1, value=function(self._payload))
        except (InputError, MemoryError) as error:
            return Report(1, error=InputError(one_line(error)))
        except (Exception, SystemExit):  # the function deals with a plug-in's errors, so this one is ours
            return Report(1, error=RuntimeError(f"{name} failed.\n{traceback.format_exc()}"))

    def _play(self, job: Job) -> PlayedSeeds:
        piece = self._player.play(job.cell, job.seeds, self._payload, confirm=not job.replay)
        if job.game and job.game != piece.facts["game_digest"]:
            raise InputError(same_game.ANOTHER_GAME)
        return piece


def perform(
    work: Task | CallTask, payload: dict[str, Any], destination: Destination, directory: str
) -> Report:
    """Runs work on a Ray worker. If its node has the command's directory, relative paths start there."""
    with suppress(OSError):
        os.chdir(directory)
    return work.run(Worker(WorkerPayload(**payload), _player, Signals(), destination))


def _store(out: Destination, shard: Shard, data: bytes) -> str:
    """Stores the shard. Returns why that failed, or "" if it did not."""
    out.folder.patient = False  # the command does the waiting
    try:
        if out.folder.read(out.marker_file) is None:
            return f"It does not see {out.folder.url}."
        shards.save(out.folder, shard, data)
    except (InputError, StoreError) as error:
        return str(error)
    return ""


def encode(played: Finished) -> tuple[Shard, bytes]:
    """Returns the finished jobs as one shard, with the bytes of its traces."""
    spans = [Span(job.cell.id, job.seeds.start, job.seeds.stop, round(took, 6)) for job, _, took in played]
    runs: dict[str, list[Facts]] = {}
    for job, piece, _ in played:
        runs.setdefault(job.cell.id, []).extend(piece.runs)
    by_cell = {job.cell.id: piece.facts for job, piece, _ in played}
    retuned = {job.cell.id: piece.facts for job, piece, _ in played if "tuning" in piece.facts["varying"]}
    return shards.encode(_traces_table(played), spans, _facts_table(by_cell | retuned, runs))


def _traces_table(played: Finished) -> pl.DataFrame:
    pieces = [piece for _, piece, _ in played]
    names = dict.fromkeys(name for piece in pieces for name in piece.traces)
    columns = {name: _column(name, pieces) for name in names}
    owner = np.repeat(np.arange(len(pieces)), [len(piece.traces["t"]) for piece in pieces])
    return (
        pl.DataFrame(columns)
        .with_columns(
            pl.col("max_growth").fill_nan(None),
            cell=pl.Series([job.cell.id for job, _, _ in played]).gather(owner),
            horizon=pl.Series([job.cell.problem.horizon for job, _, _ in played]).gather(owner),
        )
        .select(pl.col(name).cast(kind) for name, kind in traces_with(records_among(names)).items())
    )


def _column(name: str, pieces: list[PlayedSeeds]) -> pl.Series:
    """Returns one column of the traces. It is null for a learner that does not record it."""
    has_it = np.repeat([name in each.traces for each in pieces], [len(each.traces["t"]) for each in pieces])
    values = pl.Series(np.concatenate([each.traces[name] for each in pieces if name in each.traces]))
    return values if has_it.all() else values.clear(len(has_it)).scatter(np.flatnonzero(has_it), values)


def _facts_table(by_cell: dict[str, Facts], runs: dict[str, list[Facts]]) -> pl.DataFrame:
    """Returns a row for each cell. The oracle curves go in as one array, which is far quicker than by row."""
    cells = [facts | {"cell": id, "oracle_curve": None, "runs": runs[id]} for id, facts in by_cell.items()]
    points = np.concatenate([facts["oracle_curve"] for facts in by_cell.values()])
    curves = pl.DataFrame(points, dict(THRESHOLD), orient="row").to_struct().reshape((len(cells), -1))
    schema = pl.Schema(CELL_FACTS | PLUGIN_FACTS | CELL_RUNS)
    return rows.table(cells, schema).with_columns(oracle_curve=curves.arr.to_list())


def one_line(error: BaseException) -> str:
    """Returns an error as one line for the user."""
    text = " ".join(without_secrets(str(error)).split())[:1000]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}".removesuffix(": ")
