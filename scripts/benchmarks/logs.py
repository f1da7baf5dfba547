"""Time and peak memory of `lagbandit profile --no-simulation` on a log of times and one of plays."""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lagbandit.cli import main

SMALL, LARGE = 1_000_000, 10_000_000
COLUMNS = {
    "delays": ["action=shown_at", "feedback=converted_at"],
    "losses": ["action=shown_at", "feedback=converted_at", "arm=arm", "outcome=won", "kind=reward"],
}


def measure() -> list[tuple[str, str]]:
    costs, lines = {}, []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for rows in (SMALL, LARGE):
            _in_new_process(_write, path, rows)
            costs |= {(group, rows): _in_new_process(_profile, path, group) for group in COLUMNS}
    for group in COLUMNS:
        for rows in (SMALL, LARGE):
            took, peak = costs[group, rows]
            lines.append((f"{group}=log of {rows:,} rows", f"{took:.1f} s, {peak / 1e9:.2f} GB"))
        slower, larger = np.divide(costs[group, LARGE], costs[group, SMALL])
        growth = f"{slower:.1f} times the time, {larger:.1f} times the memory"
        lines.append((f"Cost of {LARGE // SMALL} times the rows", growth))
    return lines


def _in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _write(path: Path, rows: int) -> None:
    """An action a second on average, in no order, with heavy-tailed waits. 5% get no feedback.

    One of three arms is ramped up while all outcomes get worse, so the rows need weights and periods.
    """
    rng = np.random.default_rng(0)
    progress = rng.random(rows)
    shown = np.datetime64("2025-01-01", "ms") + (1000 * rows * progress).astype(np.int64)
    converted = shown + (60_000 * rng.pareto(1.2, rows)).astype(np.int64)
    converted[rng.random(rows) < 0.05] = np.datetime64("NaT")
    arm = np.where(rng.random(rows) < 0.1 + 0.8 * progress, 2, rng.integers(2, size=rows))
    won = rng.random(rows) < 0.3 - 0.2 * progress + 0.1 * arm
    columns = {"shown_at": shown, "converted_at": converted, "arm": arm, "won": won.astype(np.int8)}
    pl.DataFrame(columns).with_row_index("id").write_csv(path)


def _profile(path: Path, group: str) -> tuple[float, int]:
    """Seconds, and the peak resident bytes of the whole process."""
    start = time.perf_counter()
    log = [f"{group}=log", *(f"{group}.{option}" for option in [f"path={path}", *COLUMNS[group]])]
    with redirect_stdout(None):
        assert main(["profile", "--no-simulation", *log, f"out={path.parent / 'out'}"]) == 0
    took = time.perf_counter() - start
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


if __name__ == "__main__":
    for label, value in measure():
        print(f"{label}: {value}")
