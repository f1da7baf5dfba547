"""A progress bar on a terminal or in a notebook, and a line now and then in a log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn, TimeRemainingColumn

from lagbandit.messages import in_notebook

log = logging.getLogger("lagbandit")

LOG_EVERY = 30.0  # seconds


Advance = Callable[[int, float], None]  # takes the cells and the estimated seconds just finished


def progress(cells: int, seconds: float) -> AbstractContextManager[Advance]:
    """Shows progress through these cells and seconds. The context gives the function that advances it."""
    return (_in_notebook if in_notebook() else _on_terminal)(cells, seconds)


@contextmanager
def _in_notebook(cells: int, seconds: float) -> Iterator[Advance]:
    """Plain HTML, which needs no widgets installed. It is cleared at the end."""
    from IPython.display import HTML, DisplayHandle

    handle, began = DisplayHandle(), time.monotonic()
    done, share, drawn = 0, 0.0, began

    def bar() -> HTML:
        left = f", about {timedelta(seconds=round((drawn - began) * (1 / share - 1)))} left" if share else ""
        return HTML(f'<progress value="{share:.3f}"></progress> {done:,} of {cells:,} cells{left}')

    def advance(more_cells: int, more_seconds: float) -> None:
        nonlocal done, share, drawn
        done, share = done + more_cells, min(1, share + more_seconds / seconds)
        if time.monotonic() > drawn + 0.25:
            drawn = time.monotonic()
            handle.update(bar())

    handle.display(bar())
    try:
        yield advance
    finally:
        handle.update(HTML(""))


@contextmanager
def _on_terminal(cells: int, seconds: float) -> Iterator[Advance]:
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
