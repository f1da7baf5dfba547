"""Keeps machine code on disk. A file is used only if its checksum fits both its content and its key."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import llvmlite
import numba
import numpy as np
from llvmlite import binding
from numba import config, njit
from numba.core.caching import FunctionCache, IndexDataCacheFile, _cache_log
from numba.core.runtime import rtsys

FEATURES = (
    config.CPU_FEATURES if config.CPU_FEATURES is not None else binding.get_host_cpu_features().flatten()
)
_PROCESSOR = f"{binding.get_process_triple()} {config.CPU_NAME or binding.get_host_cpu_name()} {FEATURES}"

PACKAGES = ("jit", "worlds", "engine", "compiled", "learners")  # an edit to any of these compiles all again

Result = TypeVar("Result")


def _source_digest() -> str:
    """Returns the hash of our own compiled source, and of the versions of the libraries that compile it."""
    root = Path(__file__).parents[1]
    files = [root / "limits.py", *(file for name in PACKAGES for file in sorted((root / name).rglob("*.py")))]
    versions = f"{numba.__version__} {llvmlite.__version__} {np.__version__}"
    return hashlib.sha256(versions.encode() + b"".join(map(Path.read_bytes, files))).hexdigest()


_SOURCE = _source_digest()  # read at import, since the files may change while this process runs the old code


class _Files(IndexDataCacheFile):
    """Each key has a file that is named after it. So there is no index, for which workers could race."""

    def __init__(self, folder: str, stem: str, stamp: object) -> None:
        super().__init__(folder, stem, stamp)
        self.stem = os.path.join(folder, stem)

    def load(self, key: object) -> Any:
        with suppress(OSError):
            content = Path(self._path(key)).read_bytes()
            checksum, data = content[:32], content[32:]
            if checksum == self._checksum(key, data):
                _cache_log("[cache] data loaded from %r", self._path(key))
                return pickle.loads(data)
        return None

    def save(self, key: object, code: Any) -> None:
        data = self._dump(code)
        with self._open_for_write(self._path(key)) as file:
            file.write(self._checksum(key, data) + data)
        _cache_log("[cache] data saved to %r", self._path(key))

    def _path(self, key: object) -> str:
        return f"{self.stem}.{hashlib.sha256(repr((_PROCESSOR, key)).encode()).hexdigest()[:16]}.nbc"

    def _checksum(self, key: object, data: bytes) -> bytes:
        origin = _SOURCE, self._source_stamp, os.path.basename(self.stem), _PROCESSOR, key
        return hashlib.sha256(repr(origin).encode() + data).digest()


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Loads cached code without importing the compiler, which would take as long as importing Numba."""
        rtsys.initialize(context)
        with suppress(Exception):  # it refers to a module that this process cannot import
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds the address of a large global array
            return
        with suppress(Exception):  # a full disk, or code that refers to something that cannot be pickled
            super().save_overload(signature, result)


def cached(signature: Any = None, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator to use in place of `njit(signature, cache=True)`."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = njit(function, **options)
        with suppress(RuntimeError):  # no folder can be written to
            dispatcher._cache = _Cache(function)
        if signature is not None:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
        return dispatcher

    return decorate


def remembered(key: str, compute: Callable[[], Result]) -> Result:
    """Returns what the compiler finds out in `compute()`, which is kept on disk beside the machine code."""
    try:
        files = _Cache(remembered)._cache_file
    except RuntimeError:  # no folder can be written to
        return compute()
    if (stored := files.load(key)) is None:
        stored = (compute(),)
        with suppress(OSError):
            files.save(key, stored)
    return stored[0]


def cached_when_called(signature: str) -> Callable[[Callable[..., Any]], Any]:
    """Like `cached`, but loads the machine code at the first call. Only Python can call the function."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = cache(lambda: cached(signature)(function))
        return lambda *arguments: dispatcher()(*arguments)

    return decorate
