"""What sweeps cost: two cores against one, many small cells, their analysis, and the driver's capacity.

python scripts/benchmarks/sweeps.py [cores] [cells] [driver] [--scale 0.05]

It reads /proc, so it needs Linux. The driver is the command together with its process that talks to Ray.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple
from unittest.mock import patch

import polars as pl

from lagbandit.cell import WorkerPayload
from lagbandit.config.request import Arguments, read_request
from lagbandit.planning.cells import plan
from lagbandit.store.folder import Folder
from lagbandit.store.inventory import Inventory
from lagbandit.sweep import tasks
from lagbandit.sweep.runner import Runner, Wanted

Figures = Iterator[tuple[str, str]]

SWEEP_SECONDS = 180  # on one core, so well over a minute on two
SMALL_CELL = ["learner=exp3", "losses=bernoulli", "arms=4", "horizon=1000", "seeds=32"]


def cores(work: Path, scale: float) -> Figures:
    """A sweep from planning to Ray's shutdown, without the report. A trial sizes it to this machine."""
    grid = ["learner=delayed_exp3,skipper,skipper_doubling", "losses=bernoulli", "horizon=1e4,1e5,1e6"]
    for trial in ("compile", "trial"):
        _sweep(work / trial, grid, {"kind": "inline"})
    grid.append(f"instances={max(1, round(scale * SWEEP_SECONDS / _simulating(work / 'trial')))}")
    took = {}
    for cpus in (1, 2):
        out = work / f"cores{cpus}"
        took[cpus] = _sweep(out, grid, {"kind": "local", "cpus": cpus})
        share = _simulating(out) / (cpus * took[cpus])
        yield f"Sweep on {cpus} core(s)", f"{took[cpus]:.1f} s, {share:.0%} of worker time simulating"
    yield "Two cores against one", f"{took[1] / took[2]:.2f} times faster"


def cells(work: Path, scale: float) -> Figures:
    """Whole commands, report included. The larger sweep has about 100 million rows of traces."""
    runs = []
    for instances in (max(1, round(100 * scale)) * factor for factor in (1, 10)):
        out, label = work / f"cells{instances}", f"{100 * instances:,} small cells"
        run = ["run", *SMALL_CELL, "delays.d=range(0,100)", f"instances={instances}", f"out={out}"]
        yield f"{label}: planning (--dry-run)", str(command(*run, "--dry-run"))
        runs.append(command(*run))
        files = sum(path.is_file() for path in out.rglob("*"))
        yield f"{label}: run", f"{runs[-1]}, {files:,} files"
        again = command(*run)
        yield f"{label}: run again", f"{again}, {re.findall(r'[0-9,]+ simulated', again.output)[0]}"
    few, many = runs
    growth = f"{many.seconds / few.seconds:.1f} times the time, {many.bytes / few.bytes:.1f} times the memory"
    yield "Cost of 10 times the cells", growth
    rows = pl.scan_parquet(out / "traces" / "*.parquet").select(pl.len()).collect().item()
    yield f"Report on {rows:,} trace rows", str(command("report", str(out)))


def driver(work: Path, scale: float) -> Figures:
    """What the driver could handle if it were always busy, and so how many cores it could keep at work."""
    wanted, payload = _plan([*SMALL_CELL, f"instances={max(100, round(20_000 * scale))}"])
    count = len(wanted) // 10
    folder = Folder(str(work / "driver"))
    with Runner(folder.url, {"kind": "local", "cpus": 2}, payload) as runner:
        with patch.object(tasks, "LONGEST", 1e-9):  # a task for each cell
            runner.complete(wanted[-8:])
            wall, busy = _busy(runner, wanted[:count])
        rate = count / busy
        yield (
            "Driver: tasks a second",
            f"{count / wall:,.0f} with 2 workers; {rate:,.0f} for each busy second",
        )
        for seconds in (tasks.SHORTEST, tasks.LONGEST):
            yield f"Projected cores, tasks of {seconds:g} s", f"{rate * seconds:,.0f}"

        for beacon in folder.dated("tmp"):
            folder.delete(beacon)  # workers now find the folder out of reach, and return their shards
        size, simulated = _size(folder), _simulating(Path(folder.url))
        wall, busy = _busy(runner, wanted[count:])
        size, simulated = _size(folder) - size, _simulating(Path(folder.url)) - simulated
    speeds = f"{size / wall / 1e6:,.1f} MB with 2 workers; {size / busy / 1e6:,.0f} MB for each busy second"
    yield "Driver: returned shards a second", speeds
    yield "Projected cores, small cells stored by the driver", f"{simulated / busy:,.0f}"


PARTS = {"cores": cores, "cells": cells, "driver": driver}


def figures(parts: Sequence[str], scale: float) -> Figures:
    for part in parts:
        with TemporaryDirectory() as work:
            yield from PARTS[part](Path(work), scale)


def measure(parts: Sequence[str] = tuple(PARTS), scale: float = 1) -> list[tuple[str, str]]:
    return list(figures(parts, scale))


def _plan(overrides: list[str]) -> tuple[Wanted, WorkerPayload]:
    request = read_request("run", Arguments(overrides))
    return [(each.cell, each.seeds) for each in plan(request)], request.payload


def _sweep(out: Path, overrides: list[str], cluster: dict[str, object]) -> float:
    began = time.perf_counter()
    wanted, payload = _plan(overrides)
    with Runner(str(out), cluster, payload) as runner:
        if runner.complete(wanted).failed:
            raise RuntimeError("Some cells failed.")
    return time.perf_counter() - began


def _simulating(out: Path) -> float:
    """The seconds that workers spent playing cells, as the shards record them."""
    inventory = Inventory(Folder(str(out)))
    inventory.refresh()
    return float(inventory.owned()["seconds"].sum())


def _size(folder: Folder) -> int:
    return sum(Path(folder.url, name).stat().st_size for name in folder.names("traces"))


def _busy(runner: Runner, wanted: Wanted) -> tuple[float, float]:
    """The seconds that completing these cells takes, and the driver's processor seconds meanwhile."""

    began, before = time.perf_counter(), sum(map(_cpu_seconds, _driver(os.getpid())))
    if runner.complete(wanted).failed:
        raise RuntimeError("Some cells failed.")
    return time.perf_counter() - began, sum(map(_cpu_seconds, _driver(os.getpid()))) - before


def _cpu_seconds(pid: int) -> float:
    """The processor time of a process's own threads, without that of its children."""
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")


def _driver(command: int) -> list[int]:
    children = map(int, Path(f"/proc/{command}/task/{command}/children").read_text().split())
    return [
        command,
        *(pid for pid in children if b"sweep.ray.child_process" in Path(f"/proc/{pid}/cmdline").read_bytes()),
    ]


class Run(NamedTuple):
    seconds: float
    bytes: int  # the sum of the driver's processes' peaks
    cpu_seconds: float  # of those processes
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.bytes / 1e9:.2f} GB"


def command(*arguments: str) -> Run:
    peaks: dict[int, int] = {}
    used: dict[int, float] = {}
    began = time.perf_counter()
    with TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, "-m", "lagbandit", *arguments], stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(OSError):
                for pid in _driver(process.pid):
                    used[pid] = _cpu_seconds(pid)
                    for peak in re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
                        peaks[pid] = int(peak) * 1024
            time.sleep(0.05)
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise RuntimeError(f"lagbandit {' '.join(arguments)} exited with {process.returncode}:\n{output}")
    return Run(time.perf_counter() - began, sum(peaks.values()), sum(used.values()), output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size to run")
    options = parser.parse_args()
    if strays := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part: {min(strays)}")
    for label, value in figures(options.parts or list(PARTS), options.scale):
        print(f"{label}: {value}", flush=True)
