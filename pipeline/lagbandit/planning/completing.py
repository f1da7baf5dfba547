"""Has a results folder filled with some planned cells and their seeds, and reads them back."""

import logging

from lagbandit.config.planner import Planned, plan_table
from lagbandit.config.request import Request
from lagbandit.planning import resource_checks
from lagbandit.store.folder import Folder
from lagbandit.store.schema import About, Stored, Sweep
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")


def runner_for(request: Request, out: str) -> Runner:
    return Runner(out, request.cluster, request.payload)


def complete(
    runner: Runner, out: str, about: About, planned: list[Planned], level: int = logging.INFO
) -> Stored:
    """Publish these cells as the folder's sweep, simulate what is missing, and read them back."""
    resource_checks.check_disk(planned, out)
    sweep = Sweep(about, plan_table(planned))
    Folder(out).publish(sweep)
    outcome = runner.complete([(each.cell, each.seeds) for each in planned])
    log.log(level, "Cells: %s.", ", ".join(f"{count:,} {what}" for what, count in outcome._asdict().items()))
    return runner.read(sweep)
