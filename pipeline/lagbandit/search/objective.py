"""The objective of the search: a candidate's mean regret on the search's own seeds, over its bound."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import polars as pl

from lagbandit.analysis.claims import GUARANTEES, is_inequality
from lagbandit.analysis.formulas import parser, symbols, variables
from lagbandit.analysis.lemmas import statement
from lagbandit.analysis.lemmas.statement import Lemma
from lagbandit.cell import Cell, WorkerPayload, records_among
from lagbandit.engine.compatibility import check_fit
from lagbandit.engine.guarantees import guarantee, tuning
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError, LimitError
from lagbandit.search.lemma_objective import LemmaObjective, NoValue
from lagbandit.search.space import Candidate, Space
from lagbandit.sweep.cell_player import simulation_on
from lagbandit.sweep.facts import game_facts
from lagbandit.sweep.worker import one_line
from lagbandit.worlds.draw import draw
from lagbandit.worlds.game import Game

FIRST_SEED = 1 << 20  # above any that a sweep can ask for, so that a confirming run is always fresh
LEAST_BOUND = 0.01  # a smaller value of the bound counts as this, so that every ratio is finite
CONDITION_UNMET = "No game that was tried meets the condition. Widen it, try more games, or pin the delays."
NO_VALUE = "The formula has no value."
_SIZES = ("arms", "horizon", "total_delay", "max_delay", "rate")
_SIZE_NAMES = {"K", "T", "D", "d_max", *_SIZES, *variables.CONSTANTS}
_CHEAP_NAMES = {"theorem", "sharp", *_SIZE_NAMES, *symbols.TERM_NAMES}

Row = dict[str, Any]  # the numbers that a formula may name


@dataclass(frozen=True)
class Goal:
    """The bound or the lemma to search against, and any condition that the games must meet."""

    formula: str
    where: str = ""

    @property
    def lemma(self) -> Lemma | None:
        return statement.read(self.formula) if is_inequality(self.formula) else None

    @property
    def is_on_every_run(self) -> bool:
        """Whether one run can be a counterexample."""
        return self.lemma is not None and not self.lemma.on_mean


class GameSkipped(Exception):
    """The game is no evidence: it was refused, it does not meet the condition, or the bound has no value."""


class Objective:
    """Measures candidates, up to a budget of `games`.

    `judged` counts those that got a ratio, and `skip_reason` says why the first of the others did not. No
    game is played after one fails. That game is `failed`, and its message is `error`.
    """

    def __init__(
        self,
        space: Space,
        goal: Goal,
        payload: WorkerPayload,
        games: int,
        before_game: Callable[[Candidate], object],
    ) -> None:
        self.space, self.payload, self.games_left = space, payload, games
        self.judged, self.skip_reason, self.error = 0, "", ""
        self.failed: Candidate | None = None
        self.before_game = before_game  # called with each game before it is played
        self._goal = goal
        self._last_evaluated: tuple[list[Row], pl.DataFrame] | None = None
        self._lemma = goal.lemma and LemmaObjective(goal.lemma)
        self._value = pl.lit(0.0).alias("value") if goal.lemma else parser.expression(goal.formula)
        self._allowed = parser.condition(goal.where) if goal.where else pl.lit(True)
        tested = set(parser.names(goal.where, True) if goal.where else ())
        self._names = {*statement.names_in(goal.formula), *tested}
        self._records = records_among(self._names)
        cheap = {*_CHEAP_NAMES, *self._records, *(variables.TRACED if goal.lemma else ())}
        self._needs_all_facts = not self._names <= cheap or symbols.uses_threshold(goal.formula + goal.where)
        self._condition_is_on_sizes = (
            bool(tested) and tested <= _SIZE_NAMES and not symbols.uses_threshold(goal.where)
        )

    def measure(self, candidate: Candidate, seeds: int, batch: int = 0) -> Candidate:
        """Returns the candidate with its ratio, which is -inf if it has none.

        Candidates with the same `batch` share their random numbers, so that their ratios compare closely.
        """
        unmeasured = candidate._replace(ratio=float("-inf"))
        if self.games_left <= 0:
            return unmeasured
        self.games_left -= 1
        if self.failed:
            return unmeasured
        # A counterexample needs no fresh seeds, and `run` must be able to play its seed again.
        first = 0 if self._goal.is_on_every_run else FIRST_SEED * (1 + batch % 2000)
        try:
            ratio = self._ratio(candidate, range(first, first + seeds))
        except (GameSkipped, NoValue) as reason:
            self.skip_reason = self.skip_reason or str(reason)
            return unmeasured
        except _GameError as error:
            self.failed, self.error = unmeasured, str(error)
            return unmeasured
        self.judged += 1
        return candidate._replace(ratio=ratio, seeds=seeds)

    def _ratio(self, candidate: Candidate, seeds: range) -> float:
        """Returns the mean regret over the mean bound. A seed with its own delays has its own bound."""
        cell = self.space.cell(candidate)
        self.before_game(candidate)
        with _classifying_errors(cell, refusal=InputError):
            simulation = simulation_of(cell, self.payload, with_traces=bool(self._lemma))
            check_fit(simulation.name, simulation.cls, simulation.game.kind)
            simulations = (
                [simulation] if simulation.game.own_delays is None else list(map(simulation.of_seed, seeds))
            )
            if not cell.problem.losses.built_in:
                simulation.game.losses  # noqa: B018  # reading them checks them
        # A learner is not built for a size that the condition rules out, since it might fail there.
        if (
            self._condition_is_on_sizes
            and not self._evaluated([_sizes(each.game) for each in simulations])["allowed"].all()
        ):
            raise GameSkipped(CONDITION_UNMET)
        with _classifying_errors(cell, refusal=InputError):
            for each in simulations:
                each.build()
        with _classifying_errors(cell):
            rows, reasons = zip(*(self._row(cell, each) for each in simulations), strict=True)
        if self._lemma or self._records:
            return self._ratio_after_play(cell, simulation, seeds, list(rows))
        bound = self._bound(list(rows), next(filter(None, reasons), NO_VALUE))
        with _classifying_errors(cell):
            return float(simulation.play(seeds).traces["regret"].mean()) / max(bound, LEAST_BOUND)

    def _ratio_after_play(self, cell: Cell, simulation: Simulation, seeds: range, rows: list[Row]) -> float:
        """Returns the ratio where the formula names the traces. `rows` has facts for each seed, or all."""
        if self._goal.where and not self._evaluated(rows)["allowed"].all():
            raise GameSkipped(CONDITION_UNMET)
        with _classifying_errors(cell):
            traces = simulation.play(seeds).traces
        facts = pl.DataFrame(rows, infer_schema_length=None)[(traces["seed"] - seeds.start) % len(rows)]
        runs = facts.with_columns(**traces).with_columns(pl.col("max_growth").fill_nan(None))
        if self._lemma:
            return self._lemma.ratio(runs)
        bounds = runs.with_columns(self._value)["value"]
        if bounds.has_nulls():
            raise GameSkipped(NO_VALUE)
        return float(traces["regret"].mean()) / max(fmean(bounds), LEAST_BOUND)

    def _row(self, cell: Cell, simulation: Simulation) -> tuple[Row, str | None]:
        """Returns the values that the formulas name, and the reason if a guarantee has no value."""
        row = _sizes(simulation.game)
        if self._needs_all_facts:
            problem = cell.problem
            row |= _facts(simulation, losses=problem.losses.arguments, delays=problem.delays.arguments)
        guarantees, reason = _guarantees(simulation, self._names)
        return row | guarantees, reason

    def _bound(self, rows: list[Row], reason: str) -> float:
        """Returns the formula's mean over the rows, or raises `GameSkipped`.

        Polars takes as long as a short game, so it is not used where the formula is one name.
        """
        if self._goal.formula in rows[0] and not self._goal.where:
            values, allowed = [row[self._goal.formula] for row in rows], True
        else:
            frame = self._evaluated(rows)
            values, allowed = frame["value"].to_list(), frame["allowed"].all()
        if None in values:
            raise GameSkipped(reason)
        if not allowed:
            raise GameSkipped(CONDITION_UNMET)
        return fmean(values)

    def _evaluated(self, rows: list[Row]) -> pl.DataFrame:
        """Returns the formula's `value` for each row, and whether the condition has `allowed` it."""
        if self._last_evaluated is None or rows != self._last_evaluated[0]:
            frame = pl.DataFrame(rows, infer_schema_length=None)
            self._last_evaluated = rows, frame.select(self._value, allowed=self._allowed)
        return self._last_evaluated[1]


class _GameError(Exception):
    """A sweep would record this game's cell as failed."""


@contextmanager
def _classifying_errors(cell: Cell, refusal: type[InputError] = LimitError) -> Iterator[None]:
    """Raises `GameSkipped` for a refusal and `_GameError` for a failure. Our own bugs pass through."""
    try:
        yield
    except refusal as error:
        raise GameSkipped(str(error)) from error
    except BaseException as error:
        if not is_failure(error, cell):
            raise
        # The seed is left out of the message, since no run can name a seed of the search.
        raise _GameError(re.sub(r",? (of )?seed \d+(?=,)", "", one_line(error))) from error


def is_failure(error: BaseException, cell: Cell) -> bool:
    """Returns whether this error is a failure of the cell, and not a bug in lagbandit.

    A plug-in may raise anything. Built-in parts fail only by a check of ours, or by their arithmetic.
    """
    if isinstance(error, KeyboardInterrupt):
        return False
    return not cell.built_in or isinstance(error, InputError | ArithmeticError)


def _sizes(game: Game) -> Row:
    expected = game.with_expected_delay()
    return {name: getattr(expected, name) for name in _SIZES} | {"switches": game.comparator_switches}


def _facts(simulation: Simulation, **parameters: Mapping[str, object]) -> Row:
    """Returns the game's facts and the numeric parameters, each under a name such as `learner.eta`."""
    groups = {"learner": simulation.params, "tuned": tuning(simulation), **parameters}
    row = {f"{group}.{name}": value for group, values in groups.items() for name, value in values.items()}
    numbers = {key: value for key, value in row.items() if isinstance(value, int | float)}
    return numbers | game_facts(simulation.game)


def _guarantees(simulation: Simulation, names: Collection[str]) -> tuple[Row, str | None]:
    """Returns the learner's bounds among `names` with their terms, and the reason if one has no value."""
    row: Row = {}
    reason = None
    for name in guarantees_among(names):
        bound = guarantee(simulation, name)
        row |= {name: bound.value} | {f"{name}.{term}": value for term, value in (bound.terms or {}).items()}
        reason = bound.reason or reason
    return row, reason


def guarantees_among(names: Collection[str]) -> list[str]:
    """Returns the learner's own bounds that are among these names, whole or by a term."""
    return [bound for bound in GUARANTEES if any(name.partition(".")[0] == bound for name in names)]


def value_of(formula: str, simulation: Simulation) -> float | None:
    """Returns the formula's value for this learner and game, or None if it has no value there."""
    guarantees, _ = _guarantees(simulation, parser.names(formula))
    row = _sizes(simulation.game) | _facts(simulation) | guarantees
    return pl.DataFrame([row]).select(parser.expression(formula)).item()


def simulation_of(cell: Cell, payload: WorkerPayload, with_traces: bool = False) -> Simulation:
    """Draws the cell's game, and returns its simulation. Unless `with_traces`, it records only round T."""
    if not with_traces:
        return simulation_on(draw(cell.problem, payload.files), replace(cell, audit=False))
    checkpoints, horizon = cell.checkpoints, cell.problem.horizon
    if isinstance(checkpoints, tuple):  # the search may have changed the horizon
        checkpoints = (*(t for t in checkpoints if t < horizon), horizon)
    return simulation_on(draw(cell.problem, payload.files, checkpoints), cell)


def screen(objective: Objective, candidates: list[Candidate], seeds: int) -> list[Candidate]:
    """Returns the candidates with their ratios."""
    return [objective.measure(candidate, seeds) for candidate in candidates]


def best(candidates: list[Candidate]) -> Candidate:
    """Returns the first of the candidates with the largest ratio."""
    return max(candidates, key=lambda candidate: candidate.ratio)
