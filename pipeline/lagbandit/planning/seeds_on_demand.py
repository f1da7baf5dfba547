"""Seeds on demand: more seeds for the checks that are not settled, within a budget of processor time.

The time comes from the cost model, and stored seeds count like new ones. So the same cells get the same
seeds on any machine, and after any interruption.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf

import polars as pl

from lagbandit import limits
from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.results import analyse, open_checks
from lagbandit.cell import WorkerPayload
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Request
from lagbandit.planning import resource_checks
from lagbandit.planning.completing import complete
from lagbandit.store.schema import Stored
from lagbandit.sweep.cost import MODEL_WIDTH, modelled_seconds
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")

LEAST_BUDGET = 30.0  # seconds, by default
UNASKED_SEEDS = 1 << 16  # the most that the default budget gives a cell, which keeps its traces small
GROWTH = 4  # a cell's seeds grow at most so many times before it is judged again


@dataclass(frozen=True)
class Demand:
    """Which checks may get more seeds, and how many."""

    budget: float
    max_seeds: int = limits.SEEDS
    cells: Collection[str] | None = None  # by id; all of them if None
    bounds: Collection[str] | None = None  # by name; likewise


def default_budget(planned: Sequence[Planned], payload: WorkerPayload) -> float:
    """Returns the time of the seeds that were asked for, or `LEAST_BUDGET` if that is more."""
    return max(LEAST_BUDGET, sum(modelled_seconds(each.cell, each.seeds, payload) for each in planned))


def most_seeds(request: Request) -> int:
    """Returns the most seeds that the request's budget may give a cell."""
    return request.settings.max_seeds or (UNASKED_SEEDS if request.settings.budget is None else limits.SEEDS)


def add_seeds(
    runner: Runner,
    out: str,
    stored: Stored,
    planned: list[Planned],
    payload: WorkerPayload,
    demand: Demand,
    level: int = logging.INFO,
) -> Stored:
    """Adds the seeds that `demand` allows, and returns the larger sweep. `planned` gets the new counts."""
    by_id, left, about = {each.cell.id: each for each in planned}, demand.budget, stored.about
    while left > 0:
        checks = open_checks(analyse(stored))
        for column, allowed in (("cell", demand.cells), ("bound", demand.bounds)):
            checks = checks if allowed is None else checks.filter(pl.col(column).is_in(list(allowed)))
        if not (more := next_seeds(checks, by_id, payload, left, demand.max_seeds)):
            break
        seconds = sum(_cost(by_id[cell], seeds, payload) for cell, seeds in more.items())
        if not resource_checks.raise_seeds(planned, more):
            break
        cells = formatting.counted(len(more), "cell")
        log.log(
            level,
            "Adding seeds to %s to settle verdicts: %s of one core.",
            cells,
            formatting.duration(seconds),
        )
        left -= seconds
        del stored  # or it would take up memory beside the next
        stored = complete(runner, out, about, planned, logging.DEBUG)
    return stored


def next_seeds(
    checks: pl.DataFrame, planned: dict[str, Planned], payload: WorkerPayload, budget: float, max_seeds: int
) -> dict[str, int]:
    """Returns the next number of seeds of each cell that gets more: users' claims first, then the cheapest.

    A built-in guarantee gets seeds only if the budget can settle it. A claim gets them anyway, since a rare
    costly run may yet refute it, provided that the budget or `max_seeds` puts an end to them. A lemma on
    every run of a built-in learner gets only what the guarantees leave.
    """
    requests = []
    for cell, bound, needed, on_every_run in checks["cell", "bound", "runs_needed", "on_every_run"].rows():
        is_claim = bound not in (*GUARANTEES, None) or not planned[cell].cell.learner.built_in
        seeds = _rounded_up(needed or limits.SEEDS, planned[cell].seeds)
        cost = _cost(planned[cell], seeds, payload) if needed and needed <= max_seeds else inf
        is_last = on_every_run and planned[cell].cell.learner.built_in
        requests.append((is_last, not is_claim, cost, cell, min(seeds, max_seeds)))

    more: dict[str, int] = {}
    set_aside: dict[str, float] = {}  # by cell
    for _, is_built_in, cost, cell, seeds in sorted(requests):
        each, already = planned[cell], set_aside.get(cell, 0.0)
        seeds = min(seeds, GROWTH * each.seeds)
        if cost == inf or cost > budget + already:
            if is_built_in or (budget == inf and max_seeds == limits.SEEDS):
                continue
            while seeds > each.seeds and _cost(each, seeds, payload) > budget + already:
                seeds = (seeds + each.seeds) // 2
            cost = _cost(each, seeds, payload)
        if 8 * (seeds - each.seeds) >= each.seeds or seeds == max_seeds > each.seeds:  # worth a new round
            more[cell], set_aside[cell] = max(seeds, more.get(cell, 0)), max(cost, already)
            budget -= set_aside[cell] - already
    return more


def _rounded_up(needed: int, have: int) -> int:
    """Returns at least a quarter more seeds than there are, in whole vectors, since a part costs as much."""
    return -(-max(needed, have + have // 4 + 1) // MODEL_WIDTH) * MODEL_WIDTH


def _cost(planned: Planned, seeds: int, payload: WorkerPayload) -> float:
    return modelled_seconds(planned.cell, seeds - planned.seeds, payload)
