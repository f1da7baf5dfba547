"""What a user waits for: a command's start, small cells, and verifying plug-ins. All are ratios in one run.

python scripts/benchmarks/waiting.py [start] [cells] [verifying] [--cells 10000 100000]
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import lagbandit

Figures = Iterator[tuple[str, str]]

REPEATS = 5
LAGBANDIT = [sys.executable, "-u", "-m", "lagbandit"]
FLOOR = [sys.executable, "-c", "import numba, polars, pyarrow.parquet"]
UNVERIFIED = [
    *(sys.executable, "-u", "-c"),
    "import runpy; from lagbandit.sweep.verification import Verifier; "
    "Verifier._verify = lambda *_: None; runpy.run_module('lagbandit', run_name='__main__')",
]
TUTORIAL = Path(__file__).parents[2] / "docs/examples/tutorial"
TARGETS = {"list": 2, "status": 1.5, "a typo": 2, "run: verdicts": 3, "run: report": 8}
CELL_TARGETS = {10_000: 7, 100_000: 5}
ARMS, HORIZON, SEEDS, DELAYS = 4, 1000, 32, 100


class Timed(NamedTuple):
    seconds: float
    to_verdicts: float  # until the last line before the one that names the report


def timed(command: Sequence[str], status: int = 0) -> Timed:
    began, to_verdicts, lines = time.perf_counter(), 0.0, []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        for line in process.stdout or ():
            lines.append(line)
            if not line.startswith("Report:"):
                to_verdicts = time.perf_counter() - began
    if process.returncode != status:
        raise RuntimeError(f"{' '.join(command)} exited with {process.returncode}:\n{''.join(lines)}")
    return Timed(time.perf_counter() - began, to_verdicts)


def start(work: Path) -> Figures:
    """The least of several interleaved runs, of which the first may compile."""
    out, rounds = work / "one", []
    run = [*LAGBANDIT, "run", "horizon=1000", f"out={out}"]
    for _ in range(REPEATS):
        floor, first = timed(FLOOR), timed(run)
        rounds.append(
            {
                "floor": floor.seconds,
                "list": timed([*LAGBANDIT, "list"]).seconds,
                "status": timed([*LAGBANDIT, "status", str(out)]).seconds,
                "a typo": timed([*LAGBANDIT, "run", "horizn=1000"], status=2).seconds,
                "run: verdicts": first.to_verdicts,
                "run: report": first.seconds,
                "run again": timed(run).seconds,
            }
        )
        shutil.rmtree(out)
    least = {name: min(each[name] for each in rounds) for name in rounds[0]}
    for name, seconds in least.items():
        yield name, f"{seconds:.2f} s, {seconds / least['floor']:.2f} floors{_against(TARGETS.get(name))}"


def loop_seconds() -> float:
    """What the loop alone needs for one cell's seed-rounds, from a game so long that nothing else counts."""
    rounds = 500 * HORIZON
    losses = (np.random.default_rng(0).random((rounds, ARMS)) < 0.5).astype(float)
    delays, times = np.full(rounds, DELAYS // 2), []
    for _ in range(REPEATS):
        began = time.perf_counter()
        lagbandit.simulate("exp3", losses, delays, seeds=SEEDS)
        times.append(time.perf_counter() - began)
    return min(times) * HORIZON / rounds


def cells(work: Path, counts: Sequence[int]) -> Figures:
    """Whole commands, inline and with their report. Each crosses tables of losses with 100 delays.

    No two cells share a game, but they do share its halves. With random delays, only the losses are shared.
    """

    def sweep(count: int, delays: str) -> float:
        cell = f"learner=exp3 losses=bernoulli arms={ARMS} horizon={HORIZON} seeds={SEEDS}"
        grid = f"delays={delays} delays.d=range(0,{DELAYS}) instances={count // DELAYS}"
        took = timed([*LAGBANDIT, "run", *cell.split(), *grid.split(), "cluster=inline", f"out={out}"])
        shutil.rmtree(out)
        return took.seconds

    def against_the_loop(count: int, delays: str) -> str:
        before, seconds, after = loop_seconds(), sweep(count, delays), loop_seconds()
        loop = count * (before + after) / 2
        return f"{seconds:.1f} s, {seconds / loop:.1f} times the loop's {loop:.2f} s"

    out = work / "cells"
    least = min(sweep(2 * DELAYS, "fixed") for _ in range(2))  # the first may compile
    yield f"{2 * DELAYS} cells", f"{least:.1f} s, nearly all of it start-up and figures"
    for count in counts:
        yield f"{count:,} cells", against_the_loop(count, "fixed") + _against(CELL_TARGETS.get(count))
    yield f"{min(counts):,} cells, random delays", against_the_loop(min(counts), "geometric")


def verifying(work: Path) -> Figures:
    """A resumed sweep of 1,000 cells of the tutorial's learners, with and without verifying them."""
    shutil.copytree(TUTORIAL, work / "tutorial")
    sweeps = {
        "plain": "learner=plain learner.boost=range(1,11) delays.d=range(0,100) seeds=4",
        "plain, 1,000 settings": "learner=plain learner.boost=range(1,1001) seeds=4",
        "compiled": "learner=fast learner.boost=range(1,11) delays.d=range(0,100) seeds=32",
        "delays": "learner=exp3 delays=batched delays.period=range(1,1001) seeds=32",
    }
    for name, grid in sweeps.items():
        run = [
            "run",
            f"--config-dir={work}/tutorial/conf",
            *grid.split(),
            f"arms={ARMS}",
            f"horizon={HORIZON}",
        ]
        run.append(f"out={work}/verifying")
        timed([*LAGBANDIT, *run])
        rounds = [
            [timed([*start, *run]).seconds for start in (UNVERIFIED, LAGBANDIT)] for _ in range(REPEATS)
        ]
        without, verified = np.min(rounds, axis=0)
        target = _against(round(max(2, without / 10), 1))
        yield f"Verifying 1,000 cells, {name}", f"{without:.1f} s and {verified - without:.1f} s more{target}"


def _against(target: float | None) -> str:
    return f" (target {target})" if target else ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="start, cells or verifying; all by default")
    parser.add_argument("--cells", type=int, nargs="+", default=list(CELL_TARGETS), help="multiples of 100")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        parts = {"start": start(Path(scratch)), "cells": cells(Path(scratch), options.cells)}
        parts["verifying"] = verifying(Path(scratch))
        if strays := set(options.parts) - parts.keys():
            parser.error(f"unknown part: {min(strays)}")
        for part in options.parts or parts:
            for label, value in parts[part]:
                print(f"{label}: {value}", flush=True)
