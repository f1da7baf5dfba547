"""Notes the files, folders and environment variables that plug-ins read, for a later command to check.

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
from lagbandit.cell import Part, short_digest
from lagbandit.errors import IrreproducibleError
from lagbandit.plugins.installed import is_installed_file

Stamp = tuple[int, ...]  # changes whenever its file is written or replaced
CHANGED = "changed"


class Input(NamedTuple):
    """Something that a plug-in has read, as it is stored with a cell."""

    kind: str  # "file", "folder" or "variable"
    name: str
    digest: str

    def has_changed(self) -> bool:
        if self.kind == "variable":
            return self.digest != env_vars.digest(os.environ.get(self.name))
        path = os.path.abspath(os.path.expandvars(self.name))
        if self.kind == "folder":
            return self.digest != _listing(path)
        return not (stamp := _stamp(path)) or self.digest != _digest(path, stamp)


@dataclass
class _Reads:
    files: dict[str, tuple[Stamp, str]] = field(default_factory=dict)  # with their digests, by path
    folders: dict[str, str] = field(default_factory=dict)  # the digest of each one's list of names
    variables: dict[str, str | None] = field(default_factory=dict)

    def note_file(self, path: str) -> None:
        """Notes a file's digest, or `CHANGED` if it has had two contents."""
        old_stamp, old_digest = self.files.get(path, ((), None))
        if path not in _written and (stamp := _stamp(path)) and stamp != old_stamp:
            with suppress(OSError):  # the plug-in will get the same error
                digest = _digest(path, stamp)
                self.files[path] = stamp, digest if old_digest in (None, digest) else CHANGED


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


def note_file(path: str) -> None:
    """Notes that the plug-ins which are being watched read this file, if there is one."""
    path = os.path.abspath(path)
    for reads in _watching[-1][1]:
        reads.note_file(path)


def of(parts: Collection[Part]) -> list[Input]:
    """Returns what these plug-ins have read. Raises InputError if a file has changed since they read it."""
    found = []
    for reads in (_reads[part] for part in (None, *parts)):
        found += [Input("variable", name, env_vars.digest(v)) for name, v in reads.variables.items()]
        found += [Input("folder", _stored_name(path), digest) for path, digest in reads.folders.items()]
        for path in reads.files:
            if path in _written or not _stamp(path):  # its own output, or a temporary file
                continue
            reads.note_file(path)
            name, (_, digest) = _stored_name(path), reads.files[path]
            if digest == CHANGED:
                raise IrreproducibleError(f"{name} changed while the command ran. Run the command again.")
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
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watching or event not in ("open", "os.listdir", "os.scandir"):
        return
    if isinstance(arguments[0], int) or not _is_plugin_reading():
        return
    path = os.path.abspath(os.fsdecode(arguments[0] or "."))
    if event != "open":
        for reads in _watching[-1][1]:
            reads.folders[path] = reads.folders.get(path) or _listing(path)
    elif arguments[2] & (os.O_WRONLY | os.O_RDWR):
        _written.add(path)
    else:
        note_file(path)


def _is_plugin_reading() -> bool:
    """Returns whether a plug-in asked for this read, itself or through a library, and not for an import."""
    for frame, _ in walk_stack(sys._getframe(2)):
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        package = module.partition(".")[0]
        if module == env_vars.__name__:
            continue
        if package == "lagbandit" or file.startswith("<frozen importlib"):
            return False
        if package in _watching[-1][0] or not is_installed_file(file):
            return True
    return False


def _stored_name(path: str) -> str:
    """A path in the working folder is relative, so that a copy of a project has its own files checked."""
    inside = Path(path).is_relative_to(Path.cwd())
    return without_secrets(os.path.relpath(path) if inside else path)


def _listing(folder: str) -> str:
    with suppress(OSError):
        return short_digest(sorted(os.listdir(folder)))
    return "absent"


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
