"""Time and peak memory of `lagbandit profile --no-simulation` on a log, at two sizes."""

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


def measure() -> list[tuple[str, str]]:
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for rows in (SMALL, LARGE):
            _in_new_process(_write, path, rows)
            costs[rows] = _in_new_process(_profile, path)
    slower, larger = np.divide(costs[LARGE], costs[SMALL])
    return [
        *(
            (f"Log of {rows:,} rows", f"{took:.1f} s, {peak / 1e9:.2f} GB")
            for rows, (took, peak) in costs.items()
        ),
        (
            f"Cost of {LARGE // SMALL} times the rows",
            f"{slower:.1f} times the time, {larger:.1f} times the memory",
        ),
    ]


def _in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _write(path: Path, rows: int) -> None:
    """An action a second on average, in no order, with heavy-tailed waits. 5% get no feedback."""
    rng = np.random.default_rng(0)
    shown = np.datetime64("2025-01-01", "ms") + rng.integers(0, 1000 * rows, rows)
    converted = shown + (60_000 * rng.pareto(1.2, rows)).astype(np.int64)
    converted[rng.random(rows) < 0.05] = np.datetime64("NaT")
    pl.DataFrame({"shown_at": shown, "converted_at": converted}).with_row_index("id").write_csv(path)


def _profile(path: Path) -> tuple[float, int]:
    """Seconds, and the peak resident bytes of the whole process."""
    start = time.perf_counter()
    log = "delays=log", f"delays.path={path}", "delays.action=shown_at", "delays.feedback=converted_at"
    with redirect_stdout(None):
        assert main(["profile", "--no-simulation", *log, f"out={path.parent / 'out'}"]) == 0
    took = time.perf_counter() - start
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


if __name__ == "__main__":
    for label, value in measure():
        print(f"{label}: {value}")
