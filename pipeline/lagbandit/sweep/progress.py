"""A progress bar on a terminal, and a line now and then in a log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn, TimeRemainingColumn

log = logging.getLogger("lagbandit")

LOG_EVERY = 30.0  # seconds


@contextmanager
def progress(cells: int, seconds: float) -> Iterator[Callable[[int, float], None]]:
    """Yields a function to call with the cells and the estimated seconds just finished."""
    console = Console(stderr=True)
    bar = Progress(
        "{task.fields[cells]:,} of {task.fields[of]:,} cells",
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        "elapsed,",
        TimeRemainingColumn(),
        "left",
        console=console,
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=3600,
        disable=not console.is_terminal,
    )
    row = bar.add_task("", total=seconds, cells=0, of=cells)
    state = bar.tasks[0]
    logged = time.monotonic()

    def advance(more_cells: int, more_seconds: float) -> None:
        nonlocal logged
        bar.update(row, advance=more_seconds, cells=state.fields["cells"] + more_cells)
        if bar.disable and time.monotonic() > logged + LOG_EVERY and state.time_remaining:
            left = timedelta(seconds=state.time_remaining)
            log.info("%s of %s cells, about %s left", f"{state.fields['cells']:,}", f"{cells:,}", left)
            logged = time.monotonic()

    with bar:
        yield advance
