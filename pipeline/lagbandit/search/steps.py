"""A piece of a search as plain data. Its answer depends on nothing else, so it can be kept."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from lagbandit.cell import REVISION, WorkerPayload
from lagbandit.search.objective import Arena, Goal
from lagbandit.search.space import Candidate, Space


class StepResult(NamedTuple):
    candidates: list[Candidate]
    games: int
    judged: int
    excuse: str
    crash: str = ""
    failed: Candidate | None = None  # the game that `crash` came from

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        """An answer in which no game failed."""
        candidates, games, judged, excuse, _, _ = json.loads(text)
        return cls(list(map(Candidate.from_json, candidates)), int(games), int(judged), excuse)


class SearchStep(NamedTuple):
    """`step(arena, *arguments)`, in an arena that plays at most `budget` games."""

    space: Space
    goal: Goal
    budget: int
    step: Callable[..., list[Candidate]]
    arguments: tuple

    @property
    def name(self) -> str:
        described = [
            REVISION,
            _source(),
            self.space,
            self.goal,
            self.budget,
            self.step.__name__,
            self.arguments,
        ]
        return hashlib.sha256(repr(described).encode()).hexdigest()[:32]

    def carry_out(
        self, payload: WorkerPayload, announce: Callable[[Candidate], object] = lambda _: None
    ) -> StepResult:
        """`announce` is told of each game before it is played."""
        arena = Arena(self.space, self.goal, payload, self.budget, announce)
        candidates = self.step(arena, *self.arguments)
        return StepResult(
            candidates, self.budget - arena.left, arena.judged, arena.excuse, arena.crash, arena.failed
        )


Dispatch = Callable[[Sequence[SearchStep]], list[StepResult]]


@cache
def _source() -> str:
    """An answer that another version of the search gave is not reused."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
