"""What some seeds of a cell will cost in time and memory, without playing them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lagbandit import limits, plugins
from lagbandit.cell import Assets, Cell, Part, Problem
from lagbandit.engine.lanes import WIDTH
from lagbandit.engine.learner import Learner
from lagbandit.engine.match import SEEDS_PER_PASS, feedback_of
from lagbandit.problems.draw import generate
from lagbandit.problems.game import KEPT_ENTRIES

SAMPLE = 1 << 13  # the delays looked at to estimate memory


class Cost(NamedTuple):
    seconds: float
    bytes: int  # at the peak, beyond the interpreter
    step: int  # seeds are best split at multiples of this
    pending_bytes: int  # the share of `bytes` that feedback in flight takes


def estimate(cell: Cell, seeds: int, assets: Assets) -> Cost:
    """Good to a factor of two or so on current processors."""
    plugins.install(assets)
    cls, arms, horizon = cell.learner.load(), cell.problem.arms, cell.problem.horizon
    lanes = -(-seeds // WIDTH) * WIDTH
    if compiled := issubclass(cls, Learner):
        nanoseconds = lanes * cls.cost * (1 + 2 * cell.audit) * (4 + 0.8 * arms) * 16 / WIDTH
    else:
        nanoseconds = seeds * (8000 + 200 * arms)
    seconds = 1e-3 + lanes * 1e-5 + horizon * (nanoseconds + 40 + 4 * arms) * 1e-9

    live = min(lanes, SEEDS_PER_PASS)
    outstanding, arriving = _in_flight(cell.problem, assets)
    numbers = arriving * (arms / WIDTH if feedback_of(cls) == "full" else 3)
    numbers += outstanding * arms * (cell.audit + getattr(cls, "tables_per_outstanding", 0))
    pending = int(8 * live * numbers)
    table = 8 * min(arms * horizon, KEPT_ENTRIES)
    traces = 200 * seeds * min(cell.checkpoints, horizon)
    memory = 48 * horizon + 48 * arms * live + table + traces + 2 * pending
    return Cost(seconds, memory, SEEDS_PER_PASS // 2 if compiled else 1, pending)


def check_pending(cell: Cell, seeds: int, assets: Assets) -> None:
    arms, horizon = cell.problem.arms, cell.problem.horizon
    if 8 * SEEDS_PER_PASS * (3 + 2 * arms) * horizon > limits.PENDING_BYTES:  # else no delays could reach it
        what = f"The memory for pending feedback, in bytes, of {cell.learner.name} at T = {horizon:,}"
        limits.refuse_above(limits.PENDING_BYTES, estimate(cell, seeds, assets).pending_bytes, what)


def _in_flight(problem: Problem, assets: Assets) -> tuple[float, float]:
    """At their peak, the rounds outstanding and those of them that will arrive before the end."""
    part, horizon = problem.delays, problem.horizon
    if part.content in assets.arrays:
        recorded = assets.arrays[part.content][:horizon]
        return _peaks(recorded[:: 1 + len(recorded) // SAMPLE], horizon)
    return _generated_peaks(part, problem.arms, horizon) if part.built_in else (min(horizon, SAMPLE) / 2,) * 2


@lru_cache(1024)
def _generated_peaks(part: Part, arms: int, horizon: int) -> tuple[float, float]:
    sample = generate(part, Problem(part, part, arms, min(horizon, SAMPLE)), np.random.default_rng(0))
    return _peaks(sample, horizon)


def _peaks(delays: np.ndarray, horizon: int) -> tuple[float, float]:
    waits = np.minimum(delays, horizon)
    return float(waits.mean()), float(np.minimum(waits, horizon - waits).mean())
