"""From a request to its cells, with the checks that need the engine. Nothing is simulated or stored."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import SimpleNamespace

import numpy as np

from lagbandit.cell import Assets, Cell, Part, facts_of
from lagbandit.config.planner import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.engine.coins import Coins
from lagbandit.engine.match import check_learner
from lagbandit.sweep.cost import check_pending


def plan(request: Request, grids: Sequence[Grid] | None = None) -> list[Planned]:
    """The cells of these grids, or else of the request's own. Equal cells are merged."""
    planner, merged = request.planner, dict[str, Planned]()
    for grid in request.grids if grids is None else grids:
        for option in planner.options("learner", grid.axes):
            check_learner(option.name, option.callee)
        for each in planner.cells(grid):
            _check(each.cell, each.seeds, planner.assets)
            first = merged.setdefault(each.cell.id, each)
            first.seeds = max(first.seeds, each.seeds)
            if first.grids[-1] is not grid:
                first.grids.append(grid)
    return list(merged.values())


def _check(cell: Cell, seeds: int, assets: Assets) -> None:
    problem = cell.problem
    for group, part, arms, horizon in (
        ("losses", problem.losses, problem.arms, min(problem.horizon, problem.arms)),
        ("delays", problem.delays, 2, 2),
        ("learner", cell.learner, 2, 100),
    ):
        if part.built_in and part.content not in assets.arrays:
            _try_out(group, part, arms, horizon)
    check_pending(cell, seeds, assets)


@lru_cache(1 << 16)
def _try_out(group: str, part: Part, arms: int, horizon: int) -> None:
    """Call a built-in part on a short game, so that it refuses a bad parameter before any work starts."""
    rng = Coins(np.zeros(1, np.uint64)) if group == "learner" else np.random.default_rng(0)
    game = SimpleNamespace(arms=arms, horizon=horizon, rng=rng, squared_loss=1.0)
    facts = {name: getattr(game, name, 0) for name in facts_of(part.load())}
    if isinstance(made := part.load()(**facts, **part.arguments), Iterator):
        next(made)
