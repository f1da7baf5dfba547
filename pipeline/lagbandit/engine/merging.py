"""Merges the instances of a learner that were built for one seed each into one, with a lane for each seed.

A learner that is told D, where each seed draws its own delays, has another rate in every seed. In the merged
learner a float that differs becomes `Lanes`. Any other attribute that differs becomes None, so code that
reads it does not compile.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from lagbandit.jit.lane_tables import Lanes, Table
from lagbandit.jit.packing import Compiled
from lagbandit.jit.widths import width


class CannotMerge(Exception):
    """Two attributes are one object in some of the instances, and different objects in others."""


def merge(instances: Sequence[Compiled], examples: Sequence[Compiled] = ()) -> Any:
    """Returns the merged instance, at the current width. Spare lanes repeat the last of the `instances`.

    The `examples` get no lane. They show what else can differ, so that all groups of seeds compile alike.
    """
    spare = [instances[-1]] * (width() - len(instances))
    return _merged([*instances, *spare, *examples], {})


def _merged(values: list[Any], done: dict[tuple[int, int], Any]) -> Any:
    """Merges the values that the instances have for one attribute.

    `done` has what each object has become, by its instance and its id, since two names may share one object.
    """
    first = values[0]
    if all(isinstance(each, float | np.floating) for each in values):
        return first if len(set(map(float.hex, map(float, values)))) == 1 else _lanes_of(values)
    if any(type(each) is not type(first) for each in values):
        return None
    if isinstance(first, int | np.integer):
        return first if len(set(values)) == 1 else None
    if not isinstance(first, np.ndarray | Table | Compiled):
        return first  # compiled code cannot read it
    keys = list(enumerate(map(id, values)))
    if any(key in done for key in keys):
        if any(key not in done or done[key] is not done[keys[0]] for key in keys):
            raise CannotMerge
        return done[keys[0]]
    if isinstance(first, np.ndarray):
        merged: Any = first if all(np.array_equal(first, each) for each in values) else None
    else:
        merged = _table_of(values) if isinstance(first, Table) else copy(first)
    done.update(dict.fromkeys(keys, merged))
    for name in vars(first) if isinstance(first, Compiled) else ():
        setattr(merged, name, _merged([getattr(each, name, None) for each in values], done))
    return merged


def _lanes_of(numbers: list[float]) -> Lanes:
    lanes = Lanes()
    lanes.values[0] = numbers[: width()]
    return lanes


def _table_of(tables: list[Table]) -> Table | None:
    if any(len(each) != len(tables[0]) for each in tables):
        return None
    table = Lanes() if isinstance(tables[0], Lanes) else Table(len(tables[0]))
    table.values[:] = np.hstack([each.values for each in tables[: width()]])
    return table


def copy_back(merged: Compiled, lane: int, instance: Any) -> None:
    """Gives an instance the state that its lane of the merged instance has now."""
    for name, value in vars(merged).items():
        own = getattr(instance, name, None)
        if isinstance(value, Compiled):
            copy_back(value, lane, own)
        elif isinstance(value, Table) and isinstance(own, Table):
            own.values[:, 0] = value.values[: len(own), lane]
        elif isinstance(value, np.ndarray) and isinstance(own, np.ndarray) and own.flags.writeable:
            own[:] = value[: len(own)]
        elif isinstance(value, Lanes | int | float):
            setattr(instance, name, float(value.values[0, lane]) if isinstance(value, Lanes) else value)
