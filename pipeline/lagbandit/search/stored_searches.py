"""Runs searches on a results folder's cluster, and keeps their answers there so that they resume."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import NamedTuple, cast

from lagbandit import limits
from lagbandit.analysis.claims import Claim
from lagbandit.cell import Cell
from lagbandit.config.axes import Axes
from lagbandit.config.planner import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.errors import InputError, StoreError
from lagbandit.planning import formula_checks
from lagbandit.planning.cells import plan
from lagbandit.search.budget import SECONDS, Pace
from lagbandit.search.campaign import Campaign
from lagbandit.search.isolation import isolated
from lagbandit.search.objective import UNMET, Goal
from lagbandit.search.space import Candidate, Keys, Space
from lagbandit.search.space_from_config import STOCHASTIC, TABLES, grid_of, space_of
from lagbandit.search.steps import SearchStep, StepResult
from lagbandit.store.failures import Failure
from lagbandit.store.folder import Folder
from lagbandit.sweep.call_tasks import CallTask
from lagbandit.sweep.ray.pool import CRASHES
from lagbandit.sweep.runner import Runner


class Trial(NamedTuple):
    """A game that a search has tried."""

    space: Space
    candidate: Candidate

    @property
    def keys(self) -> Keys:
        return self.space.keys(self.candidate)

    @property
    def cell(self) -> Cell:
        return self.space.cell(self.candidate)

    @property
    def size(self) -> dict[str, int]:
        return dict(zip(("arms", "horizon"), self.space.size(self.candidate), strict=True))


class TrialFailed(Exception):
    """It ends the search, since the games that the learner gets through say nothing of its bound."""

    def __init__(self, trial: Trial, error: str, seeds: int | None = None) -> None:
        """`seeds` are those of the run that failed, if it was a confirming run."""
        super().__init__(error)
        self.trial, self.seeds = trial, seeds


class Adversary:
    """Searches the games that one grid leaves open. Its campaigns raise `TrialFailed`."""

    def __init__(self, request: Request, axes: Axes, runner: Runner, out: str) -> None:
        self._request, self._runner, self._folder = request, runner, Folder(out)
        self._seeds = int(max(axes["seeds"])) if "seeds" in axes else None
        self._axes = {key: values for key, values in axes.items() if key != "seeds"}
        self._families = TABLES

    def campaign(self, goal: Goal, size: dict[str, int] | None = None) -> Campaign:
        """At the grid's own `arms` and `horizon`, or else at those of `size`."""
        axes = self._axes | {key: [value] for key, value in (size or {}).items()}
        space = space_of(self._request, axes, self._families)
        if goal.where and not size:
            cells = (Planned(setting.cell, 1) for setting in space.settings)
            formula_checks.check_condition(self._request, goal.where, cells)
        return Campaign(space, goal, self.pace(space), self._dispatch)

    def pace(self, space: Space) -> Pace:
        return Pace.of(space, self._request.payload, self._seeds)

    def hardest(self, campaign: Campaign, enough: float = inf) -> Candidate | None:
        return campaign.hardest(self._request.settings.trials, SECONDS, enough)

    def winner(self, goal: Goal) -> tuple[Campaign, Candidate]:
        """A bound that has no value on any table may be about stochastic losses, which are tried next."""
        campaign = self.campaign(goal)
        winner, excuse = self.hardest(campaign), campaign.excuse
        if not winner and excuse == UNMET:
            raise InputError(UNMET)
        if not winner and not any(key.startswith("losses") for key in self._axes):
            self._families = STOCHASTIC
            winner = self.hardest(campaign := self.campaign(goal))
        if not winner:
            raise InputError(f"The bound had no value on any game. {excuse}")
        return campaign, winner

    def grid(self, name: str, trial: Trial, claimed: list[Claim], seconds: float = 10) -> Grid:
        """The run that confirms a trial: the very same game, on seeds that the search never used.

        It starts with as many seeds as `seconds` allow, or four times those that were asked for each game.
        """
        seeds = self.pace(trial.space).confirming_seeds(trial.candidate.horizon, seconds)
        if self._seeds:
            seeds = min(4 * self._seeds, limits.SEEDS)
        return grid_of(name, trial.keys | {"seeds": seeds}, claimed)

    def failing_grid(self, name: str, failure: TrialFailed, claimed: list[Claim]) -> Grid | None:
        """A run that fails on this game. A run cannot ask for the search's seeds, so it tries its own.

        None if the failure is too rare to meet again at twice the cost of a search.
        """
        trial, pace = failure.trial, self.pace(failure.trial.space)
        seeds = failure.seeds or pace.seeds
        while True:
            grid = grid_of(name, trial.keys | {"seeds": seeds}, claimed)
            if self._runner.complete([(each.cell, seeds) for each in plan(self._request, [grid])]).failed:
                return grid
            seeds *= 4
            if seeds > limits.SEEDS or pace.seconds(trial.candidate.horizon, seeds) > 2 * SECONDS:
                return None

    def _dispatch(self, orders: Sequence[SearchStep]) -> list[StepResult]:
        self._folder.create()
        files = [f"search/{order.name}.json" for order in orders]
        answers: dict[str, StepResult] = {}
        for file in files:
            with suppress(ValueError, TypeError):  # a missing or damaged answer is worked out again
                answers[file] = StepResult.from_json(self._folder.read(file) or b"")
        memory = max(
            (100 * each.cell.problem.horizon for o in orders for each in o.space.settings), default=0
        )
        missing = {file: order for file, order in zip(files, orders, strict=True) if file not in answers}
        # Each has one try. After a crash, it runs in a process of its own, which tells what game it was on.
        errands = [CallTask(file, order.carry_out, memory, CRASHES - 1) for file, order in missing.items()]
        for errand, answer in self._runner.answers(errands):
            if isinstance(answer, StepResult):
                answers[errand.name] = self._kept(errand.name, answer)
        for file, order in zip(files, orders, strict=True):
            if file not in answers:
                answers[file] = self._kept(
                    file, self._isolated(CallTask(file, partial(isolated, order), memory))
                )
            if failed := answers[file].failed:
                raise TrialFailed(Trial(order.space, failed), answers[file].crash)
        return [answers[file] for file in files]

    def _isolated(self, errand: CallTask) -> StepResult:
        ((_, answer),) = self._runner.answers([errand])
        if isinstance(answer, Failure):  # the worker died too, so no game is to blame
            raise StoreError(f"A step of the search was lost. {answer.error}")
        return cast(StepResult, answer)

    def _kept(self, file: str, answer: StepResult) -> StepResult:
        """The answer as it will be read again. A game that failed is tried afresh each time."""
        if answer.failed:
            return answer
        self._folder.write(file, text := json.dumps(answer).encode())
        return StepResult.from_json(text)
