"""Plays a search's games on fresh seeds, each as a sweep of its own, and reads their verdicts."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context
from math import inf
from typing import NamedTuple

from lagbandit.analysis.claims import Claim
from lagbandit.analysis.results import Results, analyse
from lagbandit.analysis.search.confirmed import Confirmed
from lagbandit.analysis.search.growth import likely_range
from lagbandit.config import description
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.planning.cells import plan
from lagbandit.planning.completing import complete
from lagbandit.planning.seeds_on_demand import LEAST_BUDGET, Demand, add_seeds, most_seeds
from lagbandit.search import export
from lagbandit.search.game_in_words import describe
from lagbandit.search.on_cluster import GameFailed, Searcher, TriedGame
from lagbandit.sweep.cost import modelled_seconds
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")

MOST_BATCHES = 4  # of games to confirm, in one search. They share its risk equally.
FIRST_SECONDS = 10.0  # for the first seeds of all the games in a batch
BRIEF_SECONDS = 3.0  # the same, for a batch that only explains a counterexample
DEFAULT_BUDGET = 900.0  # seconds for more seeds, in the whole command
# The fields of `Confirmed` that are columns of the verdicts too.
_FROM_VERDICT = (
    "verdict",
    "reason",
    "probability",
    "ratio",
    "ratio_low",
    "ratio_high",
    "exact",
    "seconds_needed",
)


class GameToConfirm(NamedTuple):
    role: str  # what the game is to the reader, such as "the hardest game"
    game: TriedGame
    formula: str | None = None  # to judge it by, in place of the search's bound


@dataclass
class ConfirmingRun:
    """The sweep that confirms one game."""

    role: str
    game: TriedGame
    grid: Grid
    bound: str  # the bound's name in the verdicts
    confidence: float
    results: Results | None = None  # as last judged, if its bound is a lemma


class Confirmer:
    """Confirms the games of one search, within its risk and its budget. `runs` lists those played so far."""

    def __init__(self, request: Request, searcher: Searcher, runner: Runner, out: str, bound: str) -> None:
        self._request, self._searcher, self._runner = request, searcher, runner
        self._out, self._bound = out, bound
        self._claims = [each for each in request.grids[0].claims if each.name == bound]
        self._searches = max(len(request.grids[0].claims), 1)  # which share the command's risk and budget
        budget = DEFAULT_BUDGET if request.settings.budget is None else request.settings.budget
        self._seconds_left = budget / self._searches
        self._found = False  # whether a game has been confirmed to break the bound
        self.runs: list[ConfirmingRun] = []

    def confirm(self, batch: Sequence[GameToConfirm]) -> list[Confirmed]:
        """Plays these games, adds seeds to the doubtful ones, and returns their verdicts in the same order.

        Raises `GameFailed` if a run fails.
        """
        runs = [self._add_run(each, len(batch)) for each in batch]
        results = [self._judge(run) for run in runs]
        for i in _cheapest_first(results):
            # Where only the search's seeds were above the bound, they may have met a rare costly run.
            suspect = results[i].verdict == "unrefuted" and runs[i].game.candidate.ratio > 1
            if self._seconds_left and (suspect or results[i].verdict == "inconclusive"):
                results[i] = self._judge(runs[i], LEAST_BUDGET / len(batch))
        for i in _cheapest_first(results):
            if budget := self._budget_to_confirm(results[i]):
                log.info("At %s, the bound looks broken. Adding seeds to confirm it.", results[i].size)
                results[i] = self._judge(runs[i], budget)
        return results

    def judge_briefly(self, batch: Sequence[GameToConfirm]) -> list[Confirmed]:
        """Like `confirm`, but with fewer seeds, to which none are added."""
        return [self._judge(self._add_run(each, len(batch), BRIEF_SECONDS)) for each in batch]

    def confirm_failure(self, role: str, failure: GameFailed) -> Confirmed:
        """Returns the game that failed, with a command that fails on it: a run, or else the search itself."""
        name = f"game_{len(self.runs)}"
        failing = self._searcher.failing_grid(name, failure, self._claims)
        grid = failing or self._searcher.confirming_grid(name, failure.game, self._claims)
        run = ConfirmingRun(role, failure.game, grid, self._bound, self._request.settings.confidence)
        self.runs.append(run)
        result = self._without_verdict(run)._replace(verdict="failed", reason=str(failure))
        if failing:
            return result
        command = str(self._request.invocation or "")
        return result._replace(reason=f"{failure} It did not come again on other seeds.", command=command)

    def run_of(self, result: Confirmed) -> ConfirmingRun:
        """Returns the run that gave this result."""
        return next(run for run in self.runs if run.role == result.role)

    def sweep(self, run: ConfirmingRun, budget: float = 0) -> Results:
        """Makes this run the folder's sweep, with more seeds where `budget` can settle its verdict."""
        request, payload = self._request, self._request.payload
        settings = replace(request.settings, confidence=run.confidence)
        about = description.about(replace(request, grids=[run.grid], settings=settings))
        about = replace(about, title="The game that a search found")
        planned, (seeds,) = plan(request, [run.grid]), run.grid.axes["seeds"]
        stored = complete(self._runner, self._out, about, planned, logging.DEBUG)
        demand = Demand(min(budget, self._seconds_left), most_seeds(request), bounds=[run.bound])
        stored = add_seeds(self._runner, self._out, stored, planned, payload, demand, logging.DEBUG)
        topped_up = [each for each in planned if each.seeds > seeds]
        spent = sum(modelled_seconds(each.cell, each.seeds - seeds, payload) for each in topped_up)
        self._seconds_left = max(self._seconds_left - spent, 0)
        run.grid.axes["seeds"] = [max(each.seeds for each in planned)]
        return analyse(stored)

    def _add_run(
        self, wanted: GameToConfirm, batch_size: int, seconds: float = FIRST_SECONDS
    ) -> ConfirmingRun:
        role, game, formula = wanted
        bound = f"without_term_{len(self.runs)}" if formula else self._bound
        claims = [Claim(bound, formula)] if formula else self._claims
        grid = self._searcher.confirming_grid(f"game_{len(self.runs)}", game, claims, seconds / batch_size)
        parts = self._searches * MOST_BATCHES * batch_size
        confidence = _confidence_of_each(self._request.settings.confidence, parts)
        self.runs.append(ConfirmingRun(role, game, grid, bound, confidence))
        return self.runs[-1]

    def _budget_to_confirm(self, result: Confirmed) -> float:
        """Returns the seconds to spend on what may be the first counterexample, or 0 if too few are left."""
        needed = result.seconds_needed
        if self._found or not result.looks_broken or needed is None or needed > self._seconds_left:
            return 0
        if self._request.settings.budget is not None:
            return self._seconds_left
        return max(2 * needed, LEAST_BUDGET) if likely_range(result)[0] > 1 else 0

    def _judge(self, run: ConfirmingRun, budget: float = 0) -> Confirmed:
        """Plays the run and returns its verdict. Of several instances, the one nearest to a break counts."""
        results = self.sweep(run, budget=budget)
        game = self._without_verdict(run)
        if errors := results.summary["error"].drop_nulls().to_list():
            raise GameFailed(run.game, errors[0], game.seeds)
        rows = results.verdicts.filter(bound=run.bound)
        row = rows.sort(rows["verdict"] == "violated", "ratio").row(-1, named=True)
        if row["kind"] == "lemma":
            run.results = results
            sides = {"regret": row["estimate"], "bound": row["value"], "seed": row["seed"], "round": row["t"]}
            return game._replace(lemma=row["formula"], **sides, **{name: row[name] for name in _FROM_VERDICT})
        cell = results.summary.filter(cell=row["cell"]).row(0, named=True)
        self._found |= row["verdict"] == "violated" and run.bound == self._bound
        return game._replace(
            regret=row["estimate"],
            regret_se=cell["regret_se"],
            theorem=cell["theorem"],
            uniform_regret=cell["uniform_regret"],
            bound=row["value"],
            **{name: row[name] for name in _FROM_VERDICT},
        )

    def _without_verdict(self, run: ConfirmingRun) -> Confirmed:
        command = export.replay_command(self._request, run.grid, run.confidence, self._out)
        (seeds,), size = run.grid.axes["seeds"], run.game.size
        keys, sizes = run.game.keys, (size["arms"], size["horizon"])
        return Confirmed(run.role, *sizes, seeds, describe(keys), command, learner=run.game.cell.learner.name)


def _cheapest_first(results: list[Confirmed]) -> list[int]:
    """Returns the positions of the results: those that look broken first, and then the quickest to settle."""
    costs = [(not each.looks_broken, each.seconds_needed or inf) for each in results]
    return sorted(range(len(results)), key=costs.__getitem__)


def _confidence_of_each(confidence: float, parts: int) -> float:
    """Returns the confidence of each of several tests that share a risk. Each risk is rounded down."""
    return float(1 - Context(2, ROUND_DOWN).create_decimal((1 - confidence) / parts))
