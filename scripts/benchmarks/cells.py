"""How the driver's time and memory grow, from 100,000 tiny cells to 1,000,000.

python scripts/benchmarks/cells.py [--scale 0.05]

Each size is one `lagbandit run` on a local Ray, with its report. The workers are not counted. At full size
they need about 30 minutes of processor time. It needs Linux, and exits with 1 if a target is missed.
"""

import argparse
import sys
from tempfile import TemporaryDirectory

from sweeps import Run, command

# Two seeds give an interval, and two learners a comparison, so the report has all its tables for every cell.
TINY = "learner=exp3,skipper losses=bernoulli delays.d=range(0,10) arms=2 horizon=16 checkpoints=2 seeds=2"
CELLS_OF_AN_INSTANCE = 20
MOST_GROWTH, MOST_BYTES = 12, 6e9


def sweep(instances: int) -> Run:
    with TemporaryDirectory() as out:
        run = command("run", *TINY.split(), f"instances={instances}", "cluster=local", f"out={out}")
    cells = CELLS_OF_AN_INSTANCE * instances
    if f"{cells:,} simulated" not in run.output:
        raise RuntimeError(f"The sweep did not simulate {cells:,} cells:\n{run.output}")
    print(f"{cells:,} cells: {run.cpu_seconds:.1f} s of processor time, {run.bytes / 1e9:.2f} GB", flush=True)
    return run


def main(scale: float) -> bool:
    """Returns whether both targets are met."""
    instances = max(1, round(5000 * scale))
    few, many = sweep(instances), sweep(10 * instances)
    growth = many.cpu_seconds / few.cpu_seconds
    print(f"10 times the cells take {growth:.1f} times as long; the target is at most {MOST_GROWTH}.")
    print(f"The peak is {many.bytes / 1e9:.2f} GB; the target is under {MOST_BYTES / 1e9:g} GB.")
    return growth <= MOST_GROWTH and many.bytes < MOST_BYTES


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size to run")
    sys.exit(not main(parser.parse_args().scale))
