"""Plays a search's games on fresh seeds, each as a sweep of its own, and reads their verdicts."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context
from math import inf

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
from lagbandit.search.describing import sentence
from lagbandit.search.stored_searches import Adversary, Trial, TrialFailed
from lagbandit.sweep.cost import modelled_seconds
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")

ROUNDS = 3  # of confirmation in one command, at most. They share its risk equally.
FIRST_SECONDS = 10.0  # for the first seeds of a round
BUDGET = 900.0  # seconds for more seeds, in all, by default


@dataclass
class Run:
    """The sweep that confirms one game."""

    trial: Trial
    grid: Grid
    bound: str  # its name in the verdicts
    confidence: float


class Confirmer:
    """`runs` holds each game that it has played, by its role."""

    def __init__(
        self,
        request: Request,
        adversary: Adversary,
        runner: Runner,
        out: str,
        bound: str,
    ) -> None:
        self._request, self._adversary, self._runner = request, adversary, runner
        self._out, self._bound = out, bound
        self._claims = request.grids[0].claims
        self._left = BUDGET if request.settings.budget is None else request.settings.budget
        self._found = False  # whether a game has been confirmed to break the bound
        self.runs: dict[str, Run] = {}

    def confirm(self, trials: dict[str, Trial], formulas: dict[str, str] | None = None) -> list[Confirmed]:
        """One round, for these games by role. `formulas` are by role too, and replace the search's bound.

        It raises `TrialFailed` if a run fails.
        """
        for role, trial in trials.items():
            bound = f"without_term_{len(self.runs)}" if formulas else self._bound
            claims = [Claim(bound, formulas[role])] if formulas else self._claims
            grid = self._adversary.grid(f"game_{len(self.runs)}", trial, claims, FIRST_SECONDS / len(trials))
            self.runs[role] = Run(
                trial, grid, bound, _shared(self._request.settings.confidence, ROUNDS * len(trials))
            )
        games = {role: self._confirmed(role) for role in trials}
        for game in _cheapest_first(games.values()):
            # Where only the search's seeds were above the bound, they may have met a rare costly run.
            suspect = game.verdict == "unrefuted" and trials[game.role].candidate.ratio > 1
            if self._left and (suspect or game.verdict == "inconclusive"):
                games[game.role] = self._confirmed(game.role, LEAST_BUDGET / len(trials))
        for game in _cheapest_first(games.values()):
            if budget := self._long_wait(game):
                log.info("At %s, the bound looks broken. Adding seeds to confirm it.", game.size)
                games[game.role] = self._confirmed(game.role, budget)
        return list(games.values())

    def _long_wait(self, game: Confirmed) -> float:
        """The seconds for a game that may be the first counterexample, if the budget can confirm it."""
        needed = game.seconds_needed
        if self._found or not game.looks_broken or needed is None or needed > self._left:
            return 0
        if self._request.settings.budget is not None:
            return self._left
        return max(2 * needed, LEAST_BUDGET) if likely_range(game)[0] > 1 else 0

    def failure(self, role: str, failure: TrialFailed) -> Confirmed:
        """The game that failed. Its command is the search's own where no other seeds fail on it."""
        name, trial = f"game_{len(self.runs)}", failure.trial
        failing = self._adversary.failing_grid(name, failure, self._claims)
        grid = failing or self._adversary.grid(name, trial, self._claims)
        self.runs[role] = Run(trial, grid, self._bound, self._request.settings.confidence)
        game = self._described(role)._replace(verdict="failed", reason=str(failure))
        if failing:
            return game
        command = str(self._request.invocation or "")
        return game._replace(reason=f"{failure} It did not come again on other seeds.", command=command)

    def sweep(self, role: str, question: str = "", budget: float = 0) -> Results:
        """Makes this game the folder's sweep, with more seeds where `budget` can settle its verdict."""
        request, run, payload = self._request, self.runs[role], self._request.payload
        about = description.about(request)
        about = replace(about, title="The worst case found", question=question, confidence=run.confidence)
        planned, (seeds,) = plan(request, [run.grid]), run.grid.axes["seeds"]
        stored = complete(self._runner, self._out, about, planned, logging.DEBUG)
        demand = Demand(min(budget, self._left), most_seeds(request), bounds=[run.bound])
        stored = add_seeds(self._runner, self._out, stored, planned, payload, demand, logging.DEBUG)
        added = [each for each in planned if each.seeds > seeds]
        self._left = max(
            self._left - sum(modelled_seconds(e.cell, e.seeds - seeds, payload) for e in added), 0
        )
        run.grid.axes["seeds"] = [max(each.seeds for each in planned)]
        return analyse(stored)

    def _confirmed(self, role: str, budget: float = 0) -> Confirmed:
        """Of several instances, the one that comes closest."""
        run, results = self.runs[role], self.sweep(role, budget=budget)
        game = self._described(role)
        if errors := results.summary["error"].drop_nulls().to_list():
            raise TrialFailed(run.trial, errors[0], game.seeds)
        rows = results.verdicts.filter(bound=run.bound)
        row = rows.sort(rows["verdict"] == "violated", "ratio").row(-1, named=True)
        cell = results.summary.filter(cell=row["cell"]).row(0, named=True)
        self._found |= row["verdict"] == "violated" and run.bound == self._bound
        same = (
            "verdict",
            "reason",
            "probability",
            "ratio",
            "ratio_low",
            "ratio_high",
            "exact",
            "seconds_needed",
        )
        return game._replace(
            regret=row["estimate"],
            regret_se=cell["regret_se"],
            theorem=cell["theorem"],
            uniform_regret=cell["uniform_regret"],
            bound=row["value"],
            **{name: row[name] for name in same},
        )

    def _described(self, role: str) -> Confirmed:
        run = self.runs[role]
        command = export.replay(self._request, run.grid, self._out)
        (seeds,), size = run.grid.axes["seeds"], run.trial.size
        return Confirmed(role, size["arms"], size["horizon"], seeds, sentence(run.trial.keys), command)


def _cheapest_first(games: Iterable[Confirmed]) -> list[Confirmed]:
    return sorted(games, key=lambda game: (not game.looks_broken, game.seconds_needed or inf))


def _shared(confidence: float, parts: int) -> float:
    """The confidence of each of so many parts that share a risk. Its risk is rounded down to two digits."""
    return float(1 - Context(2, ROUND_DOWN).create_decimal((1 - confidence) / parts))
