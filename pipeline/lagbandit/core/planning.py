"""From a request to its cells, with the checks that need the engine. Nothing is simulated or stored."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import SimpleNamespace

import numpy as np

from lagbandit.cell import Assets, Cell, Part, facts_of
from lagbandit.config.planner import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.core import claims, room
from lagbandit.engine.coins import Coins
from lagbandit.engine.match import check_learner


def plan(request: Request, grids: Sequence[Grid] | None = None) -> list[Planned]:
    """The cells of these grids, or else of the request's own. Equal cells are merged."""
    planner, merged = request.planner, dict[str, Planned]()
    memory = None if request.cluster.get("kind") == "attach" else room.memory()
    for grid in request.grids if grids is None else grids:
        for option in planner.options("learner", grid.axes):
            check_learner(option.name, option.callee)
        for each in planner.cells(grid):
            _check(each.cell, planner.assets)
            room.check_memory(each, planner.assets, memory)
            first = merged.setdefault(each.cell.id, each)
            first.seeds = max(first.seeds, each.seeds)
            if first.grids[-1] is not grid:
                first.grids.append(grid)
    claims.check(request, merged.values())
    return list(merged.values())


def _check(cell: Cell, assets: Assets) -> None:
    problem = cell.problem
    for group, part, arms, horizon in (
        ("losses", problem.losses, problem.arms, min(problem.horizon, problem.arms)),
        ("delays", problem.delays, 2, 2),
        ("learner", cell.learner, 2, 100),
    ):
        if part.built_in and part.content not in assets.arrays:
            _try_out(group, part, arms, horizon)


@lru_cache(1 << 16)
def _try_out(group: str, part: Part, arms: int, horizon: int) -> None:
    """Call a built-in part on a short game, so that it refuses a bad parameter before any work starts."""
    rng = Coins(np.zeros(1, np.uint64)) if group == "learner" else np.random.default_rng(0)
    game = SimpleNamespace(arms=arms, horizon=horizon, rng=rng, squared_loss=1.0)
    facts = {name: getattr(game, name, 0) for name in facts_of(part.load())}
    if isinstance(made := part.load()(**facts, **part.arguments), Iterator):
        next(made)
