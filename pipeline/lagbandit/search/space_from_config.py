"""What a search may vary: whatever a grid leaves open, lists, or gives as an interval."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from math import ceil, floor, inf, prod
from random import Random
from typing import Any

from hydra.core.override_parser.types import IntervalSweep

from lagbandit import validate
from lagbandit.analysis.claims import Claim
from lagbandit.config.axes import Axes
from lagbandit.config.options import Option
from lagbandit.config.request import Request
from lagbandit.config.sources import PARTS
from lagbandit.config.study import Grid
from lagbandit.errors import InputError
from lagbandit.planning.cells import plan
from lagbandit.search.space import Keys, ParameterRange, Setting, Space

# The other families of tables and delays are all made of phases.
TABLES = ["phases", "switching", "bernoulli", "coin_blocks", "hidden_arm"]
STOCHASTIC = ["iid", "conversions"]
DELAYS = ["phases", "uniform", "geometric", "pareto", "spikes"]
CHOICES = 256  # of the combinations of listed values, at most this many are drawn
SIZES = 6  # drawn from an interval of arms or of horizons


def space_of(request: Request, axes: Axes, families: list[str]) -> Space:
    """A group that the axes do not mention is open. For losses, that means these `families`."""
    mentioned = {key.partition(".")[0] for key in axes}
    opened = {
        group: names for group, names in (("losses", families), ("delays", DELAYS)) if group not in mentioned
    }
    settings = []
    for chosen in _combinations(axes):
        first, *others = (dict(zip(opened, names, strict=True)) for names in product(*opened.values()))
        settings.append(_setting(request, chosen | first))
        for other in others:
            with suppress(InputError):  # a family that does not suit this learner or size is left out
                settings.append(_setting(request, chosen | other))
    return Space(tuple({repr(setting.keys): setting for setting in settings}.values()))


def grid_of(name: str, keys: Keys, claims: list[Claim] | None = None) -> Grid:
    return Grid(name, {key: [value] for key, value in keys.items()}, claims or [])


def _combinations(axes: Axes) -> Iterator[Keys]:
    rng, listed = Random(0), {key: list(values) for key, values in axes.items()}
    for key, (first, *_) in axes.items():
        if isinstance(first, IntervalSweep) and "." not in key:
            dial = _interval(key, first, whole=True)
            listed[key] = sorted({dial.at(step / (SIZES - 1), dial.high) for step in range(SIZES)})
    if prod(map(len, listed.values())) <= CHOICES:
        return (dict(zip(listed, values, strict=True)) for values in product(*listed.values()))
    return ({key: rng.choice(values) for key, values in listed.items()} for _ in range(CHOICES))


def _setting(request: Request, chosen: Keys) -> Setting:
    keys = {key: value for key, value in chosen.items() if "." not in key}
    options = [request.planner.options(group, grid_of("", chosen).axes)[0] for group in PARTS]
    intervals, designed = [], []
    for option in options:
        keys[option.group] = option.name
        for name, (value, *_) in option.axes(grid_of("", chosen).axes).items():
            if isinstance(value, IntervalSweep):
                intervals.append(_interval(f"{option.group}.{name}", value, option.is_whole(name)))
            else:
                keys[f"{option.group}.{name}"] = value
        if option.name == "phases" and f"{option.group}.recipe" not in keys:
            designed.append(option.group)

    for end in ("high", "low"):  # planning refuses an interval that leaves a parameter's range
        ends = {dial.key: getattr(dial, end) for dial in intervals}
        cell = plan(request, [grid_of("search", keys | ends)])[0].cell
    arms, horizon = cell.problem.arms, cell.problem.horizon
    taken = {*keys, *(dial.key for dial in intervals)}
    dials = [dial for option in options for dial in _open_dials(option, arms, horizon, taken)]
    return Setting(keys | {"arms": arms}, cell, (*intervals, *dials), tuple(designed))


def _interval(key: str, interval: IntervalSweep, whole: bool) -> ParameterRange:
    low, high = (validate.number(key, end, -inf) for end in (interval.start, interval.end))
    low, high = (ceil(low), floor(high)) if whole else (low, high)
    logarithmic = "log" in interval.tags
    if low > high or (logarithmic and low <= 0):
        raise InputError(f"The interval of {key} must rise, and a logarithmic one must start above 0.")
    return ParameterRange(key, low, high, logarithmic, whole)


def _open_dials(option: Option, arms: int, horizon: int, taken: set[str]) -> Iterator[ParameterRange]:
    """Where each parameter of a built-in generator is searched, unless it is given."""
    if option.group == "learner" or not option.target.startswith("lagbandit.") or option.reads_file:
        return
    rounds: dict[str, Any] = {"low": 1, "high": horizon, "log": True, "whole": True, "in_rounds": True}
    ranges: dict[str, dict[str, Any]] = {
        **dict.fromkeys(["phase", "block", "size", "d"], rounds),
        "gap": {"low": min(0.01, horizon**-0.5), "high": 1.0, "log": True},
        "shape": {"low": 0.3, "high": 3.0, "log": True},
        "alpha": {"low": 0.1, "high": 3.0, "log": True},
        "delivered": {"low": 0.05, "high": 1.0},
        **{name: {"low": 0.0, "high": 1.0, "entries": arms} for name in ("means", "rates")},
        "probability": {"low": 1 / horizon, "high": 1.0, "log": True},
    }
    if option.group == "delays":  # `by_arm` and `by_loss` get a fixed delay for each arm
        ranges |= dict.fromkeys(["laws", "low", "high"], rounds | {"entries": arms})
    names = [name for name in option.defaults if name in ranges]
    if "means" in names:  # the list or the gap sets the means, and only one of them is searched
        given = any(f"{option.group}.{name}" in taken for name in ("means", "gap"))
        names = [] if given else ["means"]
    for name in names:
        if (key := f"{option.group}.{name}") not in taken:
            yield ParameterRange(key, **ranges[name])
