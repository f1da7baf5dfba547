"""Measures candidates: regret on the search's own seeds, over the bound."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import polars as pl

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.formulas import parser, symbols
from lagbandit.cell import Cell, WorkerPayload
from lagbandit.engine.compatibility import check_fit
from lagbandit.engine.guarantees import guarantee, tuning
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError, LimitError
from lagbandit.plugins import loader
from lagbandit.search.space import Candidate, Space
from lagbandit.sweep.facts import game_facts
from lagbandit.sweep.worker import one_line
from lagbandit.worlds.draw import draw
from lagbandit.worlds.game import Game

FIRST_SEED = 1 << 20  # above any that a sweep can ask for, so that a confirming run is always fresh
LEAST_BOUND = 0.01  # a smaller value of the bound counts as this, so that every ratio is finite
UNMET = "No game that was tried meets the condition. Widen it, try more games, or pin the delays."
_SIZES = ("arms", "horizon", "total_delay", "max_delay", "rate")
_OF_SIZES = {"K", "T", "D", "d_max", *_SIZES, *parser.CONSTANTS}
_AT_HAND = {"theorem", "sharp", *_OF_SIZES, *symbols.TERM_NAMES}

Row = dict[str, Any]  # the numbers that a formula may name


@dataclass(frozen=True)
class Goal:
    formula: str
    where: str = ""  # a condition on the games


class LeftOut(Exception):
    """The game is no evidence: it was refused, it does not meet the condition, or the bound has no value."""


class Arena:
    """It tries at most `budget` games. `judged` of them got a ratio, and `excuse` says why one did not.

    It plays no more after a game that fails. That game is `failed`, and `crash` is its error.
    """

    def __init__(
        self,
        space: Space,
        goal: Goal,
        payload: WorkerPayload,
        budget: int,
        announce: Callable[[Candidate], object],
    ) -> None:
        loader.install(payload)
        self.space, self.payload, self.left = space, payload, budget
        self.judged, self.excuse, self.crash = 0, "", ""
        self.failed: Candidate | None = None
        self.announce = announce  # is told of each game before play
        self._goal = goal
        self._last: tuple[list[Row], pl.DataFrame] | None = None
        self._value = parser.expression(goal.formula)
        self._allowed = parser.condition(goal.where) if goal.where else pl.lit(True)
        tested = set(parser.names(goal.where, True) if goal.where else ())
        self._names = {*parser.names(goal.formula), *tested}
        self._all_facts = not self._names <= _AT_HAND or symbols.uses_threshold(goal.formula + goal.where)
        self._tests_sizes = bool(tested) and tested <= _OF_SIZES and not symbols.uses_threshold(goal.where)

    def measured(self, candidate: Candidate, seeds: int, batch: int = 0) -> Candidate:
        """With its ratio. One `batch` shares its random numbers, so its ratios compare closely."""
        unmeasured = candidate._replace(ratio=float("-inf"))
        if self.left <= 0:
            return unmeasured
        self.left -= 1
        if self.failed:
            return unmeasured
        first = FIRST_SEED * (1 + batch % 2000)
        try:
            regret, bound = self._played(candidate, range(first, first + seeds))
        except LeftOut as reason:
            self.excuse = self.excuse or str(reason)
            return unmeasured
        except _Failed as error:
            self.failed, self.crash = unmeasured, str(error)
            return unmeasured
        self.judged += 1
        return candidate._replace(ratio=regret / max(bound, LEAST_BOUND))

    def _played(self, candidate: Candidate, seeds: range) -> tuple[float, float]:
        """The means of regret and of the bound. A seed with its own delays has its own bound."""
        cell = self.space.cell(candidate)
        self.announce(candidate)
        with _blaming(cell, refusal=InputError):
            match = match_of(cell, self.payload)
            check_fit(match.name, match.cls, match.game.kind)
            matches = [match] if match.game.own_delays is None else list(map(match.of_seed, seeds))
            if not cell.problem.losses.built_in:
                match.game.losses  # noqa: B018  # reading them checks them
        # A learner is not built for a size that the condition rules out, since it might fail there.
        if (
            self._tests_sizes
            and not self._evaluated([_sizes(each.game) for each in matches])["allowed"].all()
        ):
            raise LeftOut(UNMET)
        with _blaming(cell, refusal=InputError):
            for each in matches:
                each.build()
        with _blaming(cell):
            rows, reasons = zip(*(self._row(cell, each) for each in matches), strict=True)
        bound = self._bound(list(rows), next(filter(None, reasons), "The formula has no value."))
        with _blaming(cell):
            return float(match.play(seeds).traces["regret"].mean()), bound

    def _row(self, cell: Cell, match: Simulation) -> tuple[Row, str | None]:
        """Also why a guarantee that is named has no value, if it has none."""
        row = _sizes(match.game)
        if self._all_facts:
            problem = cell.problem
            row |= _facts(match, losses=problem.losses.arguments, delays=problem.delays.arguments)
        guarantees, reason = _guarantees(match, self._names)
        return row | guarantees, reason

    def _bound(self, rows: list[Row], reason: str) -> float:
        """Polars takes as long as a short game, so it is spared where the formula is one name."""
        if self._goal.formula in rows[0] and not self._goal.where:
            values, allowed = [row[self._goal.formula] for row in rows], True
        else:
            frame = self._evaluated(rows)
            values, allowed = frame["value"].to_list(), frame["allowed"].all()
        if None in values:
            raise LeftOut(reason)
        if not allowed:
            raise LeftOut(UNMET)
        return fmean(values)

    def _evaluated(self, rows: list[Row]) -> pl.DataFrame:
        if self._last is None or rows != self._last[0]:
            frame = pl.DataFrame(rows, infer_schema_length=None)
            self._last = rows, frame.select(self._value, allowed=self._allowed)
        return self._last[1]


class _Failed(Exception):
    """A sweep would record this game's cell as failed."""


@contextmanager
def _blaming(cell: Cell, refusal: type[InputError] = LimitError) -> Iterator[None]:
    """Sorts an error into a refusal of the game, a failure on it, and a bug of lagbandit's own."""
    try:
        yield
    except refusal as error:
        raise LeftOut(str(error)) from error
    except BaseException as error:
        if not is_failure(error, cell):
            raise
        raise _Failed(re.sub(r",? (of )?seed \d+(?=,)", "", one_line(error))) from error  # no run can name it


def is_failure(error: BaseException, cell: Cell) -> bool:
    """A plug-in may raise anything. Built-in parts fail only by a check of ours, or by their arithmetic."""
    if isinstance(error, KeyboardInterrupt):
        return False
    return not cell.built_in or isinstance(error, InputError | ArithmeticError)


def _sizes(game: Game) -> Row:
    expected = game.with_expected_delay()
    return {name: getattr(expected, name) for name in _SIZES}


def _facts(match: Simulation, **parameters: Mapping[str, object]) -> Row:
    """The game's facts, the learner's parameters, and the other `parameters` under their groups' names."""
    groups = {"learner": match.params, "tuned": tuning(match), **parameters}
    row = {f"{group}.{name}": value for group, values in groups.items() for name, value in values.items()}
    numbers = {key: value for key, value in row.items() if isinstance(value, int | float)}
    return numbers | game_facts(match.game)


def _guarantees(match: Simulation, names: Collection[str]) -> tuple[Row, str | None]:
    """The learner's own bounds among `names`, with their terms, and why one has no value if it has none."""
    row: Row = {}
    reason = None
    for name in guarantees_among(names):
        bound = guarantee(match, name)
        row |= {name: bound.value} | {f"{name}.{term}": value for term, value in (bound.terms or {}).items()}
        reason = bound.reason or reason
    return row, reason


def guarantees_among(names: Collection[str]) -> list[str]:
    """Which of the learner's own bounds are named, whole or by a term."""
    return [bound for bound in GUARANTEES if any(name.partition(".")[0] == bound for name in names)]


def value_of(formula: str, match: Simulation) -> float | None:
    """The formula for this learner and game, or None if it has no value there."""
    guarantees, _ = _guarantees(match, parser.names(formula))
    row = _sizes(match.game) | _facts(match) | guarantees
    return pl.DataFrame([row]).select(parser.expression(formula)).item()


def match_of(cell: Cell, payload: WorkerPayload) -> Simulation:
    learner, problem = cell.learner, cell.problem
    game = draw(problem, payload.files)
    return Simulation(learner.name, learner.load(), game, learner.arguments, problem.seed, problem.instance)


def best(candidates: list[Candidate]) -> Candidate:
    """The first of those with the largest ratio."""
    return max(candidates, key=lambda candidate: candidate.ratio)
