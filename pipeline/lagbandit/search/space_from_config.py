"""Builds a search's space from whatever a grid leaves open, lists, or gives as an interval."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from math import ceil, floor, inf, prod
from random import Random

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
from lagbandit.search.space import Keys, ParameterRange, Space, Subspace
from lagbandit.worlds.search_ranges import search_ranges

# The families that are searched unless the user names one. Phases can express the other tables and delays.
TABLE_LOSSES = ["phases", "switching", "bernoulli", "coin_blocks", "hidden_arm"]
STOCHASTIC_LOSSES = ["iid", "conversions"]
DELAY_FAMILIES = ["phases", "uniform", "geometric", "pareto", "spikes"]
MOST_COMBINATIONS = 256  # of listed values. If there are more, this many are drawn at random.
SIZES_PER_INTERVAL = 6  # the values that are tried from an interval of arms or of horizons


def space_of(request: Request, axes: Axes, loss_families: list[str]) -> Space:
    """Returns the space of these axes. Unless they mention the losses, `loss_families` are searched."""
    mentioned = {key.partition(".")[0] for key in axes}
    open_groups = {
        group: names
        for group, names in (("losses", loss_families), ("delays", DELAY_FAMILIES))
        if group not in mentioned
    }
    subspaces = []
    for chosen in _combinations(axes):
        first, *others = (
            dict(zip(open_groups, names, strict=True)) for names in product(*open_groups.values())
        )
        subspaces.append(_subspace(request, chosen | first))
        for other in others:
            with suppress(InputError):  # a family that does not suit this learner or size is left out
                subspaces.append(_subspace(request, chosen | other))
    return Space(tuple({repr(subspace.keys): subspace for subspace in subspaces}.values()))


def grid_of(name: str, keys: Keys, claims: list[Claim] | None = None) -> Grid:
    """Returns the grid that has one value for each of these keys."""
    return Grid(name, {key: [value] for key, value in keys.items()}, claims or [])


def _combinations(axes: Axes) -> Iterator[Keys]:
    """Returns each combination of the listed values. An interval of a parameter stays an interval."""
    rng, listed = Random(0), {key: list(values) for key, values in axes.items()}
    for key, (first, *_) in axes.items():
        if isinstance(first, IntervalSweep) and "." not in key:
            sizes = _interval(key, first, whole=True)
            shares = (step / (SIZES_PER_INTERVAL - 1) for step in range(SIZES_PER_INTERVAL))
            listed[key] = sorted({sizes.value_at(share, sizes.high) for share in shares})
    if prod(map(len, listed.values())) <= MOST_COMBINATIONS:
        return (dict(zip(listed, values, strict=True)) for values in product(*listed.values()))
    return ({key: rng.choice(values) for key, values in listed.items()} for _ in range(MOST_COMBINATIONS))


def _subspace(request: Request, chosen: Keys) -> Subspace:
    """Returns the subspace of one combination. Raises `InputError` if it cannot be played."""
    keys = {key: value for key, value in chosen.items() if "." not in key}
    options = [request.builder.options(group, grid_of("", chosen).axes)[0] for group in PARTS]
    intervals, phased = [], []
    for option in options:
        keys[option.group] = option.name
        for name, (value, *_) in option.axes(grid_of("", chosen).axes).items():
            if isinstance(value, IntervalSweep):
                intervals.append(_interval(f"{option.group}.{name}", value, option.is_whole(name)))
            else:
                keys[f"{option.group}.{name}"] = value
        if option.name == "phases" and f"{option.group}.recipe" not in keys:
            phased.append(option.group)

    for end in ("high", "low"):  # planning refuses an interval that leaves a parameter's range
        ends = {parameter.key: getattr(parameter, end) for parameter in intervals}
        cell = plan(request, [grid_of("search", keys | ends)])[0].cell
    arms, horizon = cell.problem.arms, cell.problem.horizon
    given = {*keys, *(parameter.key for parameter in intervals)}
    ranges = [parameter for option in options for parameter in _declared_ranges(option, arms, horizon, given)]
    return Subspace(keys | {"arms": arms}, cell, (*intervals, *ranges), tuple(phased))


def _interval(key: str, interval: IntervalSweep, whole: bool) -> ParameterRange:
    low, high = (validate.number(key, end, -inf) for end in (interval.start, interval.end))
    low, high = (ceil(low), floor(high)) if whole else (low, high)
    logarithmic = "log" in interval.tags
    if low > high or (logarithmic and low <= 0):
        raise InputError(f"The interval of {key} must rise, and a logarithmic one must start above 0.")
    return ParameterRange(key, low, high, logarithmic, whole)


def _declared_ranges(option: Option, arms: int, horizon: int, given: set[str]) -> Iterator[ParameterRange]:
    """Yields the ranges that the option's generator declares, except for the keys that the user has given."""
    declared = search_ranges(option.callee)
    for name in filter(declared.__contains__, option.defaults):
        key, (low, high, log, per_arm, unless_given) = f"{option.group}.{name}", declared[name]
        if key in given or (unless_given and f"{option.group}.{unless_given}" in given):
            continue
        yield ParameterRange(
            key,
            low(horizon) if callable(low) else low,
            horizon if high is None else high,
            log,
            whole=high is None,
            entries=arms if per_arm else 0,
            in_rounds=high is None,
        )
