"""Estimates the memory that an analysis and its report need. docs/methods/speed.md has the measurements."""

from rich.filesize import decimal

from lagbandit import machine
from lagbandit.analysis.formatting import counted
from lagbandit.analysis.stats.finals import RUNS_AT_ONCE
from lagbandit.errors import LimitError

# In bytes:
LIBRARIES = 400e6
CELL = 6000  # its facts, summary, verdicts and rows in the report's tables
CLAIM = 1000  # its verdict on one cell
RUN = 20  # its final regrets
RUN_IN_A_BATCH = 1100  # its share of the traces and the copies that are held at one time


def check(cells: int, runs: int, claims: int, advice: str) -> None:
    """Raises LimitError if a sweep of this size would not fit at its peak, while its report is written.

    `runs` and `claims` are totals over the cells.
    """
    needed = LIBRARIES + CELL * cells + CLAIM * claims + RUN * runs
    needed += RUN_IN_A_BATCH * min(runs, RUNS_AT_ONCE)
    refuse_above_allowed(needed, f"Analysing {counted(cells, 'cell')} with {counted(runs, 'run')}", advice)


def refuse_above_allowed(needed: float, doing: str, advice: str) -> None:
    """Raises LimitError if this process may not use `needed` bytes for what it is `doing`."""
    if needed > (allowed := machine.allowed_memory()):
        sizes = f"about {decimal(int(needed))} of memory, and there is {decimal(allowed)} here"
        raise LimitError(f"{doing} needs {sizes}. {advice}")
