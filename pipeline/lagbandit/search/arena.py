"""Measures candidates: regret on the search's own seeds, over the bound."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from lagbandit import plugins
from lagbandit.analysis import conjectures, symbols
from lagbandit.cell import Assets, Cell
from lagbandit.engine.bounds import guarantee, tuning
from lagbandit.engine.match import Match
from lagbandit.errors import InputError
from lagbandit.problems.draw import draw
from lagbandit.search.space import Candidate, Space
from lagbandit.sweep.facts import game_facts

FIRST_SEED = 1 << 20  # above any that a sweep can ask for, so that a confirming run is always fresh
LEAST_BOUND = 0.01  # a smaller value of the bound counts as this, so that every ratio is finite
UNMET = "No game that was tried meets the condition. Widen it, try more games, or pin the delays."
_AT_HAND = {"K", "T", "D", "d_max", "theorem", "sharp", *conjectures.CONSTANTS, *symbols.TERM_NAMES}


@dataclass(frozen=True)
class Goal:
    formula: str
    where: str = ""  # a condition on the games


class Arena:
    """It tries at most `budget` games. `judged` of them got a ratio, and `excuse` says why one did not."""

    def __init__(self, space: Space, goal: Goal, assets: Assets, budget: int) -> None:
        plugins.install(assets)
        self.space, self.assets, self.left = space, assets, budget
        self.judged, self.excuse, self.crash = 0, "", ""
        self._goal = goal
        self._last: tuple[dict[str, Any], tuple[Any, ...]] | None = None
        self._value = conjectures.expression(goal.formula)
        self._allowed = conjectures.condition(goal.where) if goal.where else pl.lit(True)
        self._names = {
            *conjectures.names(goal.formula),
            *(goal.where and conjectures.names(goal.where, True)),
        }
        self._all_facts = not self._names <= _AT_HAND or symbols.uses_threshold(goal.formula + goal.where)

    def measured(self, candidate: Candidate, seeds: int, batch: int = 0) -> Candidate:
        """With its ratio. One `batch` shares its random numbers, so its ratios compare closely."""
        unmeasured = candidate._replace(ratio=float("-inf"))
        if self.left <= 0:
            return unmeasured
        self.left -= 1
        cell = self.space.cell(candidate)
        try:
            match = match_of(cell, self.assets)
            bound = self._bound(cell, match)
        except InputError as error:
            self.excuse = self.excuse or str(error)
            return unmeasured
        first = FIRST_SEED * (1 + batch % 2000)
        try:
            regret = match.play(range(first, first + seeds)).traces["regret"].mean()
        except (InputError, ArithmeticError) as error:
            self.crash = self.crash or str(error)
            return unmeasured
        self.judged += 1
        return candidate._replace(ratio=float(regret / max(bound, LEAST_BOUND)))

    def _bound(self, cell: Cell, match: Match) -> float:
        game, reason = match.game, "The formula has no value."
        row: dict[str, Any] = {
            name: getattr(game, name) for name in ("arms", "horizon", "total_delay", "max_delay")
        }
        if self._all_facts:
            parts = {"learner": cell.learner, "losses": cell.problem.losses, "delays": cell.problem.delays}
            groups = {group: part.arguments for group, part in parts.items()} | {"tuned": tuning(match)}
            for group, values in groups.items():
                row |= {f"{group}.{k}": v for k, v in values.items() if isinstance(v, int | float)}
            row |= game_facts(game)
        for name in {each.partition(".")[0] for each in self._names} & {"theorem", "sharp"}:
            stated = guarantee(match, name)
            row |= {name: stated.value} | {f"{name}.{k}": v for k, v in (stated.terms or {}).items()}
            reason = stated.reason or reason
        value, allowed = self._evaluated(row)
        if value is None:
            raise InputError(reason)
        if not allowed:
            raise InputError(UNMET)
        return value

    def _evaluated(self, row: dict[str, Any]) -> tuple[float | None, bool]:
        """The formula and the condition. Polars takes as long as a short game, so it is often spared."""
        if self._goal.formula in row and not self._goal.where:
            return row[self._goal.formula], True
        if self._last is None or row != self._last[0]:
            frame = pl.DataFrame({name: [value] for name, value in row.items()})
            self._last = row, frame.select(self._value, allowed=self._allowed).row(0)
        return self._last[1]


def match_of(cell: Cell, assets: Assets) -> Match:
    learner, problem = cell.learner, cell.problem
    game = draw(problem, assets.arrays)
    return Match(learner.name, learner.load(), game, learner.arguments, problem.seed, problem.instance)


def best(candidates: list[Candidate]) -> Candidate:
    """The first of those with the largest ratio."""
    return max(candidates, key=lambda candidate: candidate.ratio)
