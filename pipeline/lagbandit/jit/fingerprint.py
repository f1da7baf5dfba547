"""Hashes all that a class's compiled methods could run or read. The hash names their cached machine code.

Numba's own cache would miss edits to the functions that they call, and to the globals that they read.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target

from lagbandit.jit.lanes import compiled

PACKAGES = ("jit", "worlds", "engine", "compiled", "learners")  # all of their source is in every fingerprint
CORE = tuple(f"lagbandit.{package}." for package in PACKAGES)
LIBRARIES = ("builtins", "math", "cmath", "_operator", "random", "numpy")  # Numba itself compiles these
PYTHON_ONLY = "for Python only"


class _Opaque(Exception):
    """Compiled code could use a value that cannot be hashed, such as a user's `njit` function."""


def fingerprint(cls: type) -> str | None:
    """Returns the hash of the class, or None if its machine code must not be cached."""
    described = _describe_class(cls)
    return described and hashlib.sha256(f"{_source_digest()} {described}".encode()).hexdigest()


def may_use(cls: type, name: str) -> bool:
    """Returns whether a plug-in's own methods could call the built-in function of this name."""
    described = _describe_class(cls)
    return described is None or repr(name) in described


def _describe_class(cls: type) -> str | None:
    """Returns a text that changes with the methods defined outside `PACKAGES`, or None if they are opaque."""
    bases = [(base.__module__, base.__qualname__) for base in cls.__mro__]
    outside = (base for base in cls.__mro__ if not base.__module__.startswith(CORE))
    members = [member for base in outside for member in vars(base).items()]
    try:
        methods = [
            (name, _describe_function(each, set()))
            for name, each in members
            if isinstance(each, FunctionType)
        ]
    except _Opaque:
        return None
    return repr([bases, methods])


@cache
def _source_digest() -> str:
    """Returns the hash of the source of `PACKAGES`, and of the versions of Numba and NumPy."""
    package = Path(__file__).parents[1]
    files = [file for name in PACKAGES for file in sorted((package / name).rglob("*.py"))]
    versions = f"{numba.__version__} {np.__version__}"
    return hashlib.sha256(versions.encode() + b"".join(map(Path.read_bytes, files))).hexdigest()


def _describe_function(function: Callable[..., Any], seen: set[int]) -> object:
    names = sorted(set(_names(function.__code__)))
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    used = _bindings(function.__globals__, names)
    return _describe_value((function.__code__, function.__defaults__, enclosed, used), names, seen)


def _bindings(namespace: dict[str, object], names: list[str]) -> tuple[tuple[str, object], ...]:
    return tuple((name, namespace[name]) for name in names if name in namespace)


def _names(code: CodeType) -> Iterator[str]:
    """Yields the names of the globals and the attributes that the code reads."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _describe_value(value: Any, names: list[str], seen: set[int]) -> object:
    """Returns an object whose `repr` is the same in two processes only if the value compiles the same."""
    match value:
        case None | int() | float() | complex() | str() | bytes() | np.generic() | np.dtype():
            return repr(value)
        case np.ndarray():
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case tuple():
            return getattr(value, "_fields", ()), [_describe_value(item, names, seen) for item in value]
        case frozenset():
            return sorted(map(repr, value))
        case list() | dict() | set():  # compiled code cannot read a global one
            return PYTHON_ONLY
        case CodeType():
            place = value.co_filename, value.co_firstlineno, value.co_linetable  # errors name their line
            rest = (
                value.co_code,
                value.co_exceptiontable,
                value.co_names,
                value.co_varnames,
                value.co_freevars,
            )
            return place, rest, _describe_value(value.co_consts, names, seen)
        case ModuleType() | compiled() if id(value) in seen:
            return "as above", value.__name__
        case ModuleType():
            return value.__name__, _describe_value(_bindings(vars(value), names), names, seen | {id(value)})
        case compiled() if not value.__module__.startswith(CORE):
            return _describe_function(value.__wrapped__, seen | {id(value)})
        case type() if issubclass(value, tuple | BaseException):
            defaults = getattr(value, "_field_defaults", {})
            return value.__module__, value.__qualname__, getattr(value, "_fields", ()), repr(defaults)
    return _describe_callable(value)


def _describe_callable(value: Any) -> object:
    """Describes a function or any other value by its name, or says that compiled code cannot use it."""
    home = getattr(value, "__module__", None) or type(value).__module__
    if home.startswith(CORE):  # by where it is bound, since the primitives all have one name
        modules = (sys.modules[name] for name in sorted(sys.modules) if name.startswith(CORE))
        bound = (
            (module.__name__, name)
            for module in modules
            for name, each in vars(module).items()
            if each is value
        )
        if place := next(bound, None):
            return place
    elif home.partition(".")[0] in LIBRARIES and hasattr(value, "__name__"):
        return home, value.__name__
    context = cpu_target.typing_context
    context.refresh()
    try:
        context.resolve_value_type(value)
    except (ValueError, numba.NumbaError):
        return PYTHON_ONLY
    raise _Opaque
