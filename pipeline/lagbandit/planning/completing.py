"""Simulates the planned cells and seeds that a results folder lacks, and reads the results back."""

import logging

import polars as pl

from lagbandit.config.cell_builder import Planned, plan_table
from lagbandit.config.request import Request
from lagbandit.errors import StoreError
from lagbandit.planning import resource_checks
from lagbandit.store.folder import Folder
from lagbandit.store.schema import About, Stored, Sweep
from lagbandit.sweep.runner import PASSES, Runner

log = logging.getLogger("lagbandit")


def runner_for(request: Request, out: str) -> Runner:
    """Returns a runner for the folder `out`, on the request's cluster."""
    return Runner(out, request.cluster, request.payload, is_part=request.part is not None)


def verify(runner: Runner, planned: list[Planned]) -> None:
    """Gives a new id to each cell whose stored results are stale. Doing it again changes nothing."""
    current = runner.current([(each.cell, each.seeds) for each in planned])
    for each, cell in zip(planned, current, strict=True):
        each.cell = cell


def complete(
    runner: Runner, out: str, about: About, planned: list[Planned], level: int = logging.INFO
) -> Stored:
    """Publishes these cells as the folder's sweep, simulates those that are missing, and returns them all."""
    verify(runner, planned)
    resource_checks.check_planned(planned)
    return _simulate_and_read(runner, publish(out, about, planned), planned, level)


def publish(out: str, about: About, planned: list[Planned]) -> Sweep:
    """Makes these cells the folder's sweep, if its disk has room for them."""
    resource_checks.check_disk(planned, out)
    sweep = Sweep(about, plan_table(planned))
    Folder(out).publish(sweep)
    return sweep


def complete_unpublished(runner: Runner, out: str, about: About, planned: list[Planned]) -> Stored:
    """Does what `complete` does, but records no sweep.

    The cells are stored, so a repeated command reuses them. No report shows them, even with `--all`.
    """
    verify(runner, planned)
    resource_checks.check_disk(planned, out)
    return _simulate_and_read(runner, Sweep(about, plan_table(planned)), planned, logging.DEBUG)


def _simulate_and_read(runner: Runner, sweep: Sweep, planned: list[Planned], level: int) -> Stored:
    """Damage inside a shard shows only when it is read, and then its seeds are simulated again."""
    unfinished = pl.col("error").is_null() & (pl.col("seeds") < pl.col("seeds_wanted"))
    for _ in range(PASSES):
        outcome = runner.complete([(each.cell, each.seeds) for each in planned])
        log.log(level, "Cells: %s.", outcome.in_words)
        stored = runner.read(sweep)
        if not stored.damaged and not stored.cells.select(unfinished.any()).item():
            return stored
    raise StoreError(
        f"Shards were stored {PASSES} times, and each time some were damaged or no longer there. "
        "Check the storage of `out`, and run the command again."
    )
