"""Draws a sweep's games in turn. A sweep crosses losses with delays, so each half tends to come again."""

from collections.abc import Hashable

from lagbandit.cell import Checkpoints, Part, Problem, facts_of
from lagbandit.worlds.draw import DELAY_FACTS, Arrays, game_in, is_random, setting_of
from lagbandit.worlds.environment import Environment, SharedTable
from lagbandit.worlds.game import Game
from lagbandit.worlds.game_delays import GameDelays

KEPT_DELAYS = 1 << 20  # how many a dealer may hold, over all its games
OVERHEAD = 1000  # as many delays take the memory of a game's other facts, however short it is


class GameCache:
    """Keeps the last table of losses, and delays that are the same in every instance."""

    def __init__(self) -> None:
        self._table: dict[Hashable, SharedTable] = {}
        self._delays: dict[tuple[Part, int, int], GameDelays] = {}
        self._room = KEPT_DELAYS

    def forget(self) -> None:
        self._table, self._delays, self._room = {}, {}, KEPT_DELAYS

    def draw(self, problem: Problem, arrays: Arrays, checkpoints: Checkpoints) -> Game:
        setting = self._setting(problem, arrays)
        if setting.sets_delays or is_random(problem.delays, arrays):
            return game_in(setting, problem, arrays, checkpoints)
        source = problem.delays, problem.arms, problem.horizon
        if kept := self._delays.get(source):
            return Game(problem.arms, problem.horizon, setting, kept, checkpoints, kept.laws)
        game = game_in(setting, problem, arrays, checkpoints)
        if game.arm_laws is None:  # otherwise each instance draws from them
            self._keep(source, game.checked_delays)
        return game

    def _setting(self, problem: Problem, arrays: Arrays) -> Environment:
        source = losses_source(problem, arrays)
        if kept := self._table.get(source):
            return kept
        setting = setting_of(problem, arrays)
        self._table = {source: setting} if isinstance(setting, SharedTable) else {}
        return setting

    def _keep(self, source: tuple[Part, int, int], delays: GameDelays) -> None:
        size = OVERHEAD + (delays.by_round if delays.table is None else delays.table).size
        if size > self._room:
            self._delays, self._room = {}, KEPT_DELAYS
        if size <= self._room:
            self._delays[source] = delays
            self._room -= size


def losses_source(problem: Problem, arrays: Arrays) -> Hashable:
    """All that a problem's losses depend on. Problems that agree in it have the same ones."""
    part = problem.losses
    if part.content not in arrays and not DELAY_FACTS.isdisjoint(facts_of(part.load())):
        return problem
    stream = (problem.seed, problem.instance) if is_random(part, arrays) else None
    return part, problem.arms, problem.horizon, stream
