"""Reads `patience`, `skipped` and `restarts` from a plain learner, as the loop does from a compiled one."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np


class Counts(NamedTuple):
    patience: float = np.inf
    skipped: float = 0
    restarts: float = 0


def counts_of(player: Any, holders: tuple[int, ...] = ()) -> Counts:
    """Returns the learner's counts, combined with those of the learners that it holds."""
    own = Counts(*(_number(player, name, default) for name, default in Counts._field_defaults.items()))
    held = [counts_of(each, (*holders, id(player))) for each in _held(player, holders)]
    if not held:
        return own
    most = Counts(*map(max, zip(*held, strict=True)))
    return Counts(min(own.patience, most.patience), *map(max, own[1:], most[1:]))


def has_counts(player: Any) -> bool:
    """Returns whether the learner itself has any of the three attributes now."""
    return hasattr(player, "patience") or hasattr(player, "skipped") or hasattr(player, "restarts")


def may_count(player: Any, holders: tuple[int, ...] = ()) -> bool:
    """Returns whether the learner, or one that it holds, has such an attribute or a method that names one."""
    methods = (each for cls in type(player).__mro__[:-1] for each in vars(cls).values())
    names = {name for each in methods if hasattr(each, "__code__") for name in each.__code__.co_names}
    if has_counts(player) or names.intersection(Counts._fields):
        return True
    return any(may_count(each, (*holders, id(player))) for each in _held(player, holders))


def _held(player: Any, holders: tuple[int, ...]) -> list[Any]:
    """Returns the learners among its attributes, other than the `holders` by which it was reached."""
    return [
        each
        for each in getattr(player, "__dict__", {}).values()
        if hasattr(type(each), "act") and hasattr(type(each), "learn") and id(each) not in holders
    ]


def _number(player: Any, name: str, default: float) -> float:
    """An attribute that is no number, such as a set of skipped rounds, is the learner's own affair."""
    value = getattr(player, name, default)
    return float(value) if isinstance(value, int | float | Real) else default
