"""Estimates the time and memory of some seeds of a cell, without playing them."""

from typing import NamedTuple

from lagbandit.cell import Cell, WorkerPayload
from lagbandit.engine.contract import Contract, Learner
from lagbandit.engine.feedback_models import model_of
from lagbandit.engine.grouping import MOST_HELD, Grouping
from lagbandit.engine.simulation import SEEDS_PER_PASS
from lagbandit.jit.widths import WIDTH
from lagbandit.sweep.grouping_forecast import grouping_of
from lagbandit.worlds.draw import in_flight_of, kind_of
from lagbandit.worlds.environment import KEPT_ENTRIES

MODEL_WIDTH = 32  # the seeds in a vector, on the machine that budgets are counted for
CHECKPOINT_SECONDS, ROW_SECONDS = 5e-6, 6e-7  # to record a round once, and to store and report a seed's row


class Cost(NamedTuple):
    """The processor time and the memory that some seeds of a cell need."""

    seconds: float
    bytes: int  # at the peak, beyond the interpreter
    step: int  # seeds are best split at multiples of this
    pending_bytes: int  # the share of `bytes` that feedback in flight takes


def modelled_seconds(cell: Cell, seeds: int, payload: WorkerPayload, horizon: int | None = None) -> float:
    """Returns the processor time of these seeds, by a rule that is the same on every machine.

    `horizon` replaces the cell's own, for a search that plays the same kind of game at several lengths.
    """
    grouping = grouping_of(cell, payload, seeds, MODEL_WIDTH)
    return _seconds(cell, seeds, horizon or cell.problem.horizon, grouping, payload)


def seed_seconds(cell: Cell, payload: WorkerPayload) -> float:
    """Returns the modelled time of one more seed, in a cell that has many."""
    grouping, horizon = grouping_of(cell, payload, MODEL_WIDTH, MODEL_WIDTH), cell.problem.horizon
    few, many = (
        _seconds(cell, seeds, horizon, grouping, payload) for seeds in (MODEL_WIDTH, 2 * MODEL_WIDTH)
    )
    return (many - few) / MODEL_WIDTH


def seeds_in_a_loop(cell: Cell, payload: WorkerPayload) -> int:
    """Returns how many seeds share a loop, in a cell that has many. A plain learner's count as one each."""
    return grouping_of(cell, payload, WIDTH).width if issubclass(cell.learner.load(), Learner) else 1


def _seconds(cell: Cell, seeds: int, horizon: int, grouping: Grouping, payload: WorkerPayload) -> float:
    cls, problem, width = cell.learner.load(), cell.problem, grouping.width
    arms, lanes = problem.arms, -(-seeds // width) * width
    if issubclass(cls, Learner):
        nanoseconds = lanes * cls.cost * (1 + 2 * cell.audit) * (4 + 0.8 * arms) * 16 / max(width, 2)
    else:
        nanoseconds = seeds * (8000 + 200 * arms)
    nanoseconds += seeds * _advice_nanoseconds(cell, payload)
    seconds = 7e-4 + lanes * (1e-3 if width == 1 else 3e-5)
    if width == 1:  # each seed may have its own world and delays, and then its own bounds
        nanoseconds += seeds * (40 + kind_of(problem, payload.files).round_nanoseconds)
    elif grouping.learns_apart:
        nanoseconds, seconds = nanoseconds + lanes * 30, seconds + seeds * 3e-4
    seconds += horizon * (nanoseconds + 40 + (4 + min(problem.switches, horizon)) * arms) * 1e-9
    return seconds + cell.recorded * (CHECKPOINT_SECONDS + seeds * ROW_SECONDS)


def _advice_nanoseconds(cell: Cell, payload: WorkerPayload) -> float:
    """Returns the cost of a round's advice, which has a number for each policy and arm."""
    if model_of(cell.learner.load()).act_argument != "advice":
        return 0.0
    return 2.0 * kind_of(cell.problem, payload.files).policy_count * cell.problem.arms


def estimate(cell: Cell, seeds: int, payload: WorkerPayload) -> Cost:
    """Returns the cost on this machine. It is good to a factor of about two on current processors."""
    grouping = grouping_of(cell, payload, seeds)
    cls, arms, horizon, width = cell.learner.load(), cell.problem.arms, cell.problem.horizon, grouping.width
    lanes, seconds = -(-seeds // width) * width, _seconds(cell, seeds, horizon, grouping, payload)
    live_seeds = min(lanes, SEEDS_PER_PASS * width // WIDTH)
    outstanding, arriving = in_flight_of(cell.problem, payload.files)
    numbers = arriving * (arms / width if model_of(cls).shows_every_loss else 3 + 2 * grouping.learns_apart)
    numbers += outstanding * arms * (cell.audit + Contract(cls).tables_per_outstanding)
    pending = int(8 * live_seeds * numbers)
    table = 8 * min(arms * horizon, KEPT_ENTRIES)
    traces = 200 * seeds * cell.recorded
    own_delays = 16 * min(width * horizon, MOST_HELD) * grouping.learns_apart
    memory = 48 * horizon + 48 * arms * live_seeds + table + own_delays + traces + 2 * pending
    memory += 8 * arms * min(cell.problem.switches, horizon)
    return Cost(
        seconds, memory, SEEDS_PER_PASS // 2 if issubclass(cls, Learner) and width > 1 else 1, pending
    )
