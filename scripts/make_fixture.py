"""Make tests/fixtures/format-N, for the format that this lagbandit writes. Run it before N is released."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from lagbandit.store.schema import FORMAT

NAME = f"format-{FORMAT}"
SWEEPS = [
    "learner=exp3 delays=none horizon=256 seeds=4",
    "learner=skipper,skipper_doubling losses=bernoulli delays.d=2 horizon=1024,4096,16384 seeds=8",
]
DRAWN = shutil.ignore_patterns("report.*", "figures", "tables", "tmp")


def main() -> None:
    fixture = Path(__file__).parents[1] / "tests" / "fixtures" / NAME
    if fixture.exists():
        sys.exit(f"{fixture} exists. Delete it first, and only if its format has not been released.")
    with TemporaryDirectory() as work:
        for sweep in SWEEPS:
            arguments = f"run {sweep} arms=2 checkpoints=4 cluster=inline out={NAME}".split()
            subprocess.run([sys.executable, "-m", "lagbandit", *arguments], cwd=work, check=True)
        shutil.copytree(os.path.join(work, NAME), fixture, ignore=DRAWN)


if __name__ == "__main__":
    main()
