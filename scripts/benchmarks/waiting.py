"""What a user waits for: a command's start, small cells, and verifying plug-ins. All are ratios in one run.

python scripts/benchmarks/waiting.py [start] [cells] [verifying] [--cells 2000 12000]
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
ARMS, HORIZON, SEEDS, DELAYS = 4, 1000, 32, 100
CELLS, CELL_TARGET, CELL_REPEATS = (2_000, 12_000), 5, 3
SCALES = ",".join(str(step / 50) for step in range(1, DELAYS + 1))
GRIDS = {  # of 100 cells for each instance
    "fixed delays": f"delays=fixed delays.d=range(0,{DELAYS})",
    "random delays": f"delays=geometric delays.d=range(0,{DELAYS})",
    "learning rates": f"delays=fixed delays.d={DELAYS // 2} learner.scale={SCALES}",
}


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


def cells(work: Path, few: int, many: int) -> Figures:
    """What one more small cell adds to a whole command, inline and with its report.

    Each table of losses meets 100 delays, or 100 learning rates. Times are the least of interleaved runs.
    """
    out = work / "cells"

    def sweep(count: int, grid: str) -> float:
        cell = f"learner=exp3 losses=bernoulli arms={ARMS} horizon={HORIZON} seeds={SEEDS}"
        overrides = f"{cell} {grid} instances={count // DELAYS} cluster=inline".split()
        took = timed([*LAGBANDIT, "run", *overrides, f"out={out}"])
        shutil.rmtree(out)
        return took.seconds

    for name, grid in GRIDS.items():
        rounds = [(sweep(few, grid), loop_seconds(), sweep(many, grid)) for _ in range(CELL_REPEATS)]
        small, loop, large = np.min(rounds, axis=0)
        added, target = (large - small) / (many - few), CELL_TARGET if name == "fixed delays" else None
        yield (
            f"From {few:,} to {many:,} cells, {name}",
            f"{small:.1f} s to {large:.1f} s, {1000 * added:.2f} ms a cell, "
            f"{added / loop:.1f} times the loop's {1000 * loop:.3f} ms{_against(target)}",
        )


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
    parser.add_argument("--cells", type=int, nargs=2, default=CELLS, help="two multiples of 100")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        parts = {"start": start(Path(scratch)), "cells": cells(Path(scratch), *options.cells)}
        parts["verifying"] = verifying(Path(scratch))
        if strays := set(options.parts) - parts.keys():
            parser.error(f"unknown part: {min(strays)}")
        for part in options.parts or parts:
            for label, value in parts[part]:
                print(f"{label}: {value}", flush=True)
