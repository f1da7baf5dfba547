"""Gives a snapshot its own copies of the user's modules, also for the imports inside its functions.

The copies never enter `sys.modules`. A copied function finds them through its own `__import__`.
"""

import builtins
import dis
import sys
from collections.abc import Iterator, Sequence
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from lagbandit.errors import InputError
from lagbandit.plugins.installed import is_installed

_PLACE = ("__name__", "__package__", "__file__")
_MACHINERY = ("__builtins__", "__cached__", "__loader__", "__spec__", "__warningregistry__")


class Importer:
    """The `__import__` of one copy, which prefers the copied `modules`."""

    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.builtins = vars(builtins) | {"__import__": self}

    def __call__(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        absolute = resolve_name("." * level + name, globals["__package__"]) if level else name
        if absolute not in self.modules:
            return builtins.__import__(name, globals, locals, fromlist, level)
        return self.modules[absolute if fromlist else absolute.partition(".")[0]]

    def __reduce__(self) -> tuple[Any, ...]:
        return Importer, ()


class Scope:
    """A module's variables. It loads as an empty module, which that module's functions share as globals."""

    def __init__(self, variables: dict[str, Any], importer: Importer) -> None:
        self.variables, self.importer = variables, importer

    def __reduce__(self) -> tuple[Any, ...]:
        place = {name: self.variables[name] for name in _PLACE if name in self.variables}
        return _empty_module, (place, self.importer)


def reduce_module(module: ModuleType, scope: Scope) -> tuple[Any, ...]:
    """Returns how to pickle a module by value. It is filled after it is made, so modules may form a cycle."""
    variables = {name: value for name, value in sorted(vars(module).items()) if name not in _MACHINERY}
    if "__path__" in variables:
        variables["__path__"] = list(module.__path__)
    return _same, (scope,), variables, None, None, _fill_module


def reduce_function(reduced: Any, scope: Scope, modules: dict[str, ModuleType]) -> tuple[Any, ...]:
    """Returns cloudpickle's reduction of a function, with `scope` as its globals and `modules` to import."""
    _, (code, *_, closure), state, _, _, set_state = reduced
    return _empty_function, (code, scope, closure), (set_state, state, modules), None, None, _fill_function


def _same(module: ModuleType) -> ModuleType:
    return module


def _empty_module(place: dict[str, Any], importer: Importer) -> ModuleType:
    module = ModuleType("")
    vars(module).update(place, __builtins__=importer.builtins)
    return module


def _fill_module(module: ModuleType, variables: dict[str, Any]) -> None:
    vars(module).update(variables)


def _empty_function(code: CodeType, module: ModuleType, closure: Any) -> FunctionType:
    return FunctionType(code, vars(module), closure=closure)


def _fill_function(function: Any, contents: Any) -> None:
    set_state, state, modules = contents
    set_state(function, state)  # this puts Python's own builtins into the globals
    function.__globals__["__builtins__"] = function.__builtins__
    function.__builtins__["__import__"].modules.update(modules)


def is_local(module: object) -> bool:
    """Returns whether a module is the user's own source, which no worker has installed."""
    variables = getattr(module, "__dict__", {})
    file, name = variables.get("__file__"), variables.get("__name__", "")
    if name.partition(".")[0] == "lagbandit" or (file and not file.endswith(".py")):
        return False
    return any(not is_installed(Path(place)) for place in ([file] if file else variables.get("__path__", ())))


def imported_by(function: FunctionType) -> tuple[dict[str, ModuleType], set[str]]:
    """Returns the user's modules that the function imports and that are in memory, and its other imports."""
    modules, others = dict[str, ModuleType](), set[str]()
    for name in _imports(function.__code__, function.__globals__.get("__package__")):
        package, _, member = name.rpartition(".")
        if name in sys.modules and is_local(sys.modules[name]):
            path = accumulate(name.split("."), "{}.{}".format)
            modules |= {each: sys.modules[each] for each in path if each in sys.modules}
        elif not hasattr(modules.get(package), member):
            others.add(name)
    return modules, others


def refuse_hidden_imports(function: FunctionType) -> None:
    """A module that is found through a call is not copied, so a worker would not see changes made to it."""
    for code in _with_inner(function.__code__):
        if {"import_module", "__import__"} & {*code.co_names} or {"sys", "modules"} <= {*code.co_names}:
            for name in code.co_consts:
                if isinstance(name, str) and name in sys.modules and is_local(sys.modules[name]):
                    raise InputError(
                        f"{function.__qualname__} finds the module '{name}' in a way that its copy cannot "
                        f"follow. Write `import {name}`."
                    )


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _imports(outer: CodeType, package: str | None) -> Iterator[str]:
    for code in _with_inner(outer):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME" and (package or not level.argval):
                module = resolve_name("." * level.argval + step.argval, package)
                yield module
                yield from (f"{module}.{member}" for member in members.argval or ())
