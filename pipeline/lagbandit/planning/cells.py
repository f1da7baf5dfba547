"""Expands a request into its cells, and refuses those that cannot be played. Nothing is simulated."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from types import SimpleNamespace

import numpy as np

from lagbandit import machine
from lagbandit.cell import Cell, Part, Problem, WorkerPayload, facts_of
from lagbandit.config.axes import skipped_if_globbed
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Request
from lagbandit.config.sources import PARTS
from lagbandit.config.study import Grid
from lagbandit.engine.compatibility import check_fit, check_learner
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError, LimitError
from lagbandit.planning import formula_checks, resource_checks
from lagbandit.sweep.cluster import Cluster
from lagbandit.sweep.cost import seed_seconds
from lagbandit.worlds.delay_laws import Fixed
from lagbandit.worlds.draw import kind_of
from lagbandit.worlds.environment import NotATable
from lagbandit.worlds.game import Game
from lagbandit.worlds.kind import WorldKind
from lagbandit.worlds.stochastic import Iid


def plan(request: Request, grids: Sequence[Grid] | None = None) -> list[Planned]:
    """Returns the cells of these grids, or else of the request's own. Equal cells are merged."""
    builder, merged = request.builder, dict[str, Planned]()
    memory = None if Cluster.from_config(request.cluster).kind == "attach" else machine.allowed_memory()
    grids = request.grids if grids is None else grids
    resource_checks.check_grids(request, grids)
    for grid in grids:
        for option in builder.options("learner", grid.axes):
            check_learner(option.name, option.callee)
        playable = False
        for each in builder.cells(grid):
            if not _is_playable(each.cell, grid, builder.payload):
                continue
            playable = True
            resource_checks.check_memory(each, builder.payload, memory)
            first = merged.setdefault(each.cell.id, each)
            first.seeds = max(first.seeds, each.seeds)
            if first.grids[-1] is not grid:
                first.grids.append(grid)
        if not playable:
            raise InputError("Nothing that the glob matches can be played, which leaves nothing to run.")
    for each in merged.values():
        each.first_seeds, each.seed_seconds = each.seeds, seed_seconds(each.cell, builder.payload)
    formula_checks.check(request, merged.values())
    return list(merged.values())


def _is_playable(cell: Cell, grid: Grid, payload: WorkerPayload) -> bool:
    """Returns False for a cell that cannot be played and came from a glob. For any other it raises why."""
    problem, learner = cell.problem, cell.learner
    with skipped_if_globbed(grid.axes, ["losses"], (LimitError, NotATable)):
        _check(cell, payload)
        world = _kind(problem, payload)
        with skipped_if_globbed(grid.axes, PARTS):
            check_fit(learner.name, learner.load(), world)
            return True
    return False


def _check(cell: Cell, payload: WorkerPayload) -> None:
    problem = cell.problem
    for group, part, arms, horizon in (
        ("losses", problem.losses, problem.arms, min(problem.horizon, problem.arms)),
        ("delays", problem.delays, problem.arms, 2),
        ("learner", cell.learner, 2, 100),
    ):
        if part.built_in and (group, part.content) not in payload.files:
            _try_out(group, part, arms, horizon)


def _kind(problem: Problem, payload: WorkerPayload) -> WorldKind:
    try:
        return kind_of(problem, payload.files)
    except Exception as error:
        if isinstance(error, InputError) or problem.losses.built_in:
            raise
        raise InputError(f"losses={problem.losses.name} raised {type(error).__name__}: {error}") from error


@cache
def _short_game(arms: int, horizon: int) -> Game:
    return Game(arms, horizon, Iid(arms), np.zeros(horizon), laws=[Fixed(0)] * arms)


@lru_cache(1 << 16)
def _try_out(group: str, part: Part, arms: int, horizon: int) -> None:
    """Call a built-in part on a short game, so that it refuses a bad parameter before any work starts."""
    if group == "learner":
        Simulation(part.name, part.load(), _short_game(arms, horizon), part.arguments).build()
        return
    game = SimpleNamespace(arms=arms, horizon=horizon, rng=np.random.default_rng(0))
    facts = {name: getattr(game, name, 0) for name in facts_of(part.load())}
    if isinstance(made := part.load()(**facts, **part.arguments), Iterator):
        next(made)
