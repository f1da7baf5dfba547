"""Brings a results folder up to a request, and reads it back."""

import logging
from collections.abc import Sequence

from lagbandit.analysis.precision import more_seeds
from lagbandit.config.planner import Planned, plan_table
from lagbandit.config.request import Request
from lagbandit.core import room
from lagbandit.core.planning import plan
from lagbandit.store.folder import Folder
from lagbandit.store.schema import About, Stored, Sweep
from lagbandit.sweep.runner import Forecast, Runner

log = logging.getLogger("lagbandit")


def run(request: Request, out: str, command: Sequence[str]) -> Stored:
    """Simulate what the folder lacks, with more seeds where the request's precision needs them."""
    searching = any(grid.search for grid in request.grids)
    planned = plan(request, [grid for grid in request.grids if not grid.search])
    with runner_for(request, out) as runner:
        if searching:
            from lagbandit.core.adversary import with_hardest_games  # only a search needs the optimiser

            planned = plan(request, with_hardest_games(request, runner, out))
        about = request.about(command, min(each.seeds for each in planned))
        stored = complete(runner, out, about, planned)
        while request.precision and (more := more_seeds(stored, request.precision, request.max_seeds)):
            log.info("%s cells need more seeds to reach the precision.", f"{len(more):,}")
            for each in planned:
                each.seeds = more.get(each.cell.id, each.seeds)
            stored = complete(runner, out, about, planned)
    return stored


def forecast(request: Request, out: str) -> Forecast:
    if searches := [grid.name for grid in request.grids if grid.search]:
        log.warning("This leaves out the searches, of about a minute each: %s.", ", ".join(searches))
    planned = plan(request, [grid for grid in request.grids if not grid.search])
    room.check_disk(planned, out)
    wanted = [(each.cell, each.seeds) for each in planned]
    with runner_for(request, out) as runner:
        return runner.forecast(wanted)


def runner_for(request: Request, out: str) -> Runner:
    return Runner(out, request.cluster, request.planner.assets)


def complete(
    runner: Runner, out: str, about: About, planned: list[Planned], level: int = logging.INFO
) -> Stored:
    """Publish these cells as the folder's sweep, simulate what is missing, and read them back."""
    room.check_disk(planned, out)
    sweep = Sweep(about, plan_table(planned))
    Folder(out).publish(sweep)
    outcome = runner.complete([(each.cell, each.seeds) for each in planned])
    log.log(level, "Cells: %s.", ", ".join(f"{count:,} {what}" for what, count in outcome._asdict().items()))
    return runner.read(sweep)
