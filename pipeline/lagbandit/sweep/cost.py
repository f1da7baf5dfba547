"""What some seeds of a cell will cost in time and memory, without playing them."""

from functools import lru_cache
from math import log
from typing import NamedTuple, cast

import numpy as np

from lagbandit.cell import Cell, Part, Problem, WorkerPayload, facts_of
from lagbandit.engine.compatibility import feedback_of
from lagbandit.engine.contract import Learner
from lagbandit.engine.feedback import CHANNELS
from lagbandit.engine.simulation import SEEDS_PER_PASS
from lagbandit.jit.lanes import WIDTH
from lagbandit.plugins import source
from lagbandit.worlds.draw import generate, gives_laws, plays_one_seed, setting_of, sketch
from lagbandit.worlds.environment import KEPT_ENTRIES
from lagbandit.worlds.laws import ArmLaws
from lagbandit.worlds.python_world import PythonWorld
from lagbandit.worlds.world import World

MODEL_WIDTH = 32  # the seeds in a vector, on the machine that budgets are counted for
SAMPLE = 1 << 13  # the random or recorded delays looked at to estimate memory
PATTERN = 1 << 16  # the same for a generator with no randomness, whose delays may follow the horizon
CHECKPOINT_SECONDS, ROW_SECONDS = 5e-6, 6e-7  # to record a round once, and to store and report a seed's row


class Cost(NamedTuple):
    seconds: float
    bytes: int  # at the peak, beyond the interpreter
    step: int  # seeds are best split at multiples of this
    pending_bytes: int  # the share of `bytes` that feedback in flight takes


def modelled_seconds(cell: Cell, seeds: int, assets: WorkerPayload) -> float:
    """The processor time of these seeds, by a rule that is the same on every machine."""
    return _seconds(cell, seeds, _width(cell, assets, MODEL_WIDTH), assets)


def seed_seconds(cell: Cell, assets: WorkerPayload) -> float:
    """The same for one more seed among many."""
    few, many = (modelled_seconds(cell, seeds, assets) for seeds in (MODEL_WIDTH, 2 * MODEL_WIDTH))
    return (many - few) / MODEL_WIDTH


def _width(cell: Cell, assets: WorkerPayload, widest: int) -> int:
    return 1 if runs_one_seed(cell, assets) else widest


def runs_one_seed(cell: Cell, assets: WorkerPayload) -> bool:
    """Whether the world, the feedback or the learner keeps the seeds from sharing a vector."""
    source.install(assets)
    cls = cell.learner.load()
    alone = plays_one_seed(cell.problem, assets.arrays) or CHANNELS[feedback_of(cls)].one_seed
    return alone or getattr(cls, "one_seed", False)


def _seconds(cell: Cell, seeds: int, width: int, assets: WorkerPayload) -> float:
    cls, problem = cell.learner.load(), cell.problem
    arms, horizon, lanes = problem.arms, problem.horizon, -(-seeds // width) * width
    if issubclass(cls, Learner):
        nanoseconds = lanes * cls.cost * (1 + 2 * cell.audit) * (4 + 0.8 * arms) * 16 / max(width, 2)
    else:
        nanoseconds = seeds * (8000 + 200 * arms)
    nanoseconds += seeds * advice_nanoseconds(cell, assets)
    if width == 1:  # each seed may have its own world and delays, and then its own bounds
        is_file = problem.losses.content in assets.arrays
        nanoseconds += seeds * (100 + (0 if is_file else _world_nanoseconds(problem.losses, arms, horizon)))
    seconds = 7e-4 + lanes * (1e-3 if width == 1 else 3e-5) + horizon * (nanoseconds + 40 + 4 * arms) * 1e-9
    return seconds + cell.recorded * (CHECKPOINT_SECONDS + seeds * ROW_SECONDS)


def advice_nanoseconds(cell: Cell, assets: WorkerPayload) -> float:
    """For a round of a learner that takes advice, which has a number for each policy and arm."""
    if feedback_of(cell.learner.load()) != "advice":
        return 0.0
    return 2.0 * sketch(cell.problem, assets.arrays).policy_count * cell.problem.arms


@lru_cache(1024)
def _world_nanoseconds(losses: Part, arms: int, horizon: int) -> float:
    """For a round of a world that is written in Python. It depends on how many rounds a call returns."""
    if not (isinstance(world := losses.load(), type) and issubclass(world, World)):
        return 0.0
    setting = cast(PythonWorld, setting_of(Problem(losses, losses, arms, horizon), {}))
    return 30 * arms + 60_000 / setting.first_stretch


def estimate(cell: Cell, seeds: int, assets: WorkerPayload) -> Cost:
    """Good to a factor of two or so on current processors."""
    width = _width(cell, assets, WIDTH)
    cls, arms, horizon = cell.learner.load(), cell.problem.arms, cell.problem.horizon
    lanes, seconds = -(-seeds // width) * width, _seconds(cell, seeds, width, assets)
    live = min(lanes, SEEDS_PER_PASS * width // WIDTH)
    outstanding, arriving = _in_flight(cell.problem, assets)
    numbers = arriving * (arms / width if feedback_of(cls) == "full" else 3)
    numbers += outstanding * arms * (cell.audit + getattr(cls, "tables_per_outstanding", 0))
    pending = int(8 * live * numbers)
    table = 8 * min(arms * horizon, KEPT_ENTRIES)
    traces = 200 * seeds * cell.recorded
    memory = 48 * horizon + 48 * arms * live + table + traces + 2 * pending
    return Cost(
        seconds, memory, SEEDS_PER_PASS // 2 if issubclass(cls, Learner) and width > 1 else 1, pending
    )


def _in_flight(problem: Problem, assets: WorkerPayload) -> tuple[float, float]:
    """At their peak, the rounds outstanding and those of them that will arrive before the end."""
    part, horizon = problem.delays, problem.horizon
    plays = assets.arrays.get(problem.losses.content)
    if plays is not None and "delay" in (plays.dtype.names or ()):
        return _peaks(plays["delay"][:: 1 + len(plays) // SAMPLE], horizon)
    if part.content in assets.arrays:
        return _recorded_peaks(assets.arrays[part.content][:horizon], horizon)
    return _generated_peaks(part, problem.arms, horizon) if part.built_in else (min(horizon, SAMPLE) / 2,) * 2


def _recorded_peaks(delays: np.ndarray, horizon: int) -> tuple[float, float]:
    """A file's long delays may come together, as in an outage, so their mean is not enough."""
    stride = 1 + len(delays) // SAMPLE
    waits = np.minimum(delays[::stride], horizon)
    waits = waits.reshape(len(waits), -1).max(axis=1)
    rounds = stride * np.arange(len(waits))

    def peak(counted: np.ndarray) -> float:
        begun, due = rounds[counted], np.sort((rounds + waits)[counted])
        return float(stride * (np.arange(len(begun)) - np.searchsorted(due, begun)).max(initial=0))

    outstanding, arriving = _peaks(waits, horizon)
    late, in_time = waits > 0, rounds + waits < horizon - 1
    return max(outstanding, peak(late)), max(arriving, peak(late & in_time))


@lru_cache(1024)
def _generated_peaks(part: Part, arms: int, horizon: int) -> tuple[float, float]:
    """Random delays have one law at any horizon. Others are taken to go on growing as they began."""

    def sampled(rounds: int) -> tuple[float, float]:
        rng = np.random.default_rng(0)
        made = generate(part, Problem(part, part, arms, rounds), rng)
        return _peaks(made.longest_of(rng, rounds) if isinstance(made, ArmLaws) else made, horizon)

    if "rng" in facts_of(part.load()) or gives_laws(part):
        return sampled(min(horizon, SAMPLE))
    outstanding, arriving = sampled(min(horizon, PATTERN))
    if horizon > PATTERN and (shorter := sampled(PATTERN // 4)[0]):
        outstanding *= (outstanding / shorter) ** log(horizon / PATTERN, 4)
    return min(outstanding, horizon), arriving


def _peaks(delays: np.ndarray, horizon: int) -> tuple[float, float]:
    waits = np.minimum(delays, horizon)
    return float(waits.mean()), float(np.minimum(waits, horizon - waits).mean())
