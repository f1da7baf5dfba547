"""Runs searches on a results folder's cluster, and keeps their answers there so that they resume."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from math import inf

from lagbandit import limits
from lagbandit.analysis.bounds import Claim
from lagbandit.config.axes import Axes
from lagbandit.config.planner import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.core import claims
from lagbandit.core.search_space import STOCHASTIC, TABLES, grid_of, space_of
from lagbandit.errors import InputError
from lagbandit.search.arena import UNMET, Goal
from lagbandit.search.campaign import Campaign
from lagbandit.search.orders import Answer, Order
from lagbandit.search.pace import SECONDS, Pace
from lagbandit.search.space import Candidate
from lagbandit.store.folder import Folder
from lagbandit.sweep.errands import Errand
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")


class Adversary:
    """Searches the games that one grid leaves open."""

    def __init__(self, request: Request, axes: Axes, runner: Runner, out: str) -> None:
        self._runner, self._folder, self._trials = runner, Folder(out), request.trials
        self._request = request
        self._seeds = int(max(axes["seeds"])) if "seeds" in axes else None
        self._axes = {key: values for key, values in axes.items() if key != "seeds"}
        self._open(TABLES)

    def _open(self, families: list[str]) -> None:
        self.space = space_of(self._request, self._axes, families)
        self._pace = Pace.of(self.space, self._request.planner.assets, self._seeds)

    def campaign(self, goal: Goal) -> Campaign:
        if goal.where:
            cells = (Planned(setting.cell, 1) for setting in self.space.settings)
            claims.check_condition(self._request, goal.where, cells)
        return Campaign(self.space, goal, self._pace, self._dispatch)

    def hardest(self, campaign: Campaign, enough: float = inf) -> Candidate | None:
        winner = campaign.hardest(self._trials, SECONDS, enough)
        if campaign.crash:
            log.warning("The learner failed on some games, which were left out. %s", campaign.crash)
        return winner

    def winner(self, goal: Goal) -> tuple[Campaign, Candidate]:
        """A bound that has no value on any table may be about stochastic losses, which are tried next."""
        campaign = self.campaign(goal)
        winner, excuse = self.hardest(campaign), campaign.crash or campaign.excuse
        if not winner and excuse == UNMET:
            raise InputError(UNMET)
        if not winner and not any(key.startswith("losses") for key in self._axes):
            self._open(STOCHASTIC)
            winner = self.hardest(campaign := self.campaign(goal))
        if not winner:
            raise InputError(f"The bound had no value on any game. {excuse}")
        return campaign, winner

    def grid(self, name: str, candidate: Candidate, claimed: list[Claim], seconds: float = 10) -> Grid:
        """The run that confirms a candidate: the very same game, on seeds that the search never used.

        It has as many seeds as `seconds` allow, or four times those that were asked for each game.
        """
        seeds = self._pace.confirming_seeds(candidate.horizon, seconds)
        if self._seeds:
            seeds = min(4 * self._seeds, limits.SEEDS)
        return grid_of(name, self.space.keys(candidate) | {"seeds": seeds}, claimed)

    def _dispatch(self, orders: Sequence[Order]) -> list[Answer]:
        self._folder.create()
        files = [f"search/{order.name}.json" for order in orders]
        answers: dict[str, Answer] = {}
        for file in files:
            with suppress(ValueError, TypeError):  # a missing or damaged answer is worked out again
                answers[file] = Answer.from_json(self._folder.read(file) or b"")
        memory = max(100 * setting.cell.problem.horizon for setting in self.space.settings)
        missing = {file: order for file, order in zip(files, orders, strict=True) if file not in answers}
        errands = [Errand(file, order.carry_out, memory) for file, order in missing.items()]
        for errand, answer in self._runner.answers(errands):
            text = json.dumps(answer).encode()
            self._folder.write(errand.name, text)
            answers[errand.name] = Answer.from_json(text)
        return [answers[file] for file in files]


def with_hardest_games(request: Request, runner: Runner, out: str) -> list[Grid]:
    """The request's grids, where each that asks for a search has become the hardest game found."""
    grids = []
    for grid in request.grids:
        if grid.search:
            adversary = Adversary(request, grid.axes, runner, out)
            campaign, winner = adversary.winner(Goal(*grid.search))
            log.info(
                "%s: the hardest of %s games reached %.3g.", grid.name, f"{campaign.judged:,}", winner.ratio
            )
            grid = adversary.grid(grid.name, winner, grid.claims)
        grids.append(grid)
    return grids
