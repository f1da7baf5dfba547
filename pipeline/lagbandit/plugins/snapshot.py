"""Copies a class or function that was passed from Python, together with the globals that it uses.

A notebook's code has no file to hash or to send, and Numba would go on using the globals that it first saw.
So a copy runs, inline as on Ray, and the original is never touched.
"""

import dis
import functools
import hashlib
import io
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from lagbandit.errors import InputError
from lagbandit.plugins.loader import Snapshot, is_installed

_CACHED = type(functools.cache(len))


def take(name: str, value: object) -> Snapshot:
    """Returns the copy, with a digest that changes only when the code or its globals do."""
    registered = cloudpickle.list_registry_pickle_by_value()
    copier, describer = _Copier(copy := io.BytesIO()), _Describer(description := io.BytesIO())
    try:
        copier.dump(value)
        describer.dump(value)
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
        return None if _is_local(module) else f"{module.__name__}.{name}"
    return None


class _Copier(cloudpickle.Pickler):
    """Pickles the user's own modules by value too, and classes so that loading makes new ones."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.imports: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType | ModuleType | _CACHED):
            home = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
            if home and _is_local(home) and sys.modules.get(home.__name__) is home:
                cloudpickle.register_pickle_by_value(home)
        if isinstance(value, _CACHED) and not installed_name(value):
            return functools.cache, (value.__wrapped__,)
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:
            return reduced
        if isinstance(value, FunctionType):
            self.imports.update(_imports(value.__code__, value.__globals__.get("__package__")))
        elif len(reduced) > 2:  # a class, whose tracking id would have `loads` overwrite the original
            make, (*arguments, _, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced


class _Describer(_Copier):
    """Leaves out what differs between two runs of the same code. Its pickles are hashed, never loaded."""

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:  # equal strings are one object in some sessions only
            return value.encode(errors="surrogatepass")
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
            arguments = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags
            return tuple, (value.co_code, value.co_consts, value.co_exceptiontable, names, arguments)
        if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
            return tuple, (value.py_func, value.targetoptions)
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and reduced is not NotImplemented:
            _, slots = reduced[2]
            slots.pop("_cloudpickle_submodules", None)  # those that happen to be imported
        return reduced


def _is_local(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None) or ""
    ours = module.__name__.partition(".")[0] == "lagbandit"
    return file.endswith(".py") and not ours and not is_installed(Path(file))


def _imports(code: CodeType, package: str | None) -> Iterator[str]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            module = resolve_name("." * level.argval + step.argval, package)
            yield from (f"{module}.{member}" for member in members.argval or ())
            yield module
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports(constant, package)
