"""Runs a short search in this process, with no results folder. `lagbandit check` uses it."""

from collections.abc import Sequence
from typing import NamedTuple

from lagbandit.cell import Cell, Part, Problem, WorkerPayload
from lagbandit.invocation import override
from lagbandit.search.budget import GameCost
from lagbandit.search.game_in_words import describe
from lagbandit.search.objective import Goal, best, screen
from lagbandit.search.space import Candidate, Space, Subspace
from lagbandit.search.staged_search import Search
from lagbandit.search.tasks import SearchTask, TaskResult
from lagbandit.worlds.draw import draw
from lagbandit.worlds.game import Game

RIVALS, RIVAL_SEEDS_FACTOR = 6, 12  # this many games are measured again, on this many times the seeds
MARGIN = 0.02  # of the ratio. The winner keeps its place in a near tie, since it has been simplified.


class HardestGame(NamedTuple):
    game: Game
    overrides: list[str]  # with which `lagbandit run` replays the game
    description: str


class QuickResult(NamedTuple):
    hardest: HardestGame | None  # None if the bound could fail on no game that was tried
    games: int  # that were judged
    error: str  # the learner's first error, if it had any
    cost: GameCost


def quick_search(given: Cell, payload: WorkerPayload, seconds: float, formula: str) -> QuickResult:
    """Searches for about `seconds`, among the games of phases on which play could exceed the formula.

    The learner, K, T and the switches are those of the `given` cell.
    """
    groups, arms, horizon = ("losses", "delays"), given.problem.arms, given.problem.horizon
    losses, delays = (Part("phases", f"lagbandit.worlds.recipes.{group}") for group in groups)
    cell = Cell("", given.learner, Problem(losses, delays, arms, horizon, switches=given.problem.switches))
    pinned = {"losses": "phases", "delays": "phases", "arms": arms}
    pinned |= {"switches": cell.problem.switches} if cell.problem.switches else {}
    space = Space((Subspace(pinned, cell, (), groups),))
    tried: list[Candidate] = []

    def run_tasks(tasks: Sequence[SearchTask]) -> list[TaskResult]:
        results = [each.run(payload) for each in tasks]
        tried.extend(each for result in results for each in result.candidates if each.horizon == horizon)
        return results

    goal = Goal(formula, where=f"({formula}) < worst_regret")
    search, hardest = Search(space, goal, GameCost(space, payload, None), run_tasks), None
    if winner := search.hardest(None, seconds, enough=2):
        winner = _measured_again(search, winner, tried)
        keys, game = space.keys(winner), draw(space.cell(winner).problem, payload.files)
        hardest = HardestGame(game, [override(key, [value]) for key, value in keys.items()], describe(keys))
    return QuickResult(hardest, search.judged, search.error, search.cost)


def _measured_again(search: Search, winner: Candidate, tried: list[Candidate]) -> Candidate:
    """Returns the hardest of the winner and its rivals on many more seeds, since it may have been lucky."""
    # A later entry replaces an earlier one, which leaves the hardest of each kind.
    rivals = {each.start_kind: each for each in sorted(tried, key=lambda each: each.ratio)}
    finalists = [winner, *sorted(rivals.values(), key=lambda each: -each.ratio)[:RIVALS]]
    seeds = RIVAL_SEEDS_FACTOR * search.cost.seeds
    winner, *others = search.run([search.task(len(finalists), screen, finalists, seeds)])
    rival = best(others)
    return rival if rival.ratio > winner.ratio + MARGIN else winner
