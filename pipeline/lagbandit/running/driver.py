"""What `run` does: simulates a request's cells, and then the seeds that they need on demand."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from socket import gethostname

from lagbandit import limits
from lagbandit.analysis.claims import GUARANTEES, TypedBounds, flags_of, typed_claims
from lagbandit.analysis.results import Results, analyse
from lagbandit.analysis.stats.precision import MAX_SEEDS, more_seeds
from lagbandit.config import description
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Arguments, Request, read_request
from lagbandit.config.settings import ArrayPart
from lagbandit.errors import InputError, unknown
from lagbandit.planning import job_arrays, older_cells, resource_checks
from lagbandit.planning.cells import plan
from lagbandit.planning.completing import complete, publish, runner_for, verify
from lagbandit.planning.seeds_on_demand import Demand, add_seeds, default_budget, most_seeds
from lagbandit.store.schema import About
from lagbandit.sweep.runner import Forecast, Outcome, Runner

log = logging.getLogger("lagbandit")


def read(
    arguments: Arguments,
    bound: TypedBounds = (),
    probability: float | None = None,
    average: bool = False,
    claim: TypedBounds = (),
) -> Request:
    """Returns the request of `run`, with each `bound` and `claim` as a claim of every grid."""
    claims = typed_claims(bound, probability, average, claim)
    return read_request("run", arguments, flags_of(claims), claims=claims, default_study="paper")


def run(request: Request, out: str) -> Results:
    """Simulates what the folder lacks, with more seeds for the request's precision and for its verdicts."""
    with _planned(request, out) as (runner, about, planned):
        demands = list(_demands(request, planned, out))
        stored = complete(runner, out, about, planned)
        most = request.settings.max_seeds or MAX_SEEDS
        while request.settings.precision and (more := more_seeds(stored, request.settings.precision, most)):
            log.info("%s cells need more seeds to reach the precision.", f"{len(more):,}")
            if not resource_checks.raise_seeds(planned, more):
                break
            stored = complete(runner, out, about, planned)
        for demand in demands:
            stored = add_seeds(runner, out, stored, planned, request.payload, demand)
    return analyse(stored)


def run_part(request: Request, part: ArrayPart, out: str) -> Outcome:
    """Publishes the whole sweep, and simulates what the folder lacks of one part's share of it."""
    with _planned(request, out) as (runner, about, planned):
        publish(out, about, planned)
        outcome = runner.complete(job_arrays.share(planned, part, request.payload))
    log.info("Cells in part %d of %d: %s.", *part, outcome.in_words)
    if outcome.failed:
        log.warning("Cells failed on %s. `lagbandit status` gives their errors.", gethostname())
    return outcome


@contextmanager
def _planned(request: Request, out: str) -> Iterator[tuple[Runner, About, list[Planned]]]:
    """Gives a runner, the sweep's record and its verified cells, after any searches that they come from."""
    grids, searching = request.grids, any(grid.search for grid in request.grids)
    planned = plan(request, request.unsearched_grids)
    with runner_for(request, out) as runner:
        if searching:
            from lagbandit.running import hardest_games  # only a search needs the optimiser

            grids = hardest_games.with_hardest_games(request, runner, out)
            planned = plan(request, grids)
        verify(runner, planned)
        yield runner, description.about(replace(request, grids=grids)), planned


def _demands(request: Request, planned: list[Planned], out: str) -> Iterator[Demand]:
    """Yields the budget, and then each check that the request names in `settle`."""
    if request.settings.budget is not None:
        yield Demand(request.settings.budget, most_seeds(request))
    else:
        given = {grid.name for grid in request.grids if "seeds" in grid.axes}
        free = [each for each in planned if given.isdisjoint(grid.name for grid in each.grids)]
        budget = default_budget(free, request.payload) if free else 0
        yield Demand(budget, most_seeds(request), {each.cell.id for each in free})
    cells = {each.cell.id for each in planned}
    bounds = {*GUARANTEES, *(claim.name for grid in request.grids for claim in grid.claims)}
    for check in request.settle:
        cell, _, bound = check.partition("/")
        named = [cell] if cell in cells else older_cells.successors(cell, out, planned)
        if not named:
            raise InputError(
                f"settle={check} names no cell of this sweep. It takes a cell's id and a bound's name, as "
                "the report prints them. An id changes with the cell's parameters, files and plug-ins."
            )
        if bound and bound not in bounds:
            raise unknown("bound in settle", bound, bounds)
        yield Demand(inf, limits.SEEDS, named, [bound] if bound else None)


def forecast(request: Request, out: str) -> tuple[Forecast, float]:
    """Returns what the seeds that were asked for will cost, and the budget for more."""
    if searches := [grid.name for grid in request.grids if grid.search]:
        log.warning("This leaves out the searches, of about a minute each: %s.", ", ".join(searches))
    planned = plan(request, request.unsearched_grids)
    resource_checks.check_disk(planned, out)
    with runner_for(request, out) as runner:
        if request.part:
            return runner.forecast(job_arrays.share(planned, request.part, request.payload)), 0
        wanted = [(each.cell, each.seeds) for each in planned]
        return runner.forecast(wanted), next(_demands(request, planned, out)).budget
