"""Keeps machine code on disk. Each kind of processor has its own files, and a damaged file is ignored."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from llvmlite import binding
from numba import config, njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

FEATURES = (
    config.CPU_FEATURES if config.CPU_FEATURES is not None else binding.get_host_cpu_features().flatten()
)
_PROCESSOR = f"{binding.get_process_triple()} {config.CPU_NAME or binding.get_host_cpu_name()} {FEATURES}"


class _Files(CompileResultCacheImpl):
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        """Adds the processor to the name. Numba numbers an index's files with no lock, so none is shared."""
        processor = hashlib.sha256(_PROCESSOR.encode()).hexdigest()[:12]
        return super().get_filename_base(f"{fullname}.{processor}", abiflags)


class _Cache(FunctionCache):
    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Loads cached code without importing the compiler, which would take as long as importing Numba."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # a full disk, or an index that is damaged and cannot be replaced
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


def cached_when_called(signature: str) -> Callable[[Callable[..., Any]], Any]:
    """Like `cached`, but loads the machine code at the first call. Only Python can call the function."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = cache(lambda: cached(signature)(function))
        return lambda *arguments: dispatcher()(*arguments)

    return decorate
