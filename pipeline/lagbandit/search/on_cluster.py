"""Runs searches on a request's cluster, and stores each task's result so that a search can resume."""

import json
import logging
from collections.abc import Sequence
from functools import partial
from math import inf
from operator import attrgetter
from typing import NamedTuple, cast

from lagbandit import limits, validate
from lagbandit.analysis.claims import Claim
from lagbandit.cell import Cell
from lagbandit.config.axes import Axes
from lagbandit.config.cell_builder import COUNTS, Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.errors import InputError, StoreError
from lagbandit.planning import formula_checks
from lagbandit.planning.cells import plan
from lagbandit.search.budget import SEARCH_SECONDS, GameCost
from lagbandit.search.comparator import switches_of
from lagbandit.search.crash_isolation import run_isolated
from lagbandit.search.lemma_objective import COUNTEREXAMPLE
from lagbandit.search.objective import CONDITION_UNMET, Goal, screen
from lagbandit.search.space import Candidate, Keys, Space
from lagbandit.search.space_from_config import STOCHASTIC_LOSSES, TABLE_LOSSES, grid_of, space_of
from lagbandit.search.staged_search import Search
from lagbandit.search.tasks import SearchTask, TaskResult
from lagbandit.store.failures import Failure
from lagbandit.store.folder import Folder, checksum, parse_json
from lagbandit.sweep.runner import Runner
from lagbandit.sweep.work import CallTask
from lagbandit.worlds.draw import is_table

log = logging.getLogger("lagbandit")

BYTES_PER_ROUND = 100  # the memory of a task, for each round of its longest game
FAILED_GAME = attrgetter("failed")  # of a task's result


class TriedGame(NamedTuple):
    """A candidate together with its space, which is all that is needed to play it again."""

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


class GameFailed(Exception):
    """The learner failed on a game. That ends the search, since the other games then show nothing."""

    def __init__(self, game: TriedGame, error: str, seeds: int | None = None) -> None:
        """`seeds` is the number of seeds of the run that failed, if it was a confirming run."""
        super().__init__(error)
        self.game, self.seeds = game, seeds


class Searcher:
    """Makes searches of the games that one grid leaves open. They raise `GameFailed` if a game fails."""

    def __init__(self, request: Request, axes: Axes, runner: Runner, out: str) -> None:
        self._request, self._runner, self._folder = request, runner, Folder(out)
        self._seeds = validate.count("seeds", axes["seeds"][0], *COUNTS["seeds"]) if "seeds" in axes else None
        self._axes = {key: values for key, values in axes.items() if key != "seeds"}
        self._loss_families = TABLE_LOSSES
        self._first_results = ""  # their checksum, once tasks with a plug-in have been played

    def new_search(self, goal: Goal, size: dict[str, int] | None = None) -> Search:
        """Returns a search at the `arms` and `horizon` of `size`, or else at the grid's own."""
        axes = self._axes | {key: [value] for key, value in (size or {}).items()}
        space = space_of(self._request, axes, self._loss_families)
        if goal.where and not size:
            cells = (Planned(subspace.cell, 1) for subspace in space.subspaces)
            formula_checks.check_condition(self._request, goal.where, cells)
        return Search(space, goal, self._cost(space), self._run_tasks)

    def allowed(self, space: Space, goal: Goal, games: dict[str, Candidate]) -> dict[str, Candidate]:
        """Returns the games that the goal's condition and its bound allow, and that the learner accepts."""
        search = Search(space, goal, self._cost(space), self._run_tasks)
        measured = search.run(search.task(1, screen, [game], 1) for game in games.values())
        return {name: game for name, game in zip(games, measured, strict=True) if game.ratio > -inf}

    def hardest(self, search: Search, enough: float = inf) -> Candidate | None:
        """Runs the search with the request's budget, and returns its hardest game, if any had a ratio."""
        return search.hardest(self._request.settings.trials, SEARCH_SECONDS, enough)

    def first_search(self, goal: Goal) -> tuple[Search, Candidate]:
        """Searches at the grid's own size, and returns the search and its hardest game.

        A bound that has no value on any table may be about stochastic losses, so those are tried next.
        """
        self._take_switches_from(goal)
        search, enough = self.new_search(goal), COUNTEREXAMPLE if goal.is_on_every_run else inf
        winner, skip_reason = self.hardest(search, enough), search.skip_reason
        if not winner and skip_reason == CONDITION_UNMET:
            raise InputError(CONDITION_UNMET)
        if not winner and not any(key.startswith(("losses", "switches")) for key in self._axes):
            self._loss_families = STOCHASTIC_LOSSES
            winner = self.hardest(search := self.new_search(goal), enough)
        if not winner:
            raise InputError(
                f"The {'claim' if goal.lemma else 'bound'} had no value on any game. {skip_reason}"
            )
        return search, winner

    def _take_switches_from(self, goal: Goal) -> None:
        """Unless the grid sets `switches`, sets it to what the learners' guarantees are about."""
        if "switches" in self._axes:
            return
        subspaces = space_of(self._request, self._axes, self._loss_families).subspaces
        cells = {each.cell.learner: each.cell for each in subspaces}.values()
        switches = {switches_of(goal.formula, cell, self._request.payload) for cell in cells}
        if any(switches) and all(
            is_table(each.cell.problem, self._request.payload.files) for each in subspaces
        ):
            log.info(
                "The bound or the learner is about switches, so the search has switches=%d.", max(switches)
            )
            self._axes["switches"] = sorted(switches)

    def confirming_grid(self, name: str, game: TriedGame, claims: list[Claim], seconds: float = 10) -> Grid:
        """Returns a grid that plays the very same game, on seeds that the search never used.

        It has as many seeds as `seconds` allow, or four times those that the user asked for each game.
        For a lemma about every run they are the search's own seeds, and more.
        """
        seeds = self._cost(game.space).confirming_seeds(game.candidate.horizon, seconds)
        if self._seeds:
            seeds = min(4 * self._seeds, limits.SEEDS)
        if any(Goal(claim.formula).is_on_every_run for claim in claims):
            seeds = min(max(seeds, game.candidate.seeds), limits.SEEDS)
        return grid_of(name, game.keys | {"seeds": seeds}, claims)

    def failing_grid(self, name: str, failure: GameFailed, claims: list[Claim]) -> Grid | None:
        """Returns a grid that fails on the same game, or None if the failure is too rare to meet again.

        A grid cannot name the search's seeds, so ever more ordinary seeds are tried, up to twice the cost of
        a search.
        """
        game, cost = failure.game, self._cost(failure.game.space)
        seeds = failure.seeds or cost.seeds
        while True:
            grid = grid_of(name, game.keys | {"seeds": seeds}, claims)
            cells = self._runner.current([(each.cell, seeds) for each in plan(self._request, [grid])])
            if self._runner.complete([(cell, seeds) for cell in cells]).failed:
                return grid
            seeds *= 4
            if seeds > limits.SEEDS or cost.seconds(game.candidate.horizon, seeds) > 2 * SEARCH_SECONDS:
                return None

    def _cost(self, space: Space) -> GameCost:
        return GameCost(space, self._request.payload, self._seeds)

    def _run_tasks(self, tasks: Sequence[SearchTask]) -> list[TaskResult]:
        """Returns the result of each task, from the folder if it is there, and otherwise from a worker.

        What a plug-in reads may have changed since a result was stored. So its first tasks are always played
        again, and later results are stored under the checksum of what those gave.
        """
        self._folder.create()
        has_plugins = not all(each.cell.built_in for task in tasks for each in task.space.subspaces)
        is_first = has_plugins and not self._first_results
        results = self._results(tasks, reuse=not is_first)
        if is_first:
            self._first_results = checksum(json.dumps(results).encode())
        return results

    def _results(self, tasks: Sequence[SearchTask], reuse: bool) -> list[TaskResult]:
        files = [f"search/{self._first_results}{task.digest}.json" for task in tasks]
        results: dict[str, TaskResult] = {}
        for file in files if reuse else []:
            match parse_json(self._folder.read(file)):  # a missing or damaged result is computed again
                case [*fields, digest] if digest == checksum(text := json.dumps(fields).encode()):
                    results[file] = TaskResult.from_json(text)
        if not tasks:
            return []
        horizon = max(max(task.space.horizons) for task in tasks)
        memory, each = BYTES_PER_ROUND * horizon, self._cost(tasks[0].space).seconds(horizon)
        missing = {file: task for file, task in zip(files, tasks, strict=True) if file not in results}
        # A task that crashes its worker then runs in a process of its own, to find the game to blame.
        calls = [
            CallTask(file, task.run, memory, FAILED_GAME, repeats_on_a_node=False, seconds=task.games * each)
            for file, task in missing.items()
        ]
        for call, result in self._runner.answers(calls):
            if isinstance(result, TaskResult):
                results[call.name] = self._store(call.name, result)
        for file, task in zip(files, tasks, strict=True):
            if file not in results:
                results[file] = self._store(file, self._run_isolated(file, task, memory))
            if failed := results[file].failed:
                raise GameFailed(TriedGame(task.space, failed), results[file].error)
        return [results[file] for file in files]

    def _run_isolated(self, name: str, task: SearchTask, memory: int) -> TaskResult:
        ((_, result),) = self._runner.answers(
            [CallTask(name, partial(run_isolated, task), memory, FAILED_GAME)]
        )
        if isinstance(result, Failure):  # the worker died too, so no game is to blame
            raise StoreError(f"A step of the search was lost. {result.error}")
        return cast(TaskResult, result)

    def _store(self, file: str, result: TaskResult) -> TaskResult:
        """Stores the result unless a game failed, and returns it as a resumed search would read it."""
        if result.failed:
            return result
        text = json.dumps(result).encode()
        self._folder.write(file, json.dumps([*result, checksum(text)]).encode())
        return TaskResult.from_json(text)
