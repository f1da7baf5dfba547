"""One option of a config group, such as learner=skipper: what it calls, and the parameters that it takes."""

from dataclasses import dataclass
from inspect import Parameter
from itertools import product
from math import prod
from typing import Any

from lagbandit.cell import GAME_FACTS, WorkerPayload, facts_of, parameters_of, resolve
from lagbandit.config.axes import Axes, YamlList
from lagbandit.config.sources import Sources
from lagbandit.errors import InputError, unknown
from lagbandit.plugins import source
from lagbandit.worlds.replay import REPLAY_DEFAULTS
from lagbandit.worlds.world import World

REQUIRED = "???"  # Hydra's mark for a value that the user must give
PLAYS = "lagbandit.readers.plays.read_plays"  # the one reader whose rows are drawn from, and not replayed
BY_ARM = "means", "rates", "base", "laws", "low", "high"


@dataclass(frozen=True, eq=False)
class Option:
    group: str
    name: str
    target: str
    callee: Any
    content: str  # the digest of a plug-in's source
    defaults: dict[str, Any]

    @property
    def reads_file(self) -> bool:
        return self.group != "learner" and _is_reader(self.callee)

    def sets_delays(self, values: dict[str, Any]) -> bool:
        """Whether these losses come with their own delays."""
        if self.target == PLAYS:
            return values["feedback"] is not None
        return isinstance(self.callee, type) and issubclass(self.callee, World) and self.callee.sets_delays

    def arms(self, values: dict[str, Any]) -> int | None:
        """K, where a world has its own, or a built-in option has a list with an entry for each arm."""
        if isinstance(self.callee, type) and issubclass(self.callee, World):
            return getattr(self.callee, "arms", None)
        lists = [values.get(name) for name in BY_ARM] if not self.content else []
        return next((len(each) for each in lists if isinstance(each, list) and len(each) > 1), None)

    def axes(self, given: Axes) -> Axes:
        """The values of each of its parameters, among the axes of a grid."""
        found = {}
        for key, values in given.items():
            if parameter := self.parameter(key):
                whole = isinstance(values, YamlList) and isinstance(self.defaults[parameter], list | tuple)
                found[parameter] = [list(values)] if whole and not isinstance(values[0], list) else values
        return found

    def parameter(self, key: str) -> str | None:
        """The parameter that a key such as `learner.beta` names, if this option takes it."""
        group, _, name = key.partition(".")
        if group != self.group:
            return None
        return next((known for known in (name, name.lower()) if known in self.defaults), None)

    def count(self, given: Axes) -> int:
        return prod(map(len, self.axes(given).values()))

    def settings(self, given: Axes) -> list[dict[str, Any]]:
        axes = self.axes(given)
        return [self.defaults | dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def is_whole(self, name: str) -> bool:
        declared = parameters_of(self.callee).get(name)
        annotation = str(declared and declared.annotation)
        return "float" not in annotation and (type(self.defaults[name]) is int or "int" in annotation)

    def typed(self, name: str, value: Any) -> Any:
        """One spelling for each number, so that 20, 20.0 and 2e1 are the same cell."""
        if isinstance(value, str) and value == REQUIRED:
            raise InputError(f"{self.group}={self.name} needs a value for {self.group}.{name}.")
        if type(value) not in (int, float):
            return value
        declared = parameters_of(self.callee).get(name)
        if declared and (isinstance(declared.default, float) or "float" in str(declared.annotation)):
            return float(value)
        return int(value) if abs(value) < 2**53 and value == int(value) else value


def load_option(group: str, name: str, sources: Sources, assets: WorkerPayload) -> Option:
    config = sources.option(group, name)
    has_file = name in sources.names(group) and (group, name) not in sources.snapshots
    file = f"{group}/{name}.yaml" if has_file else f"{group}={name}"
    if not isinstance(config, dict) or not isinstance(target := config.get("_target_"), str):
        raise InputError(f"{file} needs a line such as `_target_: my_module.MyClass`.")
    try:
        if snapshot := sources.snapshots.get((group, name)):
            content = source.adopt(snapshot, sources.code_folders, assets)
        elif target.startswith("lagbandit."):
            content = ""
        else:
            content = source.collect(target, sources.code_folders, assets)
        callee = resolve(target)
        declared = parameters_of(callee)
    except InputError as error:
        raise InputError(f"{file}: cannot import {target}. {error}") from error
    except SystemExit:
        raise InputError(
            f"{file}: {target} ends the program when it is imported. "
            'Put that code under `if __name__ == "__main__":`.'
        ) from None
    except Exception as error:
        advice = " Its module must be installed, or lie in the working folder or beside the config folder."
        raise InputError(
            f"{file}: cannot import {target} ({type(error).__name__}: {error})."
            + (advice if isinstance(error, ModuleNotFoundError) else "")
        ) from error
    defaults = {
        key: REQUIRED if each.default is Parameter.empty else each.default for key, each in declared.items()
    }
    if group != "learner" and _is_reader(callee) and target != PLAYS:
        defaults |= REPLAY_DEFAULTS
    given = {key: value for key, value in config.items() if key != "_target_"}
    for key in given.keys() - defaults.keys():
        if key in GAME_FACTS:
            raise InputError(
                f"{file} must not set {key}: lagbandit passes it to whatever names it as an argument."
            )
        raise InputError(f"{file}: {unknown(f'argument of {target}', key, defaults)}")
    return Option(group, name, target, callee, content, defaults | given)


def _is_reader(callee: Any) -> bool:
    """A reader takes a path and no facts. It runs once, on the driver, and its numbers go to the workers."""
    return "path" in parameters_of(callee) and not facts_of(callee)
