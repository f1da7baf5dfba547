"""The unit of work of a search. A task's result depends only on the task, so it can be stored and reused."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from lagbandit.cell import REVISION, WorkerPayload, short_digest
from lagbandit.plugins import inputs
from lagbandit.plugins.scope import plugins_of
from lagbandit.search.objective import Goal, Objective
from lagbandit.search.space import Candidate, Space


class TaskResult(NamedTuple):
    """The candidates that a task returned, and what its `Objective` counted."""

    candidates: list[Candidate]
    games: int
    judged: int
    skip_reason: str
    error: str = ""
    failed: Candidate | None = None  # the game that `error` came from
    files: str = ""  # a digest of the files that its plug-ins read

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        """Reads a stored result. A result is stored only if no game failed."""
        candidates, games, judged, skip_reason, _, _, files = json.loads(text)
        return cls(
            list(map(Candidate.from_json, candidates)), int(games), int(judged), skip_reason, files=files
        )


class SearchTask(NamedTuple):
    """The call `function(objective, *arguments)`, with an objective that tries at most `games` games."""

    space: Space
    goal: Goal
    games: int
    function: Callable[..., list[Candidate]]
    arguments: tuple

    @property
    def digest(self) -> str:
        """A digest of everything that the result depends on."""
        call = self.space, self.goal, self.games, self.function.__name__, self.arguments
        return hashlib.sha256(repr([REVISION, _source_digest(), *call]).encode()).hexdigest()[:32]

    def run(
        self, payload: WorkerPayload, before_game: Callable[[Candidate], object] = lambda _: None
    ) -> TaskResult:
        """Makes the call in this process. `before_game` is called with each game before it is played."""
        with plugins_of((each.cell for each in self.space.subspaces), payload) as plugins:
            objective = Objective(self.space, self.goal, payload, self.games, before_game)
            candidates = self.function(objective, *self.arguments)
            files = short_digest([each for each in inputs.of(plugins) if each.kind == "file"])
        games, reason = self.games - objective.games_left, inputs.without_secrets(objective.skip_reason)
        return TaskResult(
            candidates, games, objective.judged, reason, objective.error, objective.failed, files
        )


TaskRunner = Callable[[Sequence[SearchTask]], list[TaskResult]]


@cache
def _source_digest() -> str:
    """Returns a digest of this package's source, so that another version's results are not reused."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
