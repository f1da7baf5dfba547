"""Checks on the values that users give. Each returns the value in the type that the code expects."""

from collections.abc import Collection
from math import inf, isfinite
from numbers import Real
from typing import Any

from lagbandit.errors import InputError, unknown


def number(name: str, value: Any, low: float = 0, high: float = inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
        hint = (
            " Write a decimal like 0.5 and a list like [1, 2]."
            if isinstance(value, str) and "," in value
            else ""
        )
        raise InputError(f"{name} must be a number, not {value!r}.{hint}")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == inf else f"between {low:g} and {high:g}"
        raise InputError(f"{name} must be {allowed}, not {value}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value, -inf) <= 0:
        raise InputError(f"{name} must be above 0, not {value}.")
    return float(value)


def count(name: str, value: Any, low: int = 0, limit: float = inf) -> int:
    """A whole number, which may be written like 1e6."""
    if not number(name, value, low).is_integer():
        raise InputError(f"{name} must be a whole number, not {value}.")
    if value > limit:
        raise InputError(f"{name} is {int(value):,}, above the limit of {limit:,}.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return value


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    if value not in list(choices):
        raise unknown(name, value, choices)
    return value
