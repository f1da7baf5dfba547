"""A whole search: screen many starts, then climb in stages from fewer and fewer of them.

The stages have a fixed number of climbs, so the answer does not depend on the number of cores, and the cost
is linear in the number of games.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from itertools import count, cycle, islice
from math import inf
from random import Random
from typing import NamedTuple

from lagbandit.search import initial_games
from lagbandit.search.adaptive_adversary import against_crowd
from lagbandit.search.budget import Pace
from lagbandit.search.climbing import CLOSER, climb, screen
from lagbandit.search.objective import Goal, best
from lagbandit.search.phased_game import phases_of
from lagbandit.search.shrinking import MOST_PHASES, shrink
from lagbandit.search.space import Candidate, Space
from lagbandit.search.steps import Dispatch, SearchStep

log = logging.getLogger("lagbandit")

Wish = tuple[int, Callable[..., list[Candidate]], tuple]  # a budget of games, a step and its arguments


class Stage(NamedTuple):
    lines: int  # of descent, that go on
    climbs: int
    step: float
    grow: bool
    seeds: int = 1  # times the pace's


STAGES = [
    Stage(lines=16, climbs=16, step=1.0, grow=False),
    Stage(lines=8, climbs=16, step=0.7, grow=True),
    Stage(lines=5, climbs=10, step=0.7, grow=True),
    Stage(lines=3, climbs=8, step=0.5, grow=True),
    Stage(lines=2, climbs=6, step=0.4, grow=True),
    Stage(lines=2, climbs=2, step=0.2, grow=False, seeds=4),
]
SHORT_STAGES = [Stage(lines=4, climbs=4, step=0.6, grow=False), Stage(lines=2, climbs=2, step=0.4, grow=True)]
SCREENED, SHRUNK = 0.14, 0.015  # shares of the games
SHORTEST_CLIMB = 40  # games
SCREENS = 8  # the orders into which the screening is cut
FINALISTS = 3  # that are measured again, where there is no time to climb
KEPT = 0.995  # of its ratio, by the hardest game as it shrinks


class Campaign:
    def __init__(self, space: Space, goal: Goal, pace: Pace, dispatch: Dispatch) -> None:
        self.space, self.goal, self.pace, self._dispatch = space, goal, pace, dispatch
        self.games, self.excuse, self.crash = 0, "", ""
        self.judged = 0  # the games that met the condition, and on which the bound had a value
        self.lines: list[Candidate] = []  # the hardest game of each origin, at the latest size
        self._seeds = count(1, 1000)

    def hardest(self, trials: int | None, seconds: float, enough: float = inf) -> Candidate | None:
        """The game with the largest ratio, in `trials` games or else in about `seconds` of one core.

        It stops early at a ratio of `enough`. None if no game had a ratio, or if one failed: see `crash`.
        """
        horizon = max(setting.cell.problem.horizon for setting in self.space.settings)
        scouting = self.pace.scouting_horizon(horizon)
        shrinks = [horizon // scouting, 1] if scouting < horizon else [1]
        budgets = [self.pace.games(horizon // each, seconds / len(shrinks)) for each in shrinks]
        if trials:
            last = min(max(trials * budgets[-1] // sum(budgets), SHORTEST_CLIMB), trials)
            budgets = [trials - last, last][-len(shrinks) :]
        lines: list[Candidate] = []
        for factor, games in zip(shrinks, budgets, strict=True):
            lines = self._at_one_size(factor, games, lines, enough if factor == 1 else inf)
            if self.crash:
                return None
        return self._winner(lines, budgets[-1])

    def hardest_from(self, starts: Sequence[Candidate], games: int) -> Candidate | None:
        """The same in a short search, which screens the first of these starts and then climbs."""
        end = self.games + games - _for_shrinking(games)
        starts = self.space.distinct(starts)[: max(games // 3, min(games, SHORTEST_CLIMB))]
        self.lines = lines = _lines(self.ask(self._screens(starts)))
        if end - self.games >= SHORTEST_CLIMB // 2:
            lines = self._climbed(lines, SHORT_STAGES[: 1 + (games > 4 * SHORTEST_CLIMB)], end, inf)
        elif games >= FINALISTS * CLOSER and not self.crash:  # the leader may only have been lucky
            leaders = sorted(lines, key=lambda each: -each.ratio)[:FINALISTS]
            lines = _lines(self.ask((1, screen, ([each], CLOSER * self.pace.seeds)) for each in leaders))
        return self._winner(lines, games if games > SHORTEST_CLIMB else 0)

    def _winner(self, lines: list[Candidate], games: int) -> Candidate | None:
        if not lines or self.crash:
            return None
        describable = [line for line in lines if len(phases_of(line.design)) <= MOST_PHASES]
        winner = best([line for line in describable if line.ratio >= 0.98 * lines[0].ratio] or lines)
        budget = _for_shrinking(games)
        return self.shrunk(winner, budget, KEPT) if budget else winner

    def shrunk(self, candidate: Candidate, games: int, kept: float, base: float = 0) -> Candidate:
        return self.ask([(games, shrink, (candidate, 2 * CLOSER * self.pace.seeds, kept, base))])[0]

    def ask(self, wishes: Iterable[Wish]) -> list[Candidate]:
        """Carry out each step with its budget and arguments, and gather their candidates."""
        answers = self._dispatch([SearchStep(self.space, self.goal, *wish) for wish in wishes])
        for answer in answers:
            self.games += answer.games
            self.judged += answer.judged
            self.excuse, self.crash = self.excuse or answer.excuse, self.crash or answer.crash
        return [candidate for answer in answers for candidate in answer.candidates]

    def _at_one_size(
        self, factor: int, games: int, scouted: list[Candidate], enough: float
    ) -> list[Candidate]:
        """The best of each line of descent, hardest first, with horizons cut by `factor`."""
        end = self.games + games - _for_shrinking(games)
        stages = STAGES[-min(max(games // (4 * SHORTEST_CLIMB), 1), len(STAGES)) :]
        screened = max(int(SCREENED * games), min(end - self.games, games // 2, 600), 1)
        if games < 2 * SHORTEST_CLIMB:
            screened, stages = end - self.games, []
        rng = Random(factor)
        lines = _lines(self._screened(factor, screened, scouted, rng))
        # Few games meet a narrow condition.
        while self.goal.where and not (lines or self.crash) and self.games < end:
            lines = _lines(self._screened(factor, min(screened, end - self.games), [], rng))
        self.lines = lines
        return self._climbed(lines, stages, end, enough)

    def _climbed(
        self, lines: list[Candidate], stages: list[Stage], end: int, enough: float
    ) -> list[Candidate]:
        """The lines that are left after these stages, by when `end` games have been tried."""
        for number, stage in enumerate(stages):
            if not lines or self.crash or lines[0].ratio >= enough:
                break
            log.debug("After %d games, the largest ratio is %.3g.", self.games, lines[0].ratio)
            share = (end - self.games) // (len(stages) - number) // stage.seeds
            climbs = min(stage.climbs, max(share // SHORTEST_CLIMB, 1))
            parents = lines[: min(stage.lines, climbs)]
            arguments = stage.seeds * self.pace.seeds, stage.step, stage.grow
            climbed = self.ask(
                (share // climbs, climb, (parent, *arguments, next(self._seeds)))
                for parent in islice(cycle(parents), climbs)
            )
            # A ratio from the screening, or from fewer seeds, would be flattered beside the new ones.
            lines = _lines([*climbed, *parents] if number and stage.grow else climbed) or lines
            self.lines = _lines([*self.lines, *climbed])
        return lines

    def _screened(
        self, factor: int, games: int, scouted: Sequence[Candidate], rng: Random
    ) -> list[Candidate]:
        space, seeds = self.space, self.pace.seeds
        horizons = [setting.cell.problem.horizon // factor for setting in space.settings]
        hints = [each for line in scouted[:3] for each in space.resized(line, horizons[line.setting])]
        crowds = initial_games.crowds(space, horizons)[: games // 20]
        starts = [*hints, *initial_games.starts(space, horizons, games, rng)]
        wishes = self._screens(space.distinct(starts)[: games - len(crowds)])
        return self.ask([*wishes, *([(len(crowds), against_crowd, (crowds, seeds))] if crowds else [])])

    def _screens(self, starts: list[Candidate]) -> list[Wish]:
        parts = [part for first in range(SCREENS) if (part := starts[first::SCREENS])]
        return [(len(part), screen, (part, self.pace.seeds)) for part in parts]


def _for_shrinking(games: int) -> int:
    return int(SHRUNK * games) + min(games // 10, 20)


def _lines(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best of each origin, hardest first, except that the kinds of losses take turns, two at a time."""
    ranked = sorted((each for each in candidates if each.ratio > -inf), key=lambda each: -each.ratio)
    firsts: dict[str, Candidate] = {}
    for candidate in ranked:
        firsts.setdefault(candidate.origin, candidate)
    return initial_games.in_turns(firsts.values(), lambda each: each.origin.partition(";")[0], share=2)
