"""Plays a learner in the real loop, with the draws chosen by the caller and every probability recorded.

This is the only file of the package that drives the engine's loop.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lagbandit.cell import facts_of, layers_of
from lagbandit.engine.audit import NoAudit
from lagbandit.engine.contract import Contract, NotApplicable
from lagbandit.engine.feedback_models import FeedbackModel, model_of
from lagbandit.engine.grouping import is_all_compiled
from lagbandit.engine.guarantees import Bound, guarantee
from lagbandit.engine.python_learner import PythonAdapter
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError
from lagbandit.jit.compile_errors import DoesNotCompile
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector
from lagbandit.jit.packing import Compiled
from lagbandit.jit.widths import at_width
from lagbandit.worlds.game import Game

# The draws that pick the first and the last arm, unless that arm has no probability.
FORCING_DRAWS = np.array([0.0, 1 - 2.0**-52])


class GameDeclined(InputError):
    """The learner refuses a game, which is no failure."""


class LearnerCrash(Exception):
    """The learner raised an error, or gave probabilities that are not valid."""


@contextmanager
def reporting_errors(method: str) -> Iterator[None]:
    """Turns an error in a method that is called before play into a refusal or a crash."""
    try:
        yield
    except (InputError, NotApplicable) as error:
        raise GameDeclined(str(error)) from error
    except Exception as error:
        raise LearnerCrash(f"Its {method} raised {type(error).__name__}: {error}.") from error


def game_of(losses: ArrayLike, delays: ArrayLike) -> Game:
    """Returns the game with this table of losses, and with these delays or this one fixed delay."""
    table = np.asarray(losses, float)
    return Game(table.shape[1], len(table), lambda _: table, np.broadcast_to(delays, len(table)))


def drawn_arms(plays: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Returns the arm that each round's draw picks from that round's probabilities."""
    return (plays.cumsum(axis=1) <= draws[:, None]).sum(axis=1)


def first_difference(one: np.ndarray, other: np.ndarray, tolerance: float | np.ndarray = 0.0) -> int | None:
    """Returns the first round, counted from 1, in which two records of probabilities differ, or None."""
    differs = (np.abs(one - other) > tolerance).any(axis=1)
    return int(differs.argmax()) + 1 if differs.any() else None


@dataclass(frozen=True)
class LearnerUnderTest:
    """A learner's class and parameters, with the ways in which the checks play it."""

    name: str
    cls: type
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    switches: int = 0  # of the comparator, in every game

    @property
    def feedback(self) -> FeedbackModel:
        return model_of(self.cls)

    @property
    def contract(self) -> Contract:
        return Contract(self.cls)

    @property
    def compiled(self) -> bool:
        return is_all_compiled(self.cls)

    @property
    def uses_rng(self) -> bool:
        return any("rng" in facts_of(cls) for cls in layers_of(self.cls))

    def simulation(self, game: Game) -> Simulation:
        return Simulation(self.name, self.cls, game.with_switches(self.switches), self.params, self.seed)

    def bound(self, game: Game, name: str) -> Bound:
        """Returns the learner's `theorem` or `sharp` on this game, or the reason why it has none."""
        try:
            with reporting_errors(name):
                return guarantee(self.simulation(game), name)
        except GameDeclined as refusal:
            return Bound(reason=str(refusal))

    def play(self, game: Game, losses: np.ndarray, draws: np.ndarray, seed: int = 0) -> np.ndarray:
        """Returns one seed's probabilities, by round and arm.

        The learner is told the facts of `game`, but meets `losses`. `draws` picks its arm in each round.
        """
        return ControlledRun(self, game, range(seed, seed + 1)).advance(losses, draws[:, None])[:, :, 0]

    def play_seeds(self, game: Game, losses: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Returns the probabilities by round, arm and seed, with a seed for each column of `draws`."""
        seeds, width = range(draws.shape[1]), ControlledRun(self, game).width
        groups = (seeds[start : start + width] for start in seeds[::width])
        return np.dstack(
            [ControlledRun(self, game, group).advance(losses, draws[:, group]) for group in groups]
        )

    def final_regrets(self, game: Game, seeds: range) -> tuple[np.ndarray, bool]:
        """Returns each seed's regret under its own random draws, and whether nothing in a run is random."""
        try:
            played = self.simulation(game).play(seeds)
        except (InputError, ArithmeticError) as error:
            raise LearnerCrash(str(error)) from error
        return played.traces["regret"][played.traces["t"] == game.horizon], played.exact


class _ChosenDraws(Compiled):
    """Replaces the loop's random draws with those that the caller chose."""

    def __init__(self, first: int, draws: np.ndarray) -> None:
        self.first, self.draws = first, Table(len(draws))
        self.draws.values[:] = draws[:, -1:]  # spare lanes repeat the last seed
        self.draws.values[:, : draws.shape[1]] = draws

    def uniform(self, t: int) -> Vector:
        return self.draws[t - self.first]


class _ProbabilityRecorder(NoAudit):
    """Replaces the loop's audit, to record the probabilities of every round."""

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.row, self.probabilities = 0, Table(rows)

    def watch(self, t: int, delay: Vector, kept: Vector, weights: Table, total: Vector) -> None:
        for i in range(len(weights)):
            self.probabilities[self.row] = weights[i] / total
            self.row += 1


class ControlledRun:
    """Up to `width` seeds that play side by side, a few rounds at a time, with the caller's draws."""

    def __init__(self, learner: LearnerUnderTest, game: Game, seeds: range = range(1)) -> None:
        self._simulation, self._seeds = learner.simulation(game), seeds
        with reporting_errors("__init__"):
            self.width = self._simulation.loop_width()
            with at_width(self.width):
                self._loop = self._simulation.loop(seeds)
        self._loop.checked = True

    def advance(self, losses: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Plays a round for each row, and returns the probabilities by round, arm and seed."""
        loop = self._loop
        try:
            with at_width(self.width), np.errstate(all="ignore"):
                loop.audit = recorder = _ProbabilityRecorder(losses.size)
                loop.coins = _ChosenDraws(loop.t + 1, draws)  # type: ignore[assignment]
                self._simulation.advance(loop, np.ascontiguousarray(losses, float))
        except DoesNotCompile:
            raise
        except InputError as error:
            raise LearnerCrash(str(error)) from error
        except Exception as error:
            raise LearnerCrash(f"In round {loop.t} it raised {type(error).__name__}: {error}.") from error
        return recorder.probabilities.values[:, : len(self._seeds)].reshape(*losses.shape, -1)

    def step(self, losses: np.ndarray, draw: float) -> np.ndarray:
        """Plays one round of a single seed, and returns its probabilities."""
        return self.advance(losses[None], np.array([[draw]]))[0, :, 0]

    @property
    def restarts(self) -> int:
        """The number of restarts that the learner has counted. A plain learner need not count them."""
        counted = getattr(self._first_instance, "restarts", 0)
        return int(counted) if isinstance(counted, int | np.integer) else 0

    def estimates(self) -> np.ndarray:
        """Returns what the learner's method `estimates()` gives for the first seed."""
        try:
            shown = self._first_instance.estimates()
            summed = np.array(shown.values[:, 0] if isinstance(shown, Table) else shown, float)
        except Exception as error:
            raise LearnerCrash(f"Its estimates() raised {type(error).__name__}: {error}.") from error
        if summed.shape != (self._simulation.game.arms,):
            raise LearnerCrash(f"Its estimates() must give a number for each arm, not {shown!r:.80}.")
        return summed

    @property
    def _first_instance(self) -> Any:
        in_loop = self._loop.learner
        return in_loop.players[0] if isinstance(in_loop, PythonAdapter) else in_loop
