"""The state that a plug-in's runs could share: its globals, class attributes, defaults and closures.

A seed is played again with that state put back as it was after the import. That does what a fresh copy of the
code would, and does not repeat whatever else the import does, such as loading data or opening a log.
"""

import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from lagbandit.plugins import holders
from lagbandit.plugins.holders import Contents, Holder
from lagbandit.plugins.installed import is_library

# A plug-in's data may be large, and would take long to compare. What lies past these limits is not followed.
MOST_OBJECTS, MOST_ITEMS, MOST_ARRAY_BYTES = 20_000, 20_000, 1 << 23

_ATOMS = (type(None), bool, int, float, str)
_WRAPPERS = (staticmethod, classmethod, MethodType, property, partial, type(cache(len)))


class SharedState:
    """Knows the first contents of each holder that can be reached from some code."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._holders: list[Holder] = []
        self._first: list[Contents] = []
        self._seen: dict[int, object] = {}
        self._packages: set[str] = set()  # the plug-ins' own, which may be installed ones
        # What each plug-in may still spend on replays from the first state, by its name.
        self.spare_seconds: defaultdict[str, float] = defaultdict(lambda: 1.0)

    def add(self, code: object) -> None:
        """Takes the present state of a module, a class or a function, and of all it reaches, as the first."""
        self._packages.add(_module_name(code).partition(".")[0])
        self._packages -= {"lagbandit", *sys.stdlib_module_names}
        self._follow([code])

    def _follow(self, values: Iterable[object]) -> None:
        queue = deque(each for each in values if type(each) not in _ATOMS)
        limit = len(self._seen) + MOST_OBJECTS
        while queue and len(self._seen) < limit:
            if id(value := queue.popleft()) in self._seen:
                continue
            self._seen[id(value)] = value
            holder, inner = self._opened(value)
            if holder:
                self._holders.append(holder)
                self._first.append(holder.read())
                inner = chain(inner, self._first[-1])
            queue.extend(each for each in inner if type(each) not in _ATOMS)

    @contextmanager
    def importing(self) -> Iterator[None]:
        """What changes inside counts as first contents, as when a module adds itself to a registry."""
        before = self._read()
        yield
        for number, contents in enumerate(self._read()):
            if number >= len(before) or not holders.same(before[number], contents):
                self._first[number] = contents
                self._follow(contents)

    def has_changed(self) -> bool:
        return not all(map(holders.same, self._first, self._read()))

    def reset(self) -> None:
        """Gives each holder its first contents."""
        self._write(self._first)

    @contextmanager
    def put_back(self) -> Iterator[None]:
        """When the context ends, the state is as it was when the context began."""
        before = self._read()
        try:
            yield
        finally:
            self._write(before)

    def _read(self) -> list[Contents]:
        return [holder.read() for holder in self._holders]

    def _write(self, wanted: list[Contents]) -> None:
        for holder, contents in zip(self._holders, wanted, strict=False):
            if not holders.same(holder.read(), contents):
                holder.write(contents)

    def _opened(self, value: Any) -> tuple[Holder | None, Iterable[object]]:
        """Returns the value's holder if it can change, and what else the value refers to."""
        kind = type(value)
        if kind is np.ndarray:
            small = value.nbytes <= MOST_ARRAY_BYTES and value.flags.writeable and not value.dtype.hasobject
            return holders.of_array(value) if small else None, ()
        if issubclass(kind, tuple | list | set | deque | dict):
            if len(value) > MOST_ITEMS:
                return None, ()
            return (None, value) if issubclass(kind, tuple) else (holders.of_container(value), ())
        if kind is CellType:
            return holders.of_cell(value), ()
        if kind in _WRAPPERS:
            names = "__func__", "__self__", "__wrapped__", "fget", "func", "args", "keywords"
            return None, [getattr(value, name, None) for name in names]
        if kind is FunctionType and self._is_own(value):
            return holders.of_globals(value), self._used_by(value)
        if issubclass(kind, type | ModuleType) and self._is_own(value):
            return holders.of_attributes(value), value.__mro__ if issubclass(kind, type) else ()
        is_table = kind.__module__.startswith("lagbandit.") and not callable(value)
        if kind is SimpleNamespace or is_table or self._is_own(kind):
            with suppress(AttributeError):  # it has only slots
                return None, [object.__getattribute__(value, "__dict__"), kind]
        return None, ()

    def _used_by(self, function: Any) -> Iterator[object]:
        """Yields a function's defaults, closure and attributes, and the modules that it may import."""
        yield from (function.__defaults__, function.__kwdefaults__, function.__closure__, vars(function))
        copied = getattr(function.__builtins__.get("__import__"), "modules", {})  # those of a snapshot
        yield from (copied.get(name) or sys.modules.get(name) for name in holders.names_in(function.__code__))

    def _is_own(self, code: object) -> bool:
        name = _module_name(code)
        return name.partition(".")[0] in self._packages or not is_library(name)


def _module_name(code: object) -> str:
    return str(getattr(code, "__name__" if isinstance(code, ModuleType) else "__module__", ""))


of_plugins = SharedState()  # of those that this process has imported for the present command
