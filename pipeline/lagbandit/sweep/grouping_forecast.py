"""Foresees how a cell's seeds will be grouped in loops, for the cost model and for `--dry-run`."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

import numpy as np
from cachetools import LRUCache, cached

from lagbandit.cell import Cell, WorkerPayload
from lagbandit.engine.grouping import (
    MOST_HELD,
    PLAIN,
    CannotShareLoop,
    Grouping,
    Size,
    is_all_compiled,
    planned,
)
from lagbandit.jit.widths import WIDTH, at_width
from lagbandit.plugins import loader
from lagbandit.plugins.scope import trying_out
from lagbandit.sweep.cell_player import simulation_on
from lagbandit.worlds.delay_laws import Fixed
from lagbandit.worlds.draw import draw, in_flight_of, kind_of
from lagbandit.worlds.game import Game
from lagbandit.worlds.kind import WorldKind
from lagbandit.worlds.stochastic import Iid

SHORT_GAME = 1000  # the rounds of the game that stands in for a cell's own


def grouping_of(cell: Cell, payload: WorkerPayload, seeds: int, widest: int = WIDTH) -> Grouping:
    """Returns the likely grouping of this many seeds, without drawing the cell's game."""
    loader.install(payload)
    problem, kind = cell.problem, kind_of(cell.problem, payload.files)
    pending = in_flight_of(problem, payload.files).arriving if problem.horizon * widest > MOST_HELD else 0
    size = Size(problem.arms, problem.horizon, pending, seeds)
    grouping = planned(cell.learner.load(), kind, size, cell.audit, widest)
    return (grouping.learns_apart and _refusal_on_a_short_game(cell, payload, kind)) or grouping


def learners_by_grouping(
    wanted: Iterable[tuple[Cell, int]], payload: WorkerPayload
) -> dict[Grouping, Counter[str]]:
    """Counts each learner's cells under each grouping. `wanted` pairs cells with numbers of seeds.

    Of the cells that are alike in their learner and their kinds of losses and delays, it tries the first.
    """
    tried: dict[Hashable, Grouping] = {}
    counts: dict[Grouping, Counter[str]] = {}
    for cell, seeds in wanted:
        problem, likely = cell.problem, grouping_of(cell, payload, seeds)
        key = cell.learner.load(), problem.losses.name, problem.delays.name, seeds, likely
        if key not in tried:
            tried[key] = _on_its_own_game(cell, payload, seeds, likely)
        counts.setdefault(tried[key], Counter())[cell.learner.name] += 1
    return counts


def _on_its_own_game(cell: Cell, payload: WorkerPayload, seeds: int, likely: Grouping) -> Grouping:
    if not is_all_compiled(cell.learner.load()):
        return Grouping(1, PLAIN)
    if kind_of(cell.problem, payload.files).one_seed:
        return likely
    return _tried(cell, payload, lambda: draw(cell.problem, payload.files), seeds)


@cached(LRUCache(4096), key=lambda cell, payload, kind: (cell.learner.load(), kind))
def _refusal_on_a_short_game(cell: Cell, payload: WorkerPayload, kind: WorldKind) -> Grouping | None:
    """Tries the learner on a game of this kind, in which each seed's own delays would be a round longer."""
    arms, by_arm = cell.problem.arms, "delays_by_arm" in kind.traits
    game = Game(
        arms,
        SHORT_GAME,
        Iid(arms),
        np.ones((SHORT_GAME, arms) if by_arm else SHORT_GAME),
        laws=[Fixed(1)] * arms if kind.iid_delays else None,
        own_delays=(lambda seed: np.full(SHORT_GAME, 1 + seed)) if kind.own_delays else None,
    )
    grouping = _tried(cell, payload, lambda: game, WIDTH)
    return grouping if grouping.width == 1 else None


def _tried(cell: Cell, payload: WorkerPayload, game: Callable[[], Game], seeds: int) -> Grouping:
    """Builds the learner for two seeds of a game. It leaves a plug-in's globals as it found them."""
    try:
        with trying_out(cell, payload):
            simulation = simulation_on(game(), cell)
            grouping = simulation.grouping(seeds)
            with at_width(grouping.width):
                simulation.players(range(min(2, grouping.width)), simulation.of_seed)
    except CannotShareLoop as reason:
        return Grouping(1, str(reason))
    except (Exception, SystemExit) as error:  # the run reports it, if it meets it too
        return Grouping(1, f"building the cell raised {type(error).__name__}")
    return grouping
