"""Finds the game on which a plug-in kills its process, by running the task in a child process."""

import json
import pickle
from multiprocessing import get_context
from pathlib import Path
from signal import strsignal
from tempfile import TemporaryDirectory

from lagbandit.cell import WorkerPayload
from lagbandit.search.space import Candidate
from lagbandit.search.tasks import SearchTask, TaskResult


def run_isolated(task: SearchTask, payload: WorkerPayload) -> TaskResult:
    """Returns the task's result. If its process dies, the game that it was playing counts as failed."""
    with TemporaryDirectory() as folder:
        game_file, result_file = Path(folder, "game"), Path(folder, "result")
        process = get_context("spawn").Process(
            target=_run_in_child, args=(task, payload, game_file, result_file), daemon=True
        )
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        if result_file.exists():
            if isinstance(result := pickle.loads(result_file.read_bytes()), Exception):
                raise result
            return result
        code = process.exitcode or 0
        how = strsignal(-code) if code < 0 else f"exit status {code}"
        if not game_file.exists():
            raise RuntimeError(f"A step of the search died before its first game: {how}.")
        failed = Candidate.from_json(json.loads(game_file.read_bytes()))
        return TaskResult([], 0, 0, "", f"The process that played it crashed: {how}.", failed)


def _run_in_child(task: SearchTask, payload: WorkerPayload, game_file: Path, result_file: Path) -> None:
    result: TaskResult | Exception
    try:
        result = task.run(payload, lambda candidate: game_file.write_text(json.dumps(candidate)))
    except Exception as error:
        result = error
    result_file.write_bytes(pickle.dumps(result))
