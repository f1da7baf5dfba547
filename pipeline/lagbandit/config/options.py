"""One option of a config group, such as learner=skipper: what it calls, and the parameters that it takes."""

import inspect
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from lagbandit import env_vars
from lagbandit.cell import (
    BASE,
    BUILT_IN,
    GAME_FACTS,
    WorkerPayload,
    facts_of,
    is_wrapper,
    parameters_of,
    resolve,
)
from lagbandit.config.axes import Axes, YamlList
from lagbandit.config.composing import replacing_resolvers
from lagbandit.config.sources import Sources, built_in_name, is_built_in
from lagbandit.errors import InputError, unknown
from lagbandit.plugins import inputs, source
from lagbandit.worlds.from_files import FileData, LossTable

REQUIRED = "???"  # Hydra's mark for a value that the user must give
UNSTORED = "(its default)"  # stands for a default in the signature, which applies without being passed
LONG_VALUE = 12  # characters. A default that holds so long a value of any variable did not get it by chance.

_FACTS_BY_LETTER = {"K": "arms", "T": "horizon", "D": "total_delay"}


@dataclass(frozen=True, eq=False)
class Option:
    group: str
    name: str
    target: str  # the dotted path of its class or function
    callee: Any  # that class or function
    identity: str  # what stands for its code in a cell's id
    content: str  # the digest of a plug-in's source, and empty for our own code
    defaults: dict[str, Any]
    number_types: dict[str, type]  # int or float, for each parameter that takes such a number
    base: "Option | None" = None  # of a wrapper, unless it makes its default base itself

    @property
    def reads_file(self) -> bool:
        return _is_reader(self.group, self.callee)

    @property
    def description(self) -> str:
        """The first paragraph of its own docstring, on one line. It is empty if there is none."""
        return " ".join((self.callee.__doc__ or "").strip().partition("\n\n")[0].split())

    def around(self, base: "Option | None") -> "Option":
        """Returns this wrapper with a base, whose parameters become `base.NAME`."""
        if base is None:
            return replace(self, defaults=self.defaults | {"base": None})
        return replace(
            self,
            base=base,
            callee=self.callee.around(base.callee),
            defaults=self.defaults | {"base": base.name} | _of_base(base.defaults),
            number_types=self.number_types | _of_base(base.number_types),
        )

    def axes(self, given: Axes) -> Axes:
        """Returns the values of each of its parameters, among the axes of a grid.

        Sweeping `learner.base` makes an option for each base, so `base` is not swept again here.
        """
        found = {}
        for key, values in given.items():
            parameter = self.parameter(key)
            if not parameter or (is_wrapper(self.callee) and parameter.rpartition(".")[2] == "base"):
                continue
            whole = isinstance(values, YamlList) and isinstance(self.defaults[parameter], list | tuple)
            found[parameter] = [list(values)] if whole and not isinstance(values[0], list) else values
        return found

    def parameter(self, key: str) -> str | None:
        """Returns the parameter that a key such as `learner.beta` names, if this option takes it."""
        group, _, name = key.partition(".")
        if group != self.group:
            return None
        return next((known for known in (name, name.lower()) if known in self.defaults), None)

    def count(self, given: Axes) -> int:
        return prod(map(len, self.axes(given).values()))

    def settings(self, given: Axes) -> list[dict[str, Any]]:
        """Returns each combination of parameter values that the grid asks of this option."""
        axes = self.axes(given)
        return [self.defaults | dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def is_whole(self, name: str) -> bool:
        return self.number_types.get(name) is int

    def typed(self, name: str, value: Any) -> Any:
        """Gives each number one spelling, so that 20, 20.0 and 2e1 are the same cell."""
        if isinstance(value, str) and value == REQUIRED:
            fact = _FACTS_BY_LETTER.get(name) if self.group == "learner" else None
            hint = f" To be given the game's {name}, call this argument `{fact}`." if fact else ""
            raise InputError(f"{self.group}={self.name} needs a value for {self.group}.{name}.{hint}")
        if type(value) not in (int, float):
            return value
        if self.number_types.get(name) is float:
            return float(value)
        return int(value) if abs(value) < 2**53 and value == int(value) else value


def with_bases(
    options: list[Option], axes: Axes, load: Callable[[Any], Option], key: str
) -> Iterator[Option]:
    """Yields each option, and each wrapper once for each of the bases that `key` names."""
    for option in options:
        if not is_wrapper(option.callee):
            yield option
            continue
        for name in axes.get(key, [option.defaults["base"]]):
            bases = [None] if name is None else with_bases([load(name)], axes, load, f"{key}.base")
            yield from map(option.around, bases)


def load_option(group: str, name: str, sources: Sources, payload: WorkerPayload) -> Option:
    """Reads the option's config and imports its target. A plug-in's source is added to `payload`."""
    config = sources.option(group, name)
    has_file = name in sources.names(group) and (group, name) not in sources.snapshots
    file = f"{group}/{name}.yaml" if has_file else f"{group}={name}"
    if not isinstance(config, dict) or not isinstance(target := config.get("_target_"), str):
        raise InputError(f"{file} needs a line such as `_target_: my_module.MyClass`.")
    try:
        if snapshot := sources.snapshots.get((group, name)):
            content = source.collect_snapshot(snapshot, sources.code_folders, payload)
        elif target.startswith(BUILT_IN):
            content = ""
        else:
            with replacing_resolvers():
                content = source.collect(target, sources.code_folders, payload)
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
    defaults = {key: _default(each, bool(content)) for key, each in declared.items()}
    if _is_reader(group, callee):
        defaults |= file_type(callee).parameters
    given = {key: value for key, value in config.items() if key != "_target_"}
    for key in given.keys() - defaults.keys():
        if key in GAME_FACTS:
            raise InputError(
                f"{file} must not set {key}: lagbandit passes it to whatever names it as an argument."
            )
        raise InputError(f"{file}: {unknown(f'argument of {target}', key, defaults)}")
    types = {key: _number_type(declared.get(key), given.get(key, each)) for key, each in defaults.items()}
    numbers = {key: kind for key, kind in types.items() if kind}
    identity = f"{_code_name(group, name, target)} revision {getattr(callee, 'results_revision', 1)}"
    return Option(group, name, target, callee, identity, content, defaults | given, numbers)


def _default(parameter: inspect.Parameter, is_plugin: bool) -> Any:
    """Returns `UNSTORED` for a default that is not JSON, or that holds a value from the environment."""
    if parameter.default is parameter.empty:
        return REQUIRED
    if not is_json(parameter.default):
        return UNSTORED
    if not is_plugin:
        return parameter.default
    long_values = {name: value for name, value in os.environ.items() if len(value) >= LONG_VALUE}
    text = json.dumps(parameter.default)
    return (
        parameter.default
        if env_vars.hidden(text, long_values | inputs.variables_read()) == text
        else UNSTORED
    )


def is_json(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(is_json, value.values() if isinstance(value, dict) else value))
    return value is None or type(value) in (bool, int, float, str)


def file_type(reader: Any) -> type[FileData]:
    """Returns the model that a reader is annotated to return. A plug-in's array is replayed like a table."""
    returned = inspect.signature(reader).return_annotation
    return returned if isinstance(returned, type) and issubclass(returned, FileData) else LossTable


def _is_reader(group: str, callee: Any) -> bool:
    """A reader takes a path and no facts. It runs once, in the command, and the workers get its numbers."""
    return group != "learner" and "path" in parameters_of(callee) and not facts_of(callee)


def _code_name(group: str, name: str, target: str) -> str:
    """Our own code goes by its option's name, so that moving it to another module changes no id."""
    if is_built_in(group, name):
        return f"{group}/{name}"
    own_name = target.startswith(BUILT_IN) and built_in_name(group, target)
    return f"{group}/{own_name}" if own_name else target


def _number_type(parameter: inspect.Parameter | None, default: Any) -> type | None:
    """Returns float or int, if the parameter's annotation or its default says that it takes one.

    The annotation is read as text, since a plug-in's may name things that only a type checker imports.
    """
    named = re.findall(r"\b(float|int)(?:ing|eger|\d*)\b", str(parameter and parameter.annotation))
    if "float" in named or (parameter and isinstance(parameter.default, float)):
        return float
    return int if "int" in named or type(default) is int else None


def _of_base(values: dict[str, Any]) -> dict[str, Any]:
    return {BASE + key: value for key, value in values.items()}
