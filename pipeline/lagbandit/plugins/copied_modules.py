"""Gives a snapshot its own copies of the user's modules, also for the imports inside its functions.

The copies never enter `sys.modules`. A copied function finds them through its own `__import__`.
"""

import builtins
import dis
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module, invalidate_caches
from importlib.util import find_spec, resolve_name
from itertools import accumulate
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from lagbandit.errors import InputError
from lagbandit.plugins.loader import is_installed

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
    return _is_source(variables.get("__name__", ""), variables.get("__file__"), variables.get("__path__", ()))


def _is_source(name: str, file: str | None, folders: Sequence[str]) -> bool:
    if name.partition(".")[0] == "lagbandit" or (file and not file.endswith(".py")):
        return False
    return any(not is_installed(Path(place)) for place in ([file] if file else folders))


def imported_by(function: FunctionType) -> tuple[dict[str, ModuleType], set[str]]:
    """Imports the user's modules that the function would. Returns them, and the names that are left."""
    names = list(_imports(function.__code__, function.__globals__.get("__package__")))
    importer = function.__builtins__.get("__import__")  # type: ignore[attr-defined]
    modules = dict(importer.modules) if isinstance(importer, Importer) else {}  # a copy of a copy keeps these
    for name in names:
        if not isinstance(importer, Importer) and _is_local_package(name.partition(".")[0]):
            with suppress(Exception):  # it is an attribute of a module, or else fails again if it is reached
                import_module(name)
            path = accumulate(name.split("."), "{}.{}".format)
            modules |= {each: sys.modules[each] for each in path if each in sys.modules}
    return modules, {name for name in names if name.partition(".")[0] not in modules}


def _is_local_package(name: str) -> bool:
    if module := sys.modules.get(name):
        return is_local(module)
    spec = find_spec(name)
    return bool(spec and _is_source(name, spec.origin, spec.submodule_search_locations or ()))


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


@contextmanager
def temporary_imports() -> Iterator[None]:
    """Forgets the user's modules that are first imported in the block, so that they are read again later."""
    before, writing = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # a .pyc would hide an edit that is made within the same second
    invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = writing
        for name in [name for name in sys.modules.keys() - before if is_local(sys.modules[name])]:
            package, _, member = name.rpartition(".")
            if package in before:
                vars(sys.modules[package]).pop(member, None)
            del sys.modules[name]


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _imports(outer: CodeType, package: str | None) -> Iterator[str]:
    for code in _with_inner(outer):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                module = resolve_name("." * level.argval + step.argval, package)
                yield module
                yield from (f"{module}.{member}" for member in members.argval or ())
