"""Copies a class or function that was passed from Python, together with the globals that it uses.

A notebook's code has no file to hash or to send, and its variables may change at any time. So a copy runs,
inline as on Ray, and the original is never touched.
"""

import functools
import hashlib
import io
import sys
from operator import attrgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from lagbandit.errors import InputError
from lagbandit.plugins import copied_modules
from lagbandit.plugins.copied_modules import Importer, Scope, is_local
from lagbandit.plugins.loader import Snapshot

_CACHED = type(functools.cache(len))
# These say where a class stands in its file, or that it has been looked at.
_INCIDENTAL = (
    "__firstlineno__",
    "__classdictcell__",
    "__static_attributes__",
    "__annotations_cache__",
    "__slotnames__",
)


def take(name: str, value: object) -> Snapshot:
    """Returns the copy, with a digest that changes only when the code or its globals do."""
    registered = cloudpickle.list_registry_pickle_by_value()
    copier, describer = _Copier(copy := io.BytesIO()), _Describer(description := io.BytesIO())
    try:
        copier.dump(value)
        describer.dump(value)
    except InputError:
        raise
    except Exception as error:  # any object's own way of being pickled may raise anything
        raise InputError(
            f"{name} uses something that cannot be copied to a worker ({error}). Make that inside {name}."
        ) from error
    finally:
        for module in cloudpickle.list_registry_pickle_by_value() - registered:
            cloudpickle.unregister_pickle_by_value(sys.modules[module])
    digest = hashlib.sha256(description.getbuffer()).hexdigest()
    return Snapshot(digest, copy.getvalue(), tuple(sorted(copier.imports)))


def installed_name(value: object) -> str | None:
    """Returns `module.name` for something that an installed package offers, which needs no copy."""
    module, name = sys.modules.get(getattr(value, "__module__", "")), getattr(value, "__qualname__", "")
    if module and module.__name__ != "__main__" and getattr(module, name, None) is value:
        return None if is_local(module) else f"{module.__name__}.{name}"
    return None


class _Copier(cloudpickle.Pickler):
    """Pickles the user's own modules by value too, and classes so that loading makes new ones."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.imports: set[str] = set()  # what its functions import, and is not copied
        self._importer = Importer()
        self._scopes: dict[int, Scope] = {}  # by the id of a module's or a function's globals

    def reducer_override(self, value: Any) -> Any:
        if name := _our_name(value):
            return name
        if isinstance(value, ModuleType) and is_local(value):
            return copied_modules.reduce_module(value, self._scope(vars(value)))
        if isinstance(value, type | FunctionType | _CACHED):
            home = sys.modules.get(value.__module__)
            if home and is_local(home) and sys.modules.get(home.__name__) is home:
                cloudpickle.register_pickle_by_value(home)
        if isinstance(value, _CACHED) and not installed_name(value):
            return functools.cache, (value.__wrapped__,)
        if type(value).__name__ == "CPUDispatcher":
            # Numba's own pickle would load as the original, whose machine code holds the earlier globals.
            signatures = None if value._can_compile else value.nopython_signatures
            return _njit, (type(value), value.py_func, value.locals, value.targetoptions, signatures)
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:
            return reduced
        if isinstance(value, FunctionType):
            modules, others = copied_modules.imported_by(value)
            self.imports |= others
            return copied_modules.reduce_function(reduced, self._scope(value.__globals__), modules)
        if len(reduced) > 2:  # a class, whose tracking id would have `loads` overwrite the original
            make, (*arguments, _, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced

    def _scope(self, variables: dict[str, Any]) -> Scope:
        return self._scopes.setdefault(id(variables), Scope(variables, self._importer))


class _Describer(_Copier):
    """Leaves out what differs between two runs of the same code. Its pickles are hashed, never loaded."""

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:  # equal strings are one object in some sessions only
            return value.encode(errors="surrogatepass")
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if name := _our_name(value):  # without its module, so that our own code can move
            return f"lagbandit {name.rpartition('.')[2]}".encode()
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
            arguments = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags
            return tuple, (value.co_code, value.co_consts, value.co_exceptiontable, names, arguments)
        if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
            signatures = () if value._can_compile else value.nopython_signatures
            return tuple, (value.py_func, value.targetoptions, repr(value.locals), repr(signatures))
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and isinstance(reduced, tuple):
            copied_modules.refuse_hidden_imports(value)
            _, (_, slots), _ = reduced[2]
            slots.pop("_cloudpickle_submodules", None)  # those that happen to be imported
        elif isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            members, _ = reduced[2]
            for name in _INCIDENTAL:
                members.pop(name, None)
            if not members.get("__annotations__", True):  # looking for them adds an empty one
                del members["__annotations__"]
        return reduced


def _our_name(value: Any) -> str | None:
    """Returns the name of one of lagbandit's own classes or functions, which is never copied."""
    module = getattr(value, "__module__", None) if callable(value) else None
    if isinstance(module, str) and module.startswith("lagbandit."):
        name = getattr(value, "__qualname__", "")
        try:
            return name if attrgetter(name)(sys.modules[module]) is value else None
        except AttributeError:
            return None
    return None


def _njit(kind: type, function: FunctionType, types: Any, options: Any, signatures: Any) -> Any:
    """Returns a new dispatcher for a function that has the decorator `numba.njit`."""
    dispatcher = kind(function, types, options)
    for signature in signatures or ():
        dispatcher.compile(signature)
    dispatcher.disable_compile(bool(signatures))
    return dispatcher
