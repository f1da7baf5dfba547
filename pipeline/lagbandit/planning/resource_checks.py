"""Refuses work that the memory or the disk cannot hold, before any of it starts."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.filesize import decimal

from lagbandit import limits
from lagbandit.analysis import memory
from lagbandit.cell import WorkerPayload
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.engine.simulation import SEEDS_PER_PASS
from lagbandit.errors import LimitError
from lagbandit.store.folder import Folder
from lagbandit.store.inventory import Inventory
from lagbandit.store.ownership import without
from lagbandit.sweep.cost import estimate
from lagbandit.sweep.runner import CELL_DISK, ROW_DISK

log = logging.getLogger("lagbandit")

SMALL = 1 << 17  # entries in a loss table; with no more, a cell fits whatever its delays
PLANNED_CELL = 2000  # bytes, while a sweep is planned and played
SMALLER_SWEEP = "Use fewer cells or seeds, or start the command where it has more memory."


def check_grids(request: Request, grids: Sequence[Grid]) -> None:
    """Raises LimitError if the driver cannot hold the grids' cells. It counts them without building any."""
    sizes = [(request.builder.size(grid.axes), grid) for grid in grids]
    cells = sum(size for size, _ in sizes)
    if request.part:  # which analyses nothing
        needed = memory.LIBRARIES + PLANNED_CELL * cells
        memory.refuse_above_allowed(needed, f"Planning {cells:,} cells", "Give each part more memory.")
    else:
        runs = sum(size * request.builder.seeds(grid.axes) for size, grid in sizes)
        memory.check(cells, runs, sum(size * len(grid.claims) for size, grid in sizes), SMALLER_SWEEP)


def check_planned(planned: Sequence[Planned], more: Mapping[str, int] = {}) -> None:
    """Like `check_grids`, for cells that are built. `more` gives some of them, by id, more seeds."""
    runs = sum(more.get(each.cell.id, each.seeds) for each in planned)
    claims = sum(len(grid.claims) for each in planned for grid in each.grids)
    memory.check(len(planned), runs, claims, SMALLER_SWEEP)


def raise_seeds(planned: Sequence[Planned], more: Mapping[str, int]) -> bool:
    """Gives cells, by id, these numbers of seeds. Returns False, and gives none, if they would not fit."""
    try:
        check_planned(planned, more)
    except LimitError as error:
        log.warning("No more seeds are added. %s", error)
        return False
    for each in planned:
        each.seeds = more.get(each.cell.id, each.seeds)
    return True


def check_memory(planned: Planned, payload: WorkerPayload, available: int | None) -> None:
    """Raises LimitError if the cell cannot fit. `available` is None for a cluster that is not joined yet."""
    cell = planned.cell
    if cell.problem.arms * cell.problem.horizon <= SMALL:
        return
    cost = estimate(cell, min(planned.seeds, SEEDS_PER_PASS), payload)
    what = f"{cell.learner.name} at K = {cell.problem.arms:,} and T = {cell.problem.horizon:,}"
    if cost.pending_bytes > limits.PENDING_BYTES:
        raise LimitError(
            f"{what} needs about {decimal(cost.pending_bytes)} of memory for pending feedback, above the "
            f"limit of {decimal(limits.PENDING_BYTES)}. Use shorter delays or fewer arms."
        )
    if available is not None and cost.bytes > available:
        raise LimitError(
            f"{what} needs about {decimal(cost.bytes)} of memory, and there is {decimal(available)} here. "
            "Lower the horizon, or use larger machines with cluster=attach."
        )


def check_disk(planned: Sequence[Planned], out: str) -> None:
    """Raises LimitError if the traces that are still to be written cannot fit."""
    folder = Folder(out)
    if folder.remote:
        return
    place = Path(folder.url)
    free = shutil.disk_usage(next(filter(Path.exists, (place, *place.parents)))).free
    needed = _disk(planned, {})
    if needed > free and folder.holds_results():
        inventory = Inventory(folder)
        inventory.refresh()
        needed = _disk(planned, inventory.done())
    if needed > free:
        raise LimitError(
            f"The traces need about {decimal(needed)}, and {folder.url} has {decimal(free)} free. "
            "Use fewer checkpoints, seeds or cells, or another `out`."
        )


def _disk(planned: Sequence[Planned], done: Mapping[str, Sequence[range]]) -> int:
    return sum(
        ROW_DISK * len(gap) * each.cell.recorded + CELL_DISK
        for each in planned
        for gap in without(range(each.seeds), done.get(each.cell.id, ()))
    )
