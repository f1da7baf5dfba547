"""The speed of one core beside a textbook compiled loop, and the memory of a long game.

Each time is the least CPU time of several interleaved runs. lagbandit's is that of `simulate` with 64 seeds,
its checks and statistics included.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from math import e, log, sqrt
from pathlib import Path

import numpy as np
from textbook import river, textbook

import lagbandit
from lagbandit.config.request import Request
from lagbandit.config.sources import Sources
from lagbandit.core.planning import plan
from lagbandit.engine.lanes import FEATURES
from lagbandit.sweep import work

SEEDS, DELAY, REPEATS = 64, 50, 7
PAPER = ["delayed_exp3", "skipper", "skipper_doubling"]
Runs = dict[str, tuple[Callable[[], object], int]]  # each with its seed-rounds


def table(arms: int) -> np.ndarray:
    """Bernoulli losses, with one arm better by 0.1."""
    means = np.where(np.arange(arms) == 0, 0.4, 0.5)
    return (np.random.default_rng(0).random((min(200_000, 5_000_000 // arms), arms)) < means).astype(float)


def simulation(learner: str | type, losses: np.ndarray, delays: np.ndarray | None = None) -> tuple:
    delays = np.full(len(losses), DELAY) if delays is None else delays
    return partial(lagbandit.simulate, learner, losses, delays, seeds=SEEDS), SEEDS * len(losses)


def cell(*overrides: str) -> Callable[[], object]:
    """All that a worker does for a cell: drawing the problem, its bounds and its traces."""
    request = Request(overrides)
    (planned,) = plan(request)

    def play() -> None:
        work.forget_game()
        work.play(planned.cell, range(planned.seeds), request.planner.assets)

    return play


def compare(losses: np.ndarray, runs: Runs) -> Iterator[tuple[str, str]]:
    horizon, arms = losses.shape
    eta = sqrt(log(arms) / (horizon * (e * arms / 2 + DELAY)))
    runs = {"textbook loop": (partial(textbook, losses, DELAY, eta), horizon), **runs}
    best = dict.fromkeys(runs, np.inf)
    for _ in range(REPEATS):
        for name, (run, seed_rounds) in runs.items():
            start = time.process_time()
            run()
            best[name] = min(best[name], 1e9 * (time.process_time() - start) / seed_rounds)
    for name, nanoseconds in best.items():
        yield f"K = {arms}, {name}", f"{nanoseconds:9,.1f} ns  {best['textbook loop'] / nanoseconds:6.3g} x"


def worlds(arms: int, horizon: int) -> Runs:
    """Whole cells in which every seed draws its own losses, with the means of `table`."""
    means = ",".join(["0.4"] + ["0.5"] * (arms - 1))
    by_arm = [10 * (arm + 1) for arm in range(arms)]
    delays = {
        "a fixed delay": [f"delays.d={DELAY}"],
        "geometric delays": ["delays=geometric", f"delays.d={DELAY}"],
        "a delay for each arm": ["delays=by_arm", f"delays.laws={by_arm}"],
        "a law for each arm": [
            "delays=by_arm",
            f"delays.laws=[{','.join(f'geometric:{d}' for d in by_arm)}]",
        ],
    }
    shared = "learner=exp3", "losses=iid", f"losses.means=[{means}]", f"horizon={horizon}"
    return {f"exp3 on iid, {name}": (cell(*shared, *own), SEEDS * horizon) for name, own in delays.items()}


def everything(losses: np.ndarray) -> Runs:
    sys.path.append(str(Path(__file__).parents[2] / "docs/examples/tutorial"))
    from fast import Fast
    from plain import Plain

    horizon, arms = losses.shape
    heavy = np.floor(DELAY / (2 ** (1 / 1.2) - 1) * np.random.default_rng(0).pareto(1.2, horizon))
    runs = {name: simulation(name, losses) for name in Sources().names("learner")}
    runs |= {f"{name}, Pareto delays": simulation(name, losses, heavy) for name in PAPER}
    whole = cell(
        "learner=skipper", "losses=bernoulli", f"arms={arms}", f"horizon={horizon}", f"delays.d={DELAY}"
    )
    runs["skipper, a whole cell"] = whole, SEEDS * horizon
    runs |= worlds(arms, horizon)
    runs["tutorial, compiled"], runs["tutorial, plain"] = (
        simulation(Fast, losses),
        simulation(Plain, losses[:300]),
    )
    if find_spec("river"):
        runs["river's Exp3, no delay"] = partial(river, losses[:10_000]), 10_000
    return runs


def again(mode: str, **environment: str) -> str:
    return subprocess.check_output([sys.executable, __file__, mode], env=os.environ | environment, text=True)


def measure() -> Iterator[tuple[str, str]]:
    yield "Vectors", "AVX-512" if "+avx512f" in FEATURES else "AVX2" if "+avx2" in FEATURES else "neither"
    yield "T = 1e7, K = 100: peak memory", again("memory").strip()
    for arms in (2, 10, 100):
        losses = table(arms)
        paper = {name: simulation(name, losses) for name in PAPER}
        yield from compare(losses, everything(losses) if arms == 10 else paper)
    if "+avx512f" in FEATURES:
        without = FEATURES.replace("+avx512", "-avx512").replace("+evex512", "-evex512")
        yield "With AVX2 only", "\n" + again("paper", NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=without)


if __name__ == "__main__":
    if sys.argv[1:] == ["memory"]:
        cell("learner=skipper_doubling", "delays=pareto", "arms=100", "horizon=1e7")()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{peak / 1e9:.2f} GB")
    elif sys.argv[1:] == ["worlds"]:
        for label, value in compare(ten := table(10), worlds(10, len(ten))):
            print(f"{label:<44}{value}", flush=True)
    else:
        short = sys.argv[1:] == ["paper"]
        for label, value in (
            compare(ten := table(10), {n: simulation(n, ten) for n in PAPER}) if short else measure()
        ):
            print(f"{label:<44}{value}", flush=True)
