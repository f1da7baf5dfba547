"""Notes the files and the environment variables that plug-ins read, so that a later command can check them.

Python reports each file that it opens. It cannot report what a library reads in C, so `sweep/verification.py`
also plays stored seeds again.
"""

import hashlib
import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from traceback import walk_stack
from typing import Any, NamedTuple

from lagbandit import env_vars
from lagbandit.cell import Part
from lagbandit.errors import InputError
from lagbandit.plugins.loader import is_installed

Stamp = tuple[int, ...]  # changes whenever its file is written or replaced


class Input(NamedTuple):
    """A file or a variable, as it is stored with a cell."""

    kind: str  # "file" or "variable"
    name: str
    digest: str

    def has_changed(self) -> bool:
        if self.kind == "variable":
            return self.digest != env_vars.digest(os.environ.get(self.name))
        path = os.path.abspath(os.path.expandvars(self.name))
        return not (stamp := _stamp(path)) or self.digest != _digest(path, stamp)


@dataclass
class _Reads:
    files: dict[str, tuple[Stamp, str]] = field(default_factory=dict)  # with their digests, by path
    variables: dict[str, str | None] = field(default_factory=dict)


# A plug-in may keep what it has read, so its reads count for all its later cells in this process.
# Those under None were made during imports, and count for every plug-in.
_reads: defaultdict[Part | None, _Reads] = defaultdict(_Reads)
_written: set[str] = set()  # a plug-in's own output is not its input
_watching: list[tuple[Collection[str], list[_Reads]]] = []  # the plug-ins' packages, and where reads go


@contextmanager
def watched(targets: Iterable[str], parts: Iterable[Part | None] = (None,)) -> Iterator[None]:
    """Inside, what the code of these targets reads is noted for these parts."""
    _listen_for_files()
    _watching.append(({target.partition(".")[0] for target in targets}, [_reads[part] for part in parts]))
    try:
        with env_vars.watched(_note_variable):
            yield
    finally:
        _watching.pop()


def of(parts: Collection[Part]) -> list[Input]:
    """Returns what these plug-ins have read. Raises InputError if a file has changed since they read it."""
    found, known = [], variables_read()
    for reads in (_reads[part] for part in (None, *parts)):
        found += [Input("variable", name, env_vars.digest(v)) for name, v in reads.variables.items()]
        for path, (stamp, digest) in reads.files.items():
            if path in _written or not (now := _stamp(path)):  # its own output, or a temporary file
                continue
            name = env_vars.hidden(_from_working_folder(path), known)
            if now != stamp:
                raise InputError(f"{name} changed while the command ran. Run the command again.")
            found.append(Input("file", name, digest))
    return sorted(set(found))


def variables_read() -> dict[str, str | None]:
    """Returns every variable that the config or a plug-in has read."""
    of_plugins = {name: value for reads in _reads.values() for name, value in reads.variables.items()}
    return of_plugins | env_vars.in_config


def without_secrets(text: str) -> str:
    """Returns a message with `${NAME}` in place of the value of any variable that was read."""
    return env_vars.hidden(text, variables_read())


def forget() -> None:
    _reads.clear()
    _written.clear()


def _note_variable(name: str, value: str | None) -> None:
    if any(name not in reads.variables for reads in _watching[-1][1]) and _is_plugin_reading():
        for reads in _watching[-1][1]:
            reads.variables.setdefault(name, value)


@cache
def _listen_for_files() -> None:
    sys.addaudithook(_note_file)


def _note_file(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watching or isinstance(arguments[0], int) or not _is_plugin_reading():
        return
    path, flags = os.path.abspath(os.fsdecode(arguments[0])), arguments[2]
    if flags & (os.O_WRONLY | os.O_RDWR):
        _written.add(path)
    for reads in _watching[-1][1]:
        if path not in reads.files and path not in _written and (stamp := _stamp(path)):
            with suppress(OSError):  # the plug-in is about to get the same error
                reads.files[path] = stamp, _digest(path, stamp)


def _is_plugin_reading() -> bool:
    """Returns whether a plug-in asked for this read, itself or through a library, and not for an import."""
    for frame, _ in walk_stack(sys._getframe(2)):
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        package = module.partition(".")[0]
        if module == env_vars.__name__:
            continue
        if package == "lagbandit" or file.startswith("<frozen importlib"):
            return False
        if package in _watching[-1][0] or not _is_library(file):
            return True
    return False


@cache
def _is_library(file: str) -> bool:
    return file.startswith("<frozen") or is_installed(Path(file))


def _from_working_folder(path: str) -> str:
    """A project that was copied or moved then has its own files checked."""
    return str(Path(path).relative_to(Path.cwd())) if Path(path).is_relative_to(Path.cwd()) else path


def _stamp(path: str) -> Stamp:
    """Returns the stamp of an ordinary file, and an empty one for anything else."""
    if not os.path.isfile(path) or path.startswith(("/proc/", "/sys/")):
        return ()
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(path: str, stamp: Stamp) -> str:
    """Returns a file's digest. A small file is read every time, since two quick edits can share a stamp."""
    large = os.path.getsize(path) > 1 << 20
    return (_remembered_digest if large else _remembered_digest.__wrapped__)(path, stamp)


@lru_cache(256)
def _remembered_digest(path: str, stamp: Stamp) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
