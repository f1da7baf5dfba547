"""Reads the values that a learner has for its parameters at the end of a game."""

from typing import Any

from lagbandit.engine.loop import Loop
from lagbandit.engine.merging import copy_back
from lagbandit.engine.python_learner import PythonAdapter
from lagbandit.jit.lane_tables import Lanes
from lagbandit.jit.object_pool import objects_in


def final_tuning(loop: Loop, lane: int) -> dict[str, float]:
    """Returns what `tuning` returns for one seed of a finished loop."""
    learner: Any = loop.learner
    if loop.instances:
        copy_back(learner, lane, loop.instances[lane])
        learner, lane = loop.instances[lane], 0
    for each in objects_in(learner):
        if isinstance(each, PythonAdapter):
            each.current_lane[0] = lane
    return as_numbers(learner.tuning(), lane)


def as_numbers(tuning: dict[str, Any], lane: int = 0) -> dict[str, float]:
    """Returns one seed's values, where some may be `Lanes`."""
    return {
        name: float(value.values[0, lane] if isinstance(value, Lanes) else value)
        for name, value in tuning.items()
    }
