"""Plays a learner in the real loop, with the draws chosen by the caller and every probability recorded.

This is the only file of the package that knows the engine.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lagbandit.cell import base_of, facts_of
from lagbandit.engine.audit import NoAudit
from lagbandit.engine.compatibility import feedback_of
from lagbandit.engine.contract import Learner, NotApplicable
from lagbandit.engine.guarantees import Bound, guarantee
from lagbandit.engine.python_learner import PythonAdapter
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError
from lagbandit.jit.compile_errors import DoesNotCompile
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector, at_width
from lagbandit.jit.packing import Compiled
from lagbandit.worlds.game import Game

# The draws that pick the first and the last arm, unless that arm has no probability.
FORCING = np.array([0.0, 1 - 2.0**-52])


class Declined(InputError):
    """The learner refuses a game, as it may."""


class Crash(Exception):
    """The learner raised an error, or gave probabilities that are not valid."""


@contextmanager
def reporting_errors(method: str) -> Iterator[None]:
    """Turns an error in a method that is called before play into a refusal or a crash."""
    try:
        yield
    except (InputError, NotApplicable) as error:
        raise Declined(str(error)) from error
    except Exception as error:
        raise Crash(f"Its {method} raised {type(error).__name__}: {error}.") from error


def game_of(losses: ArrayLike, delays: ArrayLike) -> Game:
    """A game from a table, and from its delays or one fixed delay."""
    table = np.asarray(losses, float)
    return Game(table.shape[1], len(table), lambda _: table, np.broadcast_to(delays, len(table)))


def drawn_arms(plays: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The arm that each round's draw picks from that round's probabilities."""
    return (plays.cumsum(axis=1) <= draws[:, None]).sum(axis=1)


@dataclass(frozen=True)
class Subject:
    """A learner under test."""

    name: str
    cls: type
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    @property
    def feedback(self) -> str:
        return feedback_of(self.cls)

    @property
    def layers(self) -> list[type]:
        """The class, and any bases that it wraps."""
        layers = [self.cls]
        while base := base_of(layers[-1]):
            layers.append(base)
        return layers

    @property
    def compiled(self) -> bool:
        return all(issubclass(cls, Learner) for cls in self.layers)

    @property
    def has_coins(self) -> bool:
        return any("rng" in facts_of(cls) for cls in self.layers)

    def match(self, game: Game) -> Simulation:
        return Simulation(self.name, self.cls, game, self.params, self.seed)

    def bound(self, game: Game, name: str) -> Bound:
        try:
            with reporting_errors(name):
                return guarantee(self.match(game), name)
        except Declined as refusal:
            return Bound(reason=str(refusal))

    def play(self, game: Game, losses: np.ndarray, draws: np.ndarray, seed: int = 0) -> np.ndarray:
        """One seed's probabilities, by round and arm. It is told the facts of `game`, and meets `losses`."""
        return Run(self, game, range(seed, seed + 1)).advance(losses, draws[:, None])[:, :, 0]

    def play_seeds(self, game: Game, losses: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """The probabilities by round, arm and seed, with a seed for each column of `draws`."""
        seeds, width = range(draws.shape[1]), Run(self, game).width
        groups = (seeds[start : start + width] for start in seeds[::width])
        return np.dstack([Run(self, game, group).advance(losses, draws[:, group]) for group in groups])

    def final_regrets(self, game: Game, seeds: range) -> tuple[np.ndarray, bool]:
        """With the seeds' own draws. Also whether nothing in a run is random."""
        try:
            played = self.match(game).play(seeds)
        except (InputError, ArithmeticError) as error:
            raise Crash(str(error)) from error
        return played.traces["regret"][played.traces["t"] == game.horizon], played.exact


class _Script(Compiled):
    """Stands in for the loop's coins."""

    def __init__(self, first: int, draws: np.ndarray) -> None:
        self.first, self.draws = first, Table(len(draws))
        self.draws.values[:] = draws[:, -1:]  # spare lanes repeat the last seed
        self.draws.values[:, : draws.shape[1]] = draws

    def uniform(self, t: int) -> Vector:
        return self.draws[t - self.first]


class _Recorder(NoAudit):
    def __init__(self, rows: int) -> None:
        super().__init__()
        self.row, self.probabilities = 0, Table(rows)

    def watch(self, t: int, delay: int, weights: Table, total: Vector) -> None:
        for i in range(len(weights)):
            self.probabilities[self.row] = weights[i] / total
            self.row += 1


class Run:
    """At most `width` seeds that play side by side, some rounds at a time."""

    def __init__(self, subject: Subject, game: Game, seeds: range = range(1)) -> None:
        self._match, self._seeds = subject.match(game), seeds
        with reporting_errors("__init__"):
            self.width = self._match.loop_width()
            with at_width(self.width):
                self._loop = self._match.loop(seeds)
        self._loop.checked = True

    def advance(self, losses: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Play a round for each row, and return the probabilities by round, arm and seed."""
        loop = self._loop
        try:
            with at_width(self.width), np.errstate(all="ignore"):
                loop.audit = recorder = _Recorder(losses.size)
                loop.coins = _Script(loop.t + 1, draws)  # type: ignore[assignment]
                self._match.advance(loop, self._seeds, np.ascontiguousarray(losses, float))
        except DoesNotCompile:
            raise
        except InputError as error:
            raise Crash(str(error)) from error
        except Exception as error:
            raise Crash(f"In round {loop.t} it raised {type(error).__name__}: {error}.") from error
        return recorder.probabilities.values[:, : len(self._seeds)].reshape(*losses.shape, -1)

    def step(self, losses: np.ndarray, draw: float) -> np.ndarray:
        """Play one round of a single seed, and return its probabilities."""
        return self.advance(losses[None], np.array([[draw]]))[0, :, 0]

    @property
    def restarts(self) -> int:
        counted = getattr(self._first_player, "restarts", 0)
        return int(counted) if isinstance(counted, int | np.integer) else 0

    def estimates(self) -> np.ndarray:
        """What the first seed's optional method shows."""
        try:
            shown = self._first_player.estimates()
            summed = np.array(shown.values[:, 0] if isinstance(shown, Table) else shown, float)
        except Exception as error:
            raise Crash(f"Its estimates() raised {type(error).__name__}: {error}.") from error
        if summed.shape != (self._match.game.arms,):
            raise Crash(f"Its estimates() must give a number for each arm, not {shown!r:.80}.")
        return summed

    @property
    def _first_player(self) -> Any:
        learner = self._loop.learner
        return learner.players[0] if isinstance(learner, PythonAdapter) else learner
