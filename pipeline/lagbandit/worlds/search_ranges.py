"""Lets a generator of losses or delays declare the ranges in which `worst-case` searches its parameters."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

Generator = TypeVar("Generator", bound=Callable[..., object])


class SearchRange(NamedTuple):
    """The values to try for one parameter, if the user does not set it."""

    low: float | Callable[[int], float]  # a number, or a function of the horizon
    high: float | None  # None for a whole number of rounds, up to the horizon
    log: bool = False  # whether to search on a logarithmic scale
    per_arm: bool = False  # whether the parameter is a list with one such value for each arm
    unless_given: str | None = None  # another parameter that sets the same thing


ROUNDS = SearchRange(1, None, log=True)
GAP = SearchRange(lambda horizon: min(0.01, horizon**-0.5), 1.0, log=True)

_DECLARED: dict[object, dict[str, SearchRange]] = {}


def searched(**ranges: SearchRange) -> Callable[[Generator], Generator]:
    """Returns a decorator that declares these ranges for the parameters of a function or a class."""

    def declare(generator: Generator) -> Generator:
        _DECLARED[generator] = ranges
        return generator

    return declare


def search_ranges(generator: object) -> dict[str, SearchRange]:
    """Returns the ranges that a generator declares, by parameter. A subclass inherits none."""
    return _DECLARED.get(generator, {})
