"""The search algorithm: screens many initial games, then climbs in stages from fewer and fewer of them.

The *leaders* are the hardest games so far, one for each kind of initial game. The number of climbs follows
from the number of games alone. So the answer does not depend on the cores, and the cost is linear in games.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from itertools import count, cycle, islice
from math import inf, sqrt
from random import Random
from typing import NamedTuple

from lagbandit.search import initial_games
from lagbandit.search.adaptive_adversary import build_adaptively
from lagbandit.search.budget import MOST_GAMES, GameCost
from lagbandit.search.climbing import FINAL_SEEDS_FACTOR, climb
from lagbandit.search.objective import Goal, best, screen
from lagbandit.search.phased_game import phases_of
from lagbandit.search.simplifying import MOST_PHASES_TO_SIMPLIFY, simplify
from lagbandit.search.space import Candidate, Space
from lagbandit.search.tasks import SearchTask, TaskRunner

log = logging.getLogger("lagbandit")


class Stage(NamedTuple):
    """One round of climbs, which run side by side."""

    leaders: int  # the most that it climbs from
    climbs: int
    step_size: float  # of CMA-ES, at the start
    mutate: bool  # whether a climb also changes the game's structure
    seeds_factor: int = 1  # times the usual seeds for each game


STAGES = [
    Stage(leaders=16, climbs=16, step_size=1.0, mutate=False),
    Stage(leaders=8, climbs=16, step_size=0.7, mutate=True),
    Stage(leaders=5, climbs=10, step_size=0.7, mutate=True),
    Stage(leaders=3, climbs=8, step_size=0.5, mutate=True),
    Stage(leaders=2, climbs=6, step_size=0.4, mutate=True),
    Stage(leaders=2, climbs=2, step_size=0.2, mutate=False, seeds_factor=4),
]
SHORT_STAGES = [
    Stage(leaders=4, climbs=4, step_size=0.6, mutate=False),
    Stage(leaders=2, climbs=2, step_size=0.4, mutate=True),
]
SCREENING_SHARE, SIMPLIFYING_SHARE = 0.14, 0.015  # of the games
SHORTEST_CLIMB = 40  # games
SCREENING_TASKS = 8
FINALISTS = 3  # the leaders that are measured again, where there is no time to climb
KEPT_RATIO = 0.995  # the share of its ratio that the hardest game keeps as it is simplified


class Search:
    """One search of a space for the game with the largest regret / bound."""

    def __init__(self, space: Space, goal: Goal, cost: GameCost, run_tasks: TaskRunner) -> None:
        self.space, self.goal, self.cost, self._run_tasks = space, goal, cost, run_tasks
        self.games = 0  # tried so far
        self.judged = 0  # those that met the condition, and on which the bound had a value
        self.skip_reason = ""  # why the first of the others was left out
        self.error = ""  # of the first game that failed
        self.leaders: list[Candidate] = []  # at the latest horizon
        self._breadth = 1.0  # times the usual number of tasks that run side by side
        self._climb_seeds = count(1, 1000)

    def hardest(self, trials: int | None, seconds: float, enough: float = inf) -> Candidate | None:
        """Returns the hardest game found in `trials` games, or else in about `seconds` of one core.

        The search stops early at a ratio of `enough`. It returns None if no game had a ratio, or one failed.
        """
        horizon = max(self.space.horizons)
        pilot = self.cost.pilot_horizon(horizon)
        divisors = [horizon // pilot, 1] if pilot < horizon else [1]
        budgets = [self.cost.games(horizon // each, seconds / len(divisors)) for each in divisors]
        if trials:
            last = min(max(trials * budgets[-1] // sum(budgets), SHORTEST_CLIMB), trials)
            budgets = [trials - last, last][-len(divisors) :]
        # Games beyond any default budget go equally into longer climbs and into more of them, for more cores.
        self._breadth = max(1.0, sqrt(max(budgets) / MOST_GAMES))
        leaders: list[Candidate] = []
        for divisor, games in zip(divisors, budgets, strict=True):
            leaders = self._screen_and_climb(divisor, games, leaders, enough if divisor == 1 else inf)
            if self.error:
                return None
        return self._winner(leaders, budgets[-1])

    def hardest_from(self, starts: Sequence[Candidate], games: int) -> Candidate | None:
        """Returns the hardest game of a short search, which screens the first `starts` and then climbs."""
        end = self.games + games - _games_for_simplifying(games)
        starts = self.space.distinct(starts)[: max(games // 3, min(games, SHORTEST_CLIMB))]
        self.leaders = leaders = _leaders(self.run(self._screening_tasks(starts)))
        if end - self.games >= SHORTEST_CLIMB // 2:
            leaders = self._climb(leaders, SHORT_STAGES[: 1 + (games > 4 * SHORTEST_CLIMB)], end, inf)
        elif games >= FINALISTS * FINAL_SEEDS_FACTOR and not self.error:  # the first may only have been lucky
            finalists = sorted(leaders, key=lambda each: -each.ratio)[:FINALISTS]
            seeds = FINAL_SEEDS_FACTOR * self.cost.seeds
            leaders = _leaders(self.run(self.task(1, screen, [each], seeds) for each in finalists))
        return self._winner(leaders, games if games > SHORTEST_CLIMB else 0)

    def simplified(self, candidate: Candidate, games: int, kept: float, baseline: float = 0) -> Candidate:
        """Returns what `simplify` makes of the candidate, within this many games."""
        seeds = 2 * FINAL_SEEDS_FACTOR * self.cost.seeds
        return self.run([self.task(games, simplify, candidate, seeds, kept, baseline)])[0]

    def task(self, games: int, function: Callable[..., list[Candidate]], *arguments: object) -> SearchTask:
        """Returns a task that calls `function(objective, *arguments)`, and tries at most this many games."""
        return SearchTask(self.space, self.goal, games, function, arguments)

    def run(self, tasks: Iterable[SearchTask]) -> list[Candidate]:
        """Runs the tasks, counts their games, and returns all their candidates."""
        results = self._run_tasks(list(tasks))
        for result in results:
            self.games += result.games
            self.judged += result.judged
            self.skip_reason = self.skip_reason or result.skip_reason
            self.error = self.error or result.error
        return [candidate for result in results for candidate in result.candidates]

    def _winner(self, leaders: list[Candidate], games: int) -> Candidate | None:
        """Returns the hardest leader, simplified. One with few phases is preferred if it is within 2%."""
        if not leaders or self.error:
            return None
        short = [each for each in leaders if len(phases_of(each.cycles)) <= MOST_PHASES_TO_SIMPLIFY]
        winner = best([each for each in short if each.ratio >= 0.98 * leaders[0].ratio] or leaders)
        budget = _games_for_simplifying(games)
        return self.simplified(winner, budget, KEPT_RATIO) if budget else winner

    def _screen_and_climb(
        self, divisor: int, games: int, pilot_leaders: list[Candidate], enough: float
    ) -> list[Candidate]:
        """Returns the leaders of a search in which every horizon is divided by `divisor`."""
        end = self.games + games - _games_for_simplifying(games)
        stages = STAGES[-min(max(games // (4 * SHORTEST_CLIMB), 1), len(STAGES)) :]
        screened = max(int(SCREENING_SHARE * games), min(end - self.games, games // 2, 600), 1)
        if games < 2 * SHORTEST_CLIMB:
            screened, stages = end - self.games, []
        rng = Random(divisor)
        leaders = _leaders(self._screen(divisor, screened, pilot_leaders, rng))
        # Few games meet a narrow condition, so the screening goes on until one does.
        while self.goal.where and not (leaders or self.error) and self.games < end:
            leaders = _leaders(self._screen(divisor, min(screened, end - self.games), [], rng))
        self.leaders = leaders
        return self._climb(leaders, stages, end, enough)

    def _climb(
        self, leaders: list[Candidate], stages: list[Stage], end: int, enough: float
    ) -> list[Candidate]:
        """Runs these stages until the search has tried `end` games in all, and returns the leaders left."""
        for number, stage in enumerate(stages):
            if not leaders or self.error or leaders[0].ratio >= enough:
                break
            log.debug("After %d games, the largest ratio is %.3g.", self.games, leaders[0].ratio)
            games = (end - self.games) // (len(stages) - number) // stage.seeds_factor
            climbs = min(int(stage.climbs * self._breadth), max(games // SHORTEST_CLIMB, 1))
            parents = leaders[: min(stage.leaders, climbs)]
            options = stage.seeds_factor * self.cost.seeds, stage.step_size, stage.mutate
            climbed = self.run(
                self.task(games // climbs, climb, parent, *options, next(self._climb_seeds))
                for parent in islice(cycle(parents), climbs)
            )
            # Parents that were measured on fewer seeds drop out, since their ratios are biased upwards.
            leaders = _leaders([*climbed, *parents] if number and stage.mutate else climbed) or leaders
            self.leaders = _leaders([*self.leaders, *climbed])
        return leaders

    def _screen(
        self, divisor: int, games: int, pilot_leaders: Sequence[Candidate], rng: Random
    ) -> list[Candidate]:
        """Returns this many initial games, measured. They include the pilot search's best, scaled up."""
        space, horizons = self.space, [horizon // divisor for horizon in self.space.horizons]
        scaled = [game for each in pilot_leaders[:3] for game in space.resized(each, horizons[each.subspace])]
        adaptive = initial_games.adaptive_starts(space, horizons)[: games // 20]
        starts = [*scaled, *initial_games.mixed_starts(space, horizons, games, rng)]
        tasks = self._screening_tasks(space.distinct(starts)[: games - len(adaptive)])
        if adaptive:
            tasks.append(self.task(len(adaptive), build_adaptively, adaptive, self.cost.seeds))
        return self.run(tasks)

    def _screening_tasks(self, starts: list[Candidate]) -> list[SearchTask]:
        tasks = int(SCREENING_TASKS * self._breadth**2)
        parts = [part for first in range(tasks) if (part := starts[first::tasks])]
        return [self.task(len(part), screen, part, self.cost.seeds) for part in parts]


def _games_for_simplifying(games: int) -> int:
    return int(SIMPLIFYING_SHARE * games) + min(games // 10, 20)


def _leaders(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Returns the hardest candidate of each `start_kind`, the hardest first.

    For variety, each kind of losses gets two places before any kind gets a third.
    """
    ranked = sorted((each for each in candidates if each.ratio > -inf), key=lambda each: -each.ratio)
    hardest: dict[str, Candidate] = {}
    for candidate in ranked:
        hardest.setdefault(candidate.start_kind, candidate)
    return initial_games.interleaved(hardest.values(), lambda each: each.start_kind.partition(";")[0], 2)
