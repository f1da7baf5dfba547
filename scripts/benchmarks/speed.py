"""The speed of one core beside a textbook compiled loop, and the memory of a long game.

Each time is the least CPU time of several interleaved runs, with 64 seeds where they run in lanes.
A learner's is that of `simulate`, its checks and statistics included. Its "play" leaves those out.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from math import e, log, sqrt
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from textbook import river, textbook

import lagbandit
from lagbandit.compiled import ExponentialWeights, Learner, Play, Stamped, Table, add_at
from lagbandit.config.request import Arguments, read_request
from lagbandit.config.sources import Sources
from lagbandit.engine.contract import Contract
from lagbandit.engine.simulation import Simulation
from lagbandit.jit.disk_cache import FEATURES
from lagbandit.planning.cells import plan
from lagbandit.running.in_memory import class_of
from lagbandit.sweep.cell_player import CellPlayer
from lagbandit.worlds.game import Game

ROOT = Path(__file__).parents[2]
SEEDS, DELAY, REPEATS = 64, 50, 7
PAPER = ["delayed_exp3", "skipper", "skipper_doubling"]
Runs = dict[str, tuple[Callable[[], object], int]]  # each with its seed-rounds

ARM_DELAYS = [10 * (arm + 1) for arm in range(10)]
DELAYS = {
    "a fixed delay": f"delays.d={DELAY}",
    "each seed's own delays": f"delays=geometric delays.d={DELAY}",
    "a delay for each arm": f"delays=by_arm delays.laws=[{','.join(map(str, ARM_DELAYS))}]",
    "a law for each arm": f"delays=by_arm delays.laws=[{','.join(f'geometric:{d}' for d in ARM_DELAYS)}]",
    "delays by loss": "delays=by_loss delays.low=[geometric:100] delays.high=[geometric:25]",
}
IID = "losses=iid losses.means=[0.4" + ",0.5" * 9 + "]"  # the means of `table`

# Another commit's lagbandit: for each cell that it is sent, it answers with the time of one run.
TIMER = """
import functools, sys, speed
cell = functools.lru_cache(1)(lambda line: speed.cell(*line.split(), draws=False))
for line in sys.stdin:
    print(speed.seconds(cell(line)), flush=True)
"""


def show(label: str, value: str) -> None:
    print(f"{label:<60}{value}", flush=True)


def table(arms: int) -> np.ndarray:
    """Bernoulli losses, with one arm better by 0.1."""
    means = np.where(np.arange(arms) == 0, 0.4, 0.5)
    return (np.random.default_rng(0).random((min(200_000, 5_000_000 // arms), arms)) < means).astype(float)


def rate(losses: np.ndarray) -> float:
    horizon, arms = losses.shape
    return sqrt(log(arms) / (horizon * (e * arms / 2 + DELAY)))


def simulation(
    learner: str | type, losses: np.ndarray, delays: np.ndarray | None = None, seeds: int = SEEDS
) -> tuple:
    delays = np.full(len(losses), DELAY) if delays is None else delays
    return partial(lagbandit.simulate, learner, losses, delays, seeds=seeds), seeds * len(losses)


def prepared(learner: str, losses: np.ndarray) -> Simulation:
    horizon, arms = losses.shape
    return Simulation(
        learner, class_of(learner), Game(arms, horizon, lambda _: losses, np.full(horizon, DELAY))
    )


def play(learner: str, losses: np.ndarray) -> tuple:
    return partial(prepared(learner, losses).play, range(SEEDS)), SEEDS * len(losses)


def cell(*overrides: str, draws: bool = True) -> Callable[[], object]:
    """All that a worker does for a cell: drawing the problem, its bounds and its traces."""
    request = read_request("run", Arguments(overrides))
    (planned,) = plan(request)

    kept = CellPlayer()

    def run() -> None:
        player = CellPlayer() if draws else kept
        player.play(planned.cell, range(planned.seeds), request.payload)

    return run


def repeat(times: int, function: Callable[..., object], *arguments: object) -> None:
    for _ in range(times):
        function(*arguments)


def seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def compare(losses: np.ndarray, runs: Runs, repeats: int = REPEATS) -> dict[str, float]:
    """Show and return the nanoseconds for each seed and round."""
    horizon, arms = losses.shape
    runs = {"textbook loop": (partial(textbook, losses, DELAY, rate(losses)), horizon), **runs}
    best = dict.fromkeys(runs, np.inf)
    for _ in range(repeats):
        for name, (run, seed_rounds) in runs.items():
            best[name] = min(best[name], 1e9 * seconds(run) / seed_rounds)
    for name, nanoseconds in best.items():
        show(f"K = {arms}, {name}", f"{nanoseconds:9,.2f} ns  {best['textbook loop'] / nanoseconds:6.3g} x")
    return best


def kernel(spike: Path | None) -> None:
    for arms in (2, 10, 100):
        losses = table(arms)
        runs = {name: simulation(name, losses) for name in PAPER}
        runs |= {f"{name}, play": play(name, losses) for name in PAPER}
        if spike:
            sys.path.append(str(spike.parent))
            module = import_module(spike.stem)
            groups = partial(repeat, SEEDS // module.WIDTH, module.player_losses, losses, rate(losses))
            runs["spike"] = groups, SEEDS * len(losses)
        best = compare(losses, runs, REPEATS if arms == 100 else 3 * REPEATS)
        for name in PAPER if spike else ():
            alone, whole = best[f"{name}, play"] / best["spike"], best[name] / best["spike"]
            show(f"K = {arms}, {name} over the spike", f"{alone:9.2f} for its play, {whole:.2f} in all")


def few_seeds() -> None:
    for arms in (2, 10):
        shared = "learner=skipper", "losses=bernoulli", f"arms={arms}", "horizon=2e5", f"delays.d={DELAY}"
        ratios = []
        for draws in (True, False):
            cells = [cell(*shared, f"seeds={seeds}", draws=draws) for seeds in (8, 32)]
            few, many = np.min([[seconds(each) for each in cells] for _ in range(3 * REPEATS)], axis=0)
            ratios.append(few / many)
        label = f"K = {arms}, a cell of 8 seeds over one of 32"
        show(label, f"{ratios[0]:9.2f}, or {ratios[1]:.2f} once the game is drawn")


def worlds() -> None:
    """Whole cells in which every seed draws its own losses."""
    losses, own = table(10), "each seed's own delays"
    pairs = [*product(["exp3", "delayed_ucb", "thompson"], DELAYS)]
    pairs += product(["dada_exp3", "zimmert_seldin", "delayed_exp3", "skipper"], [own])
    lines = {f"{name}, {delays}": f"learner={name} {IID} {DELAYS[delays]}" for name, delays in pairs}
    for delays, window in product(["geometric", "pareto"], [1000, 10_000, len(losses)]):
        lines[f"conversion_klucb, {delays}, window {window:,}"] = (
            f"learner=conversion_klucb losses=conversions losses.window={window} delays={delays} delays.d=500"
        )
    size = f"horizon={len(losses)}", f"seeds={SEEDS}"
    runs = {name: (cell(*line.split(), *size), SEEDS * len(losses)) for name, line in lines.items()}
    compare(losses, runs, 3)


def learners() -> None:
    sys.path.append(str(ROOT / "docs/examples/tutorial"))
    from fast import Fast
    from plain import Plain

    losses = table(10)
    horizon, arms = losses.shape
    heavy = np.floor(DELAY / (2 ** (1 / 1.2) - 1) * np.random.default_rng(0).pareto(1.2, horizon))
    runs, short = {}, losses[:20_000]
    for name in Sources().names("learner"):
        one_at_a_time = prepared(name, short).grouping(SEEDS).width == 1
        runs[name] = simulation(name, short, seeds=2) if one_at_a_time else simulation(name, losses)
    runs |= {f"{name}, Pareto delays": simulation(name, losses, heavy) for name in PAPER}
    whole = "learner=skipper", "losses=bernoulli", f"arms={arms}", f"horizon={horizon}", f"delays.d={DELAY}"
    runs["skipper, a whole cell"] = cell(*whole), SEEDS * horizon
    runs["tutorial, compiled"] = simulation(Fast, losses)
    runs["tutorial, plain"] = simulation(Plain, losses[:300])
    if find_spec("river"):
        runs["river's Exp3, no delay"] = partial(river, losses[:10_000]), 10_000
    compare(losses, runs)


class Counting(Learner):
    """Exp3 that also counts the pulls of each arm."""

    def __init__(self, arms: int, horizon: int) -> None:
        self.eta = sqrt(2 * log(arms) / (arms * horizon))
        self.weights, self.pulls = ExponentialWeights(arms, self.eta), Table(arms)

    def act(self, t: int) -> Play:
        return self.weights.play()

    def learn(self, t: int, feedback: Stamped) -> None:
        add_at(self.pulls, feedback.arm, 1)
        self.weights.charge(feedback.arm, feedback.loss / feedback.probability)


class Recording(Counting):
    def record(self) -> dict[str, float]:
        return {"eta": self.eta, "pulls": self.pulls[0], "estimate": self.weights.summed[0]}


def records() -> None:
    """The cost of recording three numbers at 32 checkpoints."""
    for horizon in (1000, 10_000, 100_000):
        losses = table(10)[:horizon]
        runs = [partial(lagbandit.simulate, cls, losses, DELAY, curves=32) for cls in (Counting, Recording)]
        without, with_record = np.min([[seconds(run) for run in runs] for _ in range(10 * REPEATS)], axis=0)
        show(f"K = 10, T = {horizon:,}: with record() over without", f"{with_record / without:9.3f}")


def cells_to_compare(names: list[str]) -> Iterator[tuple[str, str]]:
    """Yields a label and overrides for each learner in two worlds, and for a few other worlds."""
    own = DELAYS["each seed's own delays"]
    for name in names:
        size = "horizon=1e4" if Contract(class_of(name)).cost > 2.5 else "horizon=3e4"
        yield f"{name}, a table", f"learner={name} losses=bernoulli delays.d={DELAY} {size} seeds={SEEDS}"
        yield f"{name}, own delays", f"learner={name} {IID} {own} {size} seeds=32"
    others = {
        "2 seeds with own delays": f"learner=exp3 {IID} {own} seeds=2",
        "4 seeds with own delays": f"learner=exp3 {IID} {own} seeds=4",
        "2 seeds with a law for each arm": f"learner=exp3 {IID} {DELAYS['a law for each arm']} seeds=2",
        "2 seeds of thompson": f"learner=thompson {IID} {own} seeds=2",
        "2 seeds of conversion_ucb": "learner=conversion_ucb losses=conversions delays=uniform seeds=2",
        "a reactive adversary": "learner=exp3 losses=reactive seeds=2",
        "an audit": "learner=exp3 losses=bernoulli audit=true seeds=32",
        "Pareto delays on a table": f"learner=skipper losses=bernoulli delays=pareto seeds={SEEDS}",
    }
    yield from ((label, f"{line} horizon=1e5") for label, line in others.items())


def speed_ups(commit: str) -> Iterator[tuple[str, float]]:
    """Of whole cells whose game is already drawn, for each learner that the commit has."""
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        names = sorted(file.stem for file in Path(folder, "conf/learner").glob("*.yaml"))
        environment = os.environ | {"PYTHONPATH": f"{folder}/pipeline{os.pathsep}{folder}/scripts/benchmarks"}
        command, pipe = [sys.executable, "-P", "-c", TIMER], subprocess.PIPE
        with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as timer:
            for label, line in cells_to_compare(names):
                run, now, then = cell(*line.split(), draws=False), [], []
                for _ in range(5):
                    print(line, file=timer.stdin, flush=True)
                    then.append(float(timer.stdout.readline()))
                    now.append(seconds(run))
                yield label, min(then) / min(now)


def again(*arguments: str, **environment: str) -> str:
    command = [sys.executable, __file__, *arguments]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


def memory() -> None:
    longest = "learner=skipper_doubling", "delays=pareto", "arms=100", "horizon=1e7"
    show("T = 1e7, K = 100: peak memory", again("--peak", *longest))
    for name in ("a fixed delay", "each seed's own delays", "a law for each arm"):
        line = f"learner=exp3 {IID} {DELAYS[name]} seeds=32"
        peaks = [again("--peak", *line.split(), f"horizon={horizon}") for horizon in (10**5, 10**7)]
        show(f"32 seeds, {name}: peak memory", f"{peaks[0]} at T = 1e5, {peaks[1]} at T = 1e7")


def peak(overrides: list[str]) -> str:
    cell(*overrides)()
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.2f} GB"


def avx2(spike: Path | None) -> None:
    if "+avx512f" in FEATURES:
        without = FEATURES.replace("+avx512", "-avx512").replace("+evex512", "-evex512")
        arguments = ["kernel", "worlds", *(["--spike", str(spike)] if spike else [])]
        print(again(*arguments, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=without))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="only these: memory kernel seeds worlds learners records avx2"
    )
    parser.add_argument("--spike", type=Path, help="a bare kernel with WIDTH and player_losses(losses, eta)")
    parser.add_argument("--against", metavar="COMMIT", help="give the speed-up over this commit")
    parser.add_argument("--peak", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.peak:
        print(peak(given.peak))
        return
    parts = {
        "memory": memory,  # first, since on Linux a child's peak starts from its parent's
        "kernel": partial(kernel, given.spike),
        "seeds": few_seeds,
        "worlds": worlds,
        "learners": learners,
        "records": records,
        "avx2": partial(avx2, given.spike),
    }
    if strays := set(given.parts) - set(parts):
        parser.error(f"there is no part '{min(strays)}'")
    show("Vectors", "AVX-512" if "+avx512f" in FEATURES else "AVX2" if "+avx2" in FEATURES else "neither")
    for name, part in parts.items():
        if name in given.parts or not (given.parts or given.against):
            part()
    for name, speed_up in speed_ups(given.against) if given.against else ():
        show(f"K = 10, {name} against {given.against}", f"{speed_up:9.2f} x")


if __name__ == "__main__":
    main()
