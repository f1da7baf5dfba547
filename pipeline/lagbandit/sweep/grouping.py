"""Foresees how a cell's seeds will be grouped in loops, without drawing its game."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import lru_cache

import numpy as np
from cachetools import LRUCache, cached

from lagbandit.cell import Cell, Part, WorkerPayload
from lagbandit.engine.grouping import (
    PLAIN,
    CannotShareLoop,
    Grouping,
    is_all_compiled,
    planned,
)
from lagbandit.engine.simulation import Simulation
from lagbandit.jit.lanes import WIDTH, at_width
from lagbandit.plugins import loader
from lagbandit.plugins.scope import plugins_of
from lagbandit.worlds.delay_laws import Fixed
from lagbandit.worlds.draw import kind_of
from lagbandit.worlds.game import Game
from lagbandit.worlds.kind import WorldKind
from lagbandit.worlds.stochastic import Iid

SHORT_GAME = 1000  # the most rounds of the game that stands in for a cell's own


def _key(
    cell: Cell, payload: WorkerPayload, seeds: int, widest: int = WIDTH, always_build: bool = False
) -> Hashable:
    loader.install(payload)
    problem, kind = cell.problem, kind_of(cell.problem, payload.files)
    sizes = problem.arms, problem.horizon, seeds, widest
    return cell.learner, cell.learner.load(), kind, sizes, cell.audit, always_build


@cached(LRUCache(4096), key=_key)
def grouping_of(
    cell: Cell, payload: WorkerPayload, seeds: int, widest: int = WIDTH, always_build: bool = False
) -> Grouping:
    """Returns the grouping of this many seeds.

    Where arrivals differ between seeds, or with `always_build`, this builds the learner to find out.
    """
    cls, problem, kind = cell.learner.load(), cell.problem, kind_of(cell.problem, payload.files)
    grouping = planned(cls, kind, problem.arms, problem.horizon, cell.audit, seeds, widest)
    if grouping.width == 1 or not (always_build or grouping.learns_apart):
        return grouping
    with plugins_of([cell], payload):
        reason = _why_not_in_lanes(cell.learner, cls, kind, problem.arms, min(problem.horizon, SHORT_GAME))
    return Grouping(1, reason) if reason else grouping


def learners_by_grouping(
    wanted: Iterable[tuple[Cell, int]], payload: WorkerPayload
) -> dict[Grouping, Counter[str]]:
    """Counts each learner's cells under each grouping. `wanted` pairs cells with numbers of seeds."""
    counts: dict[Grouping, Counter[str]] = {}
    for cell, seeds in wanted:
        if is_all_compiled(cell.learner.load()):
            grouping = grouping_of(cell, payload, seeds, always_build=True)
        else:
            grouping = Grouping(1, PLAIN)
        counts.setdefault(grouping, Counter())[cell.learner.name] += 1
    return counts


@lru_cache(1 << 16)
def _why_not_in_lanes(learner: Part, cls: type, kind: WorldKind, arms: int, horizon: int) -> str | None:
    """Builds a loop for a short game of this kind, in which each seed's own delay would be its number."""
    by_arm = "delays_by_arm" in kind.traits
    game = Game(
        arms,
        horizon,
        Iid(arms),
        np.zeros((horizon, arms) if by_arm else horizon),
        laws=[Fixed(0)] * arms if kind.iid_delays else None,
        own_delays=(lambda seed: np.full(horizon, seed)) if kind.own_delays else None,
    )
    try:
        with at_width(WIDTH):
            Simulation(learner.name, cls, game, learner.arguments).loop(range(2))
    except CannotShareLoop as reason:
        return str(reason)
    except (Exception, SystemExit) as error:  # if the cell's own game meets it too, the run reports it
        return f"this is a guess, since on a short game the learner raised {type(error).__name__}"
    return None
