"""Reads the values that each key takes, from overrides in Hydra's grammar or from a study's YAML."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import lru_cache
from math import ceil, isfinite
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser, create_functions
from hydra.core.override_parser.types import ChoiceSweep, Glob, QuotedString, RangeSweep
from hydra.errors import HydraException

from lagbandit import limits
from lagbandit.config.sources import GROUPS, Sources
from lagbandit.errors import InputError

Axes = dict[str, list[Any]]
SWEEP = re.compile(r"\s*(range|choice|glob|sort|shuffle|interval|tag)\(")
NESTED = re.compile(r"\$\{[^{}]*\$\{[^{}]*\}[^{}]*\}")  # such as ${oc.decode:${oc.env:D}}
TEXT_KEY = re.compile(
    r"out|study|grids|settle|\w+\.(path|column|action|feedback|sheet|arm|outcome|round|value|time_format|recipe)"
)


class YamlList(list[Any]):
    """A list in a study: a sweep, unless the parameter's own default is a list."""


class Globbed(list[Any]):
    """The options that a pattern matched. Those that cannot be played are left out, and not refused."""


@contextmanager
def skipped_if_globbed(
    axes: Axes, groups: Sequence[str], refusal: tuple[type[InputError], ...] = (InputError,)
) -> Iterator[None]:
    """Turns a refusal into a warning, if any of these groups was given as a glob."""
    try:
        yield
    except refusal as reason:
        if not any(isinstance(axes.get(group), Globbed) for group in groups):
            raise
        _tell_once(id(axes), f"Left out of the glob: {reason}")


@lru_cache(1024)
def _tell_once(grid: int, message: str) -> None:
    logging.getLogger("lagbandit").warning(message)


def from_overrides(overrides: Sequence[str], sources: Sources) -> Axes:
    axes: Axes = {}
    for override in overrides:
        key, equals, text = override.partition("=")
        key = key.strip().lstrip("+")
        if not equals or key.startswith("~"):
            raise InputError(
                f"'{override}' is not an override. Write key=value, with no spaces around the =."
            )
        axes[key] = _parse(key, text, sources)
    return axes


def from_yaml(key: str, value: Any, sources: Sources) -> list[Any]:
    """Returns the values that a study, or a keyword in Python, gives a key."""
    if isinstance(value, str) and (key in GROUPS or SWEEP.match(value)):
        return _parse(key, value, sources)
    if value == []:
        raise InputError(f"{key} is an empty list, which leaves nothing to run.")
    if key == "checkpoints":  # a list is the rounds themselves
        return [value]
    return YamlList(value) if isinstance(value, list) else [value]


def _parse(key: str, text: str, sources: Sources) -> list[Any]:
    if "," in text and key.endswith((".path", "study")) and os.path.isfile(os.path.expanduser(text)):
        return [text]  # not a sweep
    try:
        value = _parser(key).parse_overrides([f"key={text.strip()}"])[0].value()
    except HydraException as error:
        # File and column names hold characters that the grammar reserves, and so does a nested interpolation.
        if TEXT_KEY.fullmatch(key) or NESTED.fullmatch(text):
            return [text]
        problem = str(error).splitlines()[0].replace(f"key={text}", text)
        raise InputError(
            f"Cannot read {key}={text}: {problem}. Put text with special signs in quotes."
        ) from None
    if TEXT_KEY.fullmatch(key) and type(value) in (int, float) and str(value) != text.strip():
        return [text]  # a name such as 2026_12_25 or 1.10
    values = _values(key, value, sources)
    if not values:
        raise InputError(f"{key}={text} has no values, which leaves nothing to run.")
    return values


@lru_cache
def _parser(key: str) -> OverridesParser:
    """Returns Hydra's parser with a `sort` that lists a range first. Its own would change the values."""
    functions = create_functions()
    sort = functions.functions["sort"]

    def spelled_out(value: object) -> object:
        return ChoiceSweep(list=_range(key, value)) if isinstance(value, RangeSweep) else value

    functions.functions["sort"] = lambda *values, **named: sort(
        *map(spelled_out, values), **{name: spelled_out(value) for name, value in named.items()}
    )
    return OverridesParser(functions)


def _values(key: str, value: Any, sources: Sources) -> list[Any]:
    match value:
        case RangeSweep() if key == "checkpoints":
            return [_range(key, value)]
        case list() if key == "checkpoints":
            return [value]
        case ChoiceSweep():
            return _unquoted(value.list)
        case RangeSweep():
            return _range(key, value)
        case Glob() if key in GROUPS:
            return Globbed(value.filter(sources.names(key)))
        case Glob():
            raise InputError(f"glob sweeps only a config group, and {key} is not one.")
        case list() if value and "." not in key:  # no other top-level key takes a list, so it is a sweep
            return value
    return [value]


def _range(key: str, sweep: RangeSweep) -> list[Any]:
    """Lists a range in decimal arithmetic, so that range(0.1,0.4,0.1) gives 0.3 and stops there."""
    numbers: list[Any] = [sweep.start, sweep.stop, sweep.step]
    if not all(map(isfinite, numbers)) or not numbers[2]:
        raise InputError(f"The range of {key} must be finite, with a step that is not 0.")
    start, stop, step = (Decimal(repr(number)) for number in numbers)
    count = ceil((stop - start) / step)
    limits.refuse_above(limits.CELLS, count, f"The number of values of {key}")
    kind = int if all(isinstance(number, int) for number in numbers) else float
    return [kind(start + index * step) for index in range(count)]


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
