"""Finds the game on which a plug-in kills its process, by carrying out the order in a process of its own."""

import json
import pickle
from multiprocessing import get_context
from pathlib import Path
from signal import strsignal
from tempfile import TemporaryDirectory

from lagbandit.cell import WorkerPayload
from lagbandit.search.space import Candidate
from lagbandit.search.steps import SearchStep, StepResult


def isolated(order: SearchStep, payload: WorkerPayload) -> StepResult:
    """The order's answer or, if its process dies, one in which the game that it was playing has failed."""
    with TemporaryDirectory() as folder:
        game, outcome = Path(folder, "game"), Path(folder, "outcome")
        process = get_context("spawn").Process(
            target=_carry_out, args=(order, payload, game, outcome), daemon=True
        )
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        if outcome.exists():
            if isinstance(answer := pickle.loads(outcome.read_bytes()), Exception):
                raise answer
            return answer
        code = process.exitcode or 0
        how = strsignal(-code) if code < 0 else f"exit status {code}"
        if not game.exists():
            raise RuntimeError(f"A step of the search died before its first game: {how}.")
        failed = Candidate.from_json(json.loads(game.read_bytes()))
        return StepResult([], 0, 0, "", f"The process that played it crashed: {how}.", failed)


def _carry_out(order: SearchStep, payload: WorkerPayload, game: Path, outcome: Path) -> None:
    answer: StepResult | Exception
    try:
        answer = order.carry_out(payload, lambda candidate: game.write_text(json.dumps(candidate)))
    except Exception as error:
        answer = error
    outcome.write_bytes(pickle.dumps(answer))
