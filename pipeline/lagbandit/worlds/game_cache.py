"""Caches loss tables and delay sequences, which many cells of a sweep share."""

from collections.abc import Hashable

from cachetools import LRUCache

from lagbandit.cell import Checkpoints, Problem
from lagbandit.worlds.draw import Files, delay_model, game_in, loss_model
from lagbandit.worlds.environment import Environment, SharedTable
from lagbandit.worlds.game import Game
from lagbandit.worlds.game_delays import GameDelays

KEPT_DELAYS = 1 << 20  # how many delays the cache may hold, over all its games
OVERHEAD = 1000  # a game's other facts take the memory of this many delays, however short it is


class GameCache:
    """Keeps the last table of losses, and the delays that are the same in every instance."""

    def __init__(self) -> None:
        self._table: dict[Hashable, SharedTable] = {}
        self._delays = LRUCache(KEPT_DELAYS, getsizeof=_size)

    def draw(self, problem: Problem, files: Files, checkpoints: Checkpoints) -> Game:
        environment = self._environment(problem, files)
        if environment.sets_delays or delay_model(problem.delays, files).is_random:
            return game_in(environment, problem, files, checkpoints)
        key = problem.delays, problem.arms, problem.horizon
        if kept := self._delays.get(key):
            return Game(
                problem.arms,
                problem.horizon,
                environment,
                kept,
                checkpoints,
                kept.laws,
                switches=problem.switches,
            )
        game = game_in(environment, problem, files, checkpoints)
        if game.arm_laws is None and _size(game.checked_delays) <= KEPT_DELAYS:  # laws are drawn from anew
            self._delays[key] = game.checked_delays
        return game

    def _environment(self, problem: Problem, files: Files) -> Environment:
        key = losses_key(problem, files)
        if kept := self._table.get(key):
            return kept
        environment = loss_model(problem.losses, files).environment(problem)
        self._table = {key: environment} if isinstance(environment, SharedTable) else {}
        return environment


def losses_key(problem: Problem, files: Files) -> Hashable:
    """Returns all that a problem's losses depend on, so that problems with one key have the same losses."""
    model = loss_model(problem.losses, files)
    if model.depends_on_delays:
        return problem
    stream = (problem.seed, problem.instance) if model.is_random else None
    return problem.losses, problem.arms, problem.horizon, stream


def _size(delays: GameDelays) -> int:
    return OVERHEAD + (delays.by_round if delays.table is None else delays.table).size
