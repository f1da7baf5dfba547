"""Merges the instances of a learner that were built for one seed each into one, with a lane for each seed.

A learner that is told D, where each seed draws its own delays, has another rate in every seed. In the merged
learner a float that differs becomes `Lanes`. Any other attribute that differs becomes None, so code that
reads it does not compile.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from lagbandit.jit.lane_tables import Lanes, Table
from lagbandit.jit.lanes import width
from lagbandit.jit.packing import Compiled


def merge(instances: Sequence[Compiled], examples: Sequence[Compiled] = ()) -> Any:
    """Returns the merged instance, at the current width. Spare lanes repeat the last of the `instances`.

    The `examples` get no lane. They show what else can differ, so that all groups of seeds compile alike.
    """
    spare = [instances[-1]] * (width() - len(instances))
    return _merged([*instances, *spare, *examples], {})


def _merged(values: list[Any], done: dict[int, Any]) -> Any:
    """`done` has the objects merged so far, by the id of the first, since two names may share one."""
    first = values[0]
    if all(isinstance(each, float | np.floating) for each in values):
        return first if len(set(map(float.hex, map(float, values)))) == 1 else _lanes_of(values)
    if any(type(each) is not type(first) for each in values):
        return None
    if isinstance(first, int | np.integer | np.ndarray):
        return first if all(np.array_equal(first, each) for each in values) else None
    if not isinstance(first, Table | Compiled):
        return first  # compiled code cannot read it
    if id(first) not in done:
        done[id(first)] = _table_of(values) if isinstance(first, Table) else copy(first)
        for name in vars(first) if isinstance(first, Compiled) else ():
            setattr(done[id(first)], name, _merged([getattr(each, name, None) for each in values], done))
    return done[id(first)]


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


def parts(owner: Compiled) -> Iterator[Compiled]:
    """Yields the object, and all the compiled objects that it holds."""
    yield owner
    for value in vars(owner).values():
        if isinstance(value, Compiled):
            yield from parts(value)


def copy_back(merged: Compiled, lane: int, instance: Compiled) -> None:
    """Gives an instance the state that its lane of the merged instance has now."""
    for name, value in vars(merged).items():
        own = getattr(instance, name, None)
        if isinstance(value, Compiled):
            copy_back(value, lane, own)  # type: ignore[arg-type]
        elif isinstance(value, Table) and isinstance(own, Table):
            own.values = value.values[:, lane : lane + 1]
        elif isinstance(value, Lanes):
            setattr(instance, name, float(value.values[0, lane]))
        elif isinstance(value, int | float | np.ndarray):
            setattr(instance, name, value)
