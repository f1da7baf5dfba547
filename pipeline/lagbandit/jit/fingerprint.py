"""Copies a plug-in's methods with all that they refer to, and hashes the copy. Numba compiles only the copy.

Numba freezes each global that a function reads into its machine code. What the copy lacks cannot be compiled,
so two plug-ins with one hash have the same machine code, wherever their constants came from.
"""

import dis
import hashlib
import sys
import warnings
from collections.abc import Callable, Iterable
from enum import Enum, EnumMeta
from functools import cached_property, lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import builtin_registry

from lagbandit.jit.disk_cache import PACKAGES
from lagbandit.jit.guards import is_built_in
from lagbandit.jit.lanes import compiled

CORE = tuple(f"lagbandit.{package}." for package in PACKAGES)  # known by name: the cache covers their source
LIBRARIES = ("builtins", "math", "cmath", "_operator", "random", "numpy", "numba")  # Numba compiles these
_ABSENT = object()


def members(cls: type) -> dict[str, Any]:
    """Returns the attributes of a class, with those that it inherits."""
    return {name: value for base in reversed(cls.__mro__[:-1]) for name, value in vars(base).items()}


def is_core(cls: type) -> bool:
    """Returns whether the class and all of its methods are in `PACKAGES`."""
    methods = (each for each in members(cls).values() if isinstance(each, FunctionType))
    return all(_module_of(each).startswith(CORE) for each in (cls, *methods))


def may_use(cls: type, name: str) -> bool:
    """Returns whether a plug-in's own methods could call the built-in function of this name."""
    frozen = Frozen([cls])
    return name in frozen.core_names or not frozen.portable


class Frozen:
    """A copy of the methods of some classes. `methods[cls]` has them by name, and `digest` is their hash.

    Some values cannot be hashed, such as a user's own extension of Numba. The copy shares those with the
    original, and knows them by their address. It is then not `portable` to another process.
    """

    def __init__(self, classes: Iterable[type]) -> None:
        self.methods: dict[type, dict[str, Any]] = {cls: {} for cls in classes}
        self.core_names: set[str] = set()  # of our own functions that the methods call
        self.portable = True
        self._hash = hashlib.sha256()
        self._names: set[str] = set()  # every name by which the code so far could read an attribute
        self._copies: dict[int, tuple[int, Any, Any]] = {}  # by id: a number, the original and its copy
        self._modules: list[tuple[ModuleType, ModuleType, set[str]]] = []  # with the names that were tried
        self._functions: list[FunctionType] = []
        self._shared: list[Any] = []  # kept alive, so that nothing else takes their addresses
        while True:  # until the copied code names nothing new
            known = len(self._names), len(self._modules)
            for cls in self.methods:
                self._copy_methods(cls)
            for module, copy, tried in list(self._modules):
                self._copy_attributes(module, copy, tried)
            if known == (len(self._names), len(self._modules)):
                break
        registered = len(builtin_registry.functions), len(builtin_registry.attributes)
        for extension in _extensions(*registered) if self.methods else ():
            self._share(extension)
        self.digest = self._hash.hexdigest()
        for function in self._functions:  # names its symbol, which other cached code must not also define
            function.__qualname__ += f"_{self.digest[:20]}"

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _copy_methods(self, cls: Any) -> None:
        """Copies the methods, but for those that only Python calls: they may read state that changes."""
        methods = self.methods[cls]
        for name, method in members(cls).items():
            for_python = name in cls.python_methods and name not in self._names
            if isinstance(method, FunctionType) and name not in methods and not for_python:
                self._note("method", list(self.methods).index(cls), name)
                is_ours = _module_of(method).startswith(CORE)
                methods[name] = self._copy(method) if is_ours else self._function(method)

    def _copy_attributes(self, module: ModuleType, copy: ModuleType, tried: set[str]) -> None:
        """Copies each attribute that any of the code names, since functions may pass the module on."""
        names = sorted(self._names - tried)
        tried.update(names)
        for name in names:
            if (value := _attribute(module, name)) is not _ABSENT:
                self._note("attribute", self._copies[id(module)][0], name)
                setattr(copy, name, self._copy(value))

    def _copy(self, value: Any) -> Any:
        """Adds the value to the hash, and returns one that compiles the same and that nothing can change."""
        match value:
            case Enum():
                self._note("member", value.name)
                self._copy(type(value))
            case None | int() | float() | complex() | bytes() | slice() | np.dtype() | types.Type():
                self._note(type(value).__name__, value)
            case str():
                self._note(value)
                self._names.add(value)  # for getattr
            case np.ndarray() | np.generic() if not value.dtype.hasobject:
                self._note(type(value).__name__, value.dtype, value.shape, value.flags.c_contiguous)
                self._hash.update(value.tobytes())
                return value.copy("K")
            case tuple():
                self._note("tuple", type(value).__qualname__, getattr(value, "_fields", None), len(value))
                return getattr(value, "_make", tuple)([self._copy(item) for item in value])
            case ModuleType():
                return self._module(value)
            case _ if _module_of(value).startswith(CORE) and hasattr(value, "__qualname__"):
                self._note(value.__module__, value.__qualname__)
                self.core_names.add(value.__qualname__.rpartition(".")[2])
            case compiled():
                self._note("compiled")
                return self._once(value, lambda: compiled(self._function(value.__wrapped__)))
            case CPUDispatcher() if value._can_compile and not value.targetoptions.get("forceobj"):
                self._note("njit", value.locals, sorted(value.targetoptions.items()))
                return self._once(value, lambda: _Njit(value, self._function(value.py_func)))
            case EnumMeta():
                self._note("enum", _lineage(value))
                self._copy(_values_of(value))
            case type() if issubclass(value, tuple | BaseException):
                self._note("class", _lineage(value), getattr(value, "_fields", None))
            case _ if name := _library_name(value):
                self._note("library", name)
            case _ if "objmode" in self._names or _has_numba_type(value):
                self._share(value)
            case _:
                self._note("for Python only", type(value).__name__)
        return value

    def _once(self, value: Any, make: Callable[[], Any]) -> Any:
        """Returns the value's copy, which `make` makes the first time."""
        if id(value) not in self._copies:
            copy = make()  # a function that calls itself has meanwhile made one too
            self._copies.setdefault(id(value), (len(self._copies), value, copy))
        number, _, copy = self._copies[id(value)]
        self._note("copy", number)
        return copy

    def _module(self, module: ModuleType) -> ModuleType:
        if id(module) not in self._copies:
            self._modules.append((module, self._once(module, lambda: ModuleType(module.__name__)), set()))
        self._note("module", module.__name__, self._copies[id(module)][0])
        return self._copies[id(module)][2]

    def _function(self, function: Any) -> FunctionType:
        code, is_new = function.__code__, id(function) not in self._copies
        # Numba imports a function's module by name, and the plug-in's may have none that can be imported.
        scope = {"__name__": function.__module__ if is_built_in(function) else "__main__"}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = self._once(function, lambda: FunctionType(code, scope, closure=cells))
        if not is_new:
            return copy
        self._functions.append(copy)
        facts = _code_facts(code)
        self._note("function", scope, code.co_filename, facts.digest)  # errors name their file and line
        self._names |= facts.names
        for name in facts.globals:
            value = function.__globals__.get(name, function.__builtins__.get(name, _ABSENT))
            self._note("global", name, value is _ABSENT)
            if value is not _ABSENT:
                scope[name] = self._copy(value)
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self._copy(original.cell_contents)
        copy.__defaults__ = self._copy(function.__defaults__)
        copy.__kwdefaults__ = dict(self._copy(tuple((function.__kwdefaults__ or {}).items())))
        return copy

    def _share(self, value: Any) -> None:
        self._note("address", id(value))
        self._shared.append(value)
        self.portable = False


class _Njit:
    """Stands for a user's `njit` function, whose own machine code may hold the globals of an earlier time."""

    def __init__(self, original: CPUDispatcher, function: FunctionType) -> None:
        self.arguments = function, dict(original.locals), dict(original.targetoptions)

    @cached_property
    def dispatcher(self) -> CPUDispatcher:
        return CPUDispatcher(*self.arguments)

    @property
    def _numba_type_(self) -> types.Type:
        return types.Dispatcher(self.dispatcher)


class _CodeFacts(NamedTuple):
    digest: str
    globals: tuple[str, ...]
    names: frozenset[str]  # of globals and attributes, and the strings, which `getattr` takes


@lru_cache(1024)
def _code_facts(code: CodeType) -> _CodeFacts:
    """Describes a function's code, together with that of the functions inside it."""
    inner = [_code_facts(each) for each in code.co_consts if isinstance(each, CodeType)]
    constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
    described = (
        (code.co_code, code.co_exceptiontable, code.co_firstlineno, code.co_linetable),
        (code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars),
        (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags),
        [sorted(map(repr, each)) if isinstance(each, frozenset) else each for each in constants],
        [each.digest for each in inner],
    )
    read = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    strings = (each for each in constants if isinstance(each, str) and each.isidentifier())
    return _CodeFacts(
        hashlib.sha256(repr(described).encode()).hexdigest(),
        tuple(sorted(read.union(*(each.globals for each in inner)))),
        frozenset(code.co_names).union(strings, *(each.names for each in inner)),
    )


def _attribute(module: ModuleType, name: str) -> Any:
    """Returns a module's attribute, which its `__getattr__` may compute, or `_ABSENT`."""
    if name in vars(module) or not name.isidentifier():
        return vars(module).get(name, _ABSENT)
    with warnings.catch_warnings(action="ignore"):  # NumPy warns of names that it once had
        try:
            return getattr(module, name)
        except Exception:  # a module's own `__getattr__` may raise anything
            return _ABSENT


def _module_of(value: object) -> str:
    return getattr(value, "__module__", None) or type(value).__module__


def _library_name(value: object) -> str | None:
    """Returns the full name of a function or a class of one of the `LIBRARIES`."""
    module, name = _module_of(value), str(getattr(value, "__name__", ""))
    is_theirs = (
        module.partition(".")[0] in LIBRARIES and getattr(sys.modules.get(module), name, None) is value
    )
    return f"{module}.{name}" if is_theirs else None


def _values_of(enum: Any) -> tuple[tuple[str, object], ...]:
    return tuple((name, member.value) for name, member in enum.__members__.items())


def _lineage(cls: type) -> list[str]:
    return [f"{base.__module__}.{base.__qualname__}" for base in cls.__mro__]


def _has_numba_type(value: object) -> bool:
    if isinstance(value, list | dict | set):  # compiled code cannot read a global one
        return False
    context = cpu_target.typing_context
    context.refresh()
    try:
        context.resolve_value_type(value)
    except (ValueError, numba.NumbaError):
        return False
    return True


@lru_cache(1)
def _extensions(*registered: int) -> list[object]:
    """Returns others' uses of `numba.extending.overload`, which can change what any name compiles to."""
    templates = [*builtin_registry.functions, *builtin_registry.attributes]
    functions = (getattr(template, "_overload_func", None) for template in templates)
    # Those of Numba's own that it makes with `exec` have no module.
    return [each for each in functions if each and not (each.__module__ or "numba.").startswith("numba.")]
