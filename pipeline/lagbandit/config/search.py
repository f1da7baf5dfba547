"""The space that `worst-case` searches: whatever the overrides leave open."""

from math import ceil, floor, inf
from typing import Any

from hydra.core.override_parser.types import IntervalSweep
from optuna import Trial

from lagbandit import checks
from lagbandit.config.axes import Axes
from lagbandit.config.options import Option
from lagbandit.config.request import Request
from lagbandit.config.sources import PARTS
from lagbandit.errors import InputError


def _interval(start: float, end: float, *tags: str) -> list[IntervalSweep]:
    return [IntervalSweep({*tags}, start, end)]


def _ranges(horizon: int) -> Axes:
    """Where each parameter of a built-in generator is searched."""
    rounds = _interval(1, horizon, "log")
    return {
        "gap": _interval(min(0.01, horizon**-0.5), 1.0, "log"),
        **dict.fromkeys(["phase", "block", "size", "d"], rounds),
        "shape": _interval(0.3, 3.0, "log"),
        "probability": _interval(1 / horizon, 1.0, "log"),
    }


class Space:
    """A list is a choice and `interval(a,b)` a range. A group that no override mentions is open."""

    def __init__(self, request: Request) -> None:
        self._planner, self._defaults, self._axes = (
            request.planner,
            request.sources.defaults,
            dict(request.axes),
        )
        for group in PARTS[1:]:
            if not any(key.partition(".")[0] == group for key in self._axes):
                options = self._planner.options(group, {group: request.sources.names(group)})
                self._axes[group] = [option.name for option in options if _is_generator(option)]

    def suggest(self, trial: Trial) -> dict[str, Any]:
        """One cell's config keys."""
        point = {
            key: _suggest(trial, key, self._axes.get(key, [self._defaults[key]]), whole=True)
            for key in (*PARTS, *(key for key in self._axes if "." not in key and key not in PARTS))
        }
        ranges = _ranges(checks.count("horizon", point.get("horizon", self._defaults["horizon"]), 1))
        for group in PARTS:
            (option,) = self._planner.options(group, {group: [point[group]]})
            open_axes = {name: ranges[name] for name in option.defaults if _is_generator(option)}
            for name, values in (open_axes | option.axes(self._axes)).items():
                point[f"{group}.{name}"] = _suggest(
                    trial, f"{group}.{option.name}.{name}", values, option.is_whole(name)
                )
        return point


def _is_generator(option: Option) -> bool:
    return option.group != "learner" and option.target.startswith("lagbandit.") and not option.reads_file


def _suggest(trial: Trial, name: str, values: list[Any], whole: bool) -> Any:
    first: Any = values[0]
    if len(values) > 1:
        return values[trial.suggest_categorical(name, range(len(values)))]
    if not isinstance(first, IntervalSweep):
        return first
    (low, high), log = (
        (checks.number(name, end, -inf) for end in (first.start, first.end)),
        "log" in first.tags,
    )
    low, high = (ceil(low), floor(high)) if whole else (low, high)
    if low > high or (log and low <= 0):
        raise InputError(f"The interval of {name} must rise, and a logarithmic one must start above 0.")
    if whole:
        return trial.suggest_int(name, int(low), int(high), log=log)
    return float(f"{trial.suggest_float(name, low, high, log=log):.4g}")
