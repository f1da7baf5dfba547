"""Makes fresh copies of a plug-in, whose classes and globals are as they were before it first played."""

import io
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import cloudpickle

from lagbandit.cell import Part, resolve
from lagbandit.plugins.snapshot import CACHED, Copier, restoring_registry

LARGE = 1 << 20  # bytes of globals, above which a copy for every cell would take too much time and memory

_copiers: dict[str, tuple[object, Callable[[], Any]]] = {}  # each target's code and its copier


def keep(target: str) -> None:
    """Records the state of a plug-in, unless that was done already. Call it before the plug-in runs."""
    code = resolve(target)
    if _copiers.get(target, (None,))[0] is not code:
        _copiers[target] = code, copier(code)


def fresh(part: Part) -> Part:
    """Returns the part such that it loads a new copy of its plug-in each time."""
    if part.built_in:
        return part
    copier = _copiers[part.target][1] if part.target in _copiers else None
    return replace(part, copier=copier, base=part.base and fresh(part.base))


def forget() -> None:
    _copiers.clear()


def copier(code: Any) -> Callable[[], Any]:
    """Returns a function that makes a copy of a class or a function, with its globals, as it is now."""
    pickler, package = _Pickler(file := io.BytesIO()), str(code.__module__).partition(".")[0]
    with restoring_registry():
        if package in sys.modules and package not in ("lagbandit", *sys.stdlib_module_names):
            cloudpickle.register_pickle_by_value(sys.modules[package])  # which may be an installed one
        pickler.dump(code)
    return partial(next, _copies(file.getvalue(), pickler.shared))


def _copies(data: bytes, shared: list[object]) -> Iterator[Any]:
    """Yields copies without end. Of a large plug-in, only the first 16, the 32nd and so on are new."""
    for number in count(1):
        if len(data) <= LARGE or number < 16 or number.bit_count() == 1:
            copy = _Unpickler(data, shared).load()
        yield copy


class _Shared(NamedTuple):
    value: object


class _Pickler(Copier):
    """A copy stays in this process, so it can share what cannot be pickled, such as an open file."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.shared: list[object] = []

    def persistent_id(self, value: object) -> int | None:
        # Code has no state, and a copy of a function of Numba's would be compiled again.
        if type(value) not in (_Shared, CodeType) and not type(value).__module__.startswith("numba."):
            return None
        self.shared.append(value.value if isinstance(value, _Shared) else value)
        return len(self.shared) - 1

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType | CACHED):
            return super().reducer_override(value)
        try:
            if (reduced := super().reducer_override(value)) is not NotImplemented:
                return reduced
            reducer = self.dispatch_table.get(type(value))
            return reducer(value) if reducer else value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        except Exception:  # an object's own way of being pickled may raise anything
            return _same, (_Shared(value),)


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, shared: list[object]) -> None:
        super().__init__(io.BytesIO(data))
        self._shared = shared

    def persistent_load(self, number: int) -> object:
        return self._shared[number]


def _same(value: object) -> object:
    return value
