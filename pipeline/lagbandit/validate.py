"""Checks on the values that users give. Each returns the value in the type that the code expects."""

from collections.abc import Collection
from dataclasses import fields
from functools import cache
from math import inf, isfinite
from numbers import Real
from typing import Any, TypeVar, cast

from lagbandit.errors import InputError, unknown

Record = TypeVar("Record")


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


def record(name: str, mapping: Any, cls: type[Record]) -> Record:
    """Returns a dataclass from a mapping that a user wrote. Pydantic checks it against the fields' types."""
    from pydantic import ValidationError  # most commands have no record to check, and it is slow to import

    if not isinstance(mapping, dict):
        raise InputError(f"{name} must be lines of `key: value`, not {mapping!r:.80}.")
    known = [field.name for field in fields(cast(Any, cls))]
    for key in mapping:
        if key not in known:
            raise InputError(f"In {name}: {unknown('key', key, known)}")
    try:
        return _validator(cast(Any, cls)).validate_python(mapping)
    except ValidationError as error:
        first = error.errors()[0]
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):  # from `__post_init__`
            raise cause from None
        if first["type"] == "missing":
            raise InputError(f"{name} has no `{first['loc'][0]}`.") from None
        raise InputError(
            f"`{first['loc'][0]}` of {name} is {first['input']!r:.80}. {first['msg']}."
        ) from None


@cache
def _validator(cls: Any) -> Any:
    """YAML reads `100` as a number, so a number is accepted where text is wanted."""
    from pydantic import TypeAdapter, with_config

    return TypeAdapter(with_config({"coerce_numbers_to_str": True})(cls))
