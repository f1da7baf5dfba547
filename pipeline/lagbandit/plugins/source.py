"""Finds the source and the data files of a user's plug-in, and computes the digests that go into ids.

Only the source that was hashed ever runs: `loader` serves it from memory, on the driver and on every
worker, whatever happens to the files meanwhile.
"""

import ast
import hashlib
import inspect
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from lagbandit.cell import Part, WorkerPayload, resolve
from lagbandit.errors import InputError
from lagbandit.plugins.loader import Snapshot, install, is_installed

Stamp = tuple[int, ...]  # changes whenever its file is written or replaced


def collect(target: str, folders: Sequence[Path], payload: WorkerPayload) -> str:
    """Import the target, add it and the local modules that it imports to `payload`, and return their digest.

    An installed package does not travel, and is known by its version and the target's own module.
    """
    package = target.partition(".")[0]
    if is_taken(package) and (place := next(_files(package, folders), None)):
        raise InputError(f"{Path(*place)} has the name of Python's own or an installed module. Rename it.")
    _gather([target], folders, payload)
    try:
        callee = resolve(target)
    except ImportError as error:
        if error.name and is_taken(error.name) and (place := next(_files(error.name, folders), None)):
            raise InputError(f"{error}. Rename {Path(*place)}, which that module hides.") from None
        raise
    found = _gather([target], folders, payload)  # again, since the module may have added to sys.path
    if not found:
        version = getattr(sys.modules[package], "__version__", "")
        found = {f"{target} {version}": inspect.getsource(sys.modules[callee.__module__])}
    return hashlib.sha256(repr(sorted(found.items())).encode()).hexdigest()


def collect_snapshot(snapshot: Snapshot, folders: Sequence[Path], payload: WorkerPayload) -> str:
    """Like `collect`, for a class or function that was passed from Python."""
    payload.modules[f"{snapshot.module}.py"] = snapshot.source
    found = _gather(snapshot.imports, folders, payload)
    return hashlib.sha256(repr([snapshot.digest, *sorted(found.items())]).encode()).hexdigest()


def _gather(names: Iterable[str], folders: Sequence[Path], payload: WorkerPayload) -> dict[str, str]:
    """Install the local modules that these names import, and return their source. Each is read only once."""
    roots, found, wanted = [*folders, *_local_path()], dict[str, str](), list(names)
    while wanted:
        if is_taken((name := wanted.pop()).partition(".")[0]):
            continue
        for root, relative in _files(name, roots):
            if relative in found:
                continue
            if relative not in payload.modules:
                payload.modules[relative] = (root / relative).read_text(encoding="utf-8-sig")
            if str(root) not in payload.folders:
                payload.folders.append(str(root))
            found[relative] = payload.modules[relative]
            wanted += _imports(found[relative], root, relative)
    install(payload)
    return found


def is_taken(package: str) -> bool:
    """Whether the name is Python's, ours, or that of an installed package which is in use."""
    if package == "lagbandit" or package in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(package), "__file__", None)
    return file is not None and is_installed(Path(file))


def data_files(arguments: Mapping[str, object]) -> dict[str, str]:
    """Returns the digest of each file that an argument names. A bare word names a file only as `path`."""
    files = {}
    for name, value in arguments.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if not isinstance(item, str | Path):
                continue
            if (name == "path" or Path(item).suffix or os.sep in str(item)) and os.path.isfile(item):
                files[str(item)] = _digest(os.path.abspath(item), _stamp(str(item)))
    return files


@contextmanager
def data_unchanged(parts: Iterable[Part]) -> Iterator[None]:
    """Fail unless the parts' data files hold what was hashed, from the start of the block to its end."""
    digests = {path: digest for part in parts for path, digest in part.data}
    stamps = {path: _stamp(path) for path in digests}
    changed = [path for path in digests if _digest(os.path.abspath(path), stamps[path]) != digests[path]]
    if not changed:
        yield
        changed = [path for path in digests if _stamp(path) != stamps[path]]
    if changed:
        raise InputError(f"{changed[0]} is not as it was when the command began. Run the command again.")


def _stamp(path: str) -> Stamp:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(path: str, stamp: Stamp) -> str:
    """Returns a file's digest. A small file is read every time, since two quick edits can share a stamp."""
    large = os.path.getsize(path) > 1 << 20
    return (_remembered_digest if large else _remembered_digest.__wrapped__)(path, stamp)


@lru_cache(256)
def _remembered_digest(path: str, stamp: Stamp) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _local_path() -> list[Path]:
    """Returns the entries of sys.path that hold neither Python nor installed packages."""
    return [Path(entry).absolute() for entry in sys.path if not is_installed(Path(entry))]


def _files(name: str, roots: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Yields the local files that importing the dotted `name` would run."""
    parts = name.split(".")
    for stem in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
        places = ((root, relative) for root in roots for relative in (f"{stem}/__init__.py", f"{stem}.py"))
        if place := next((place for place in places if Path(*place).is_file()), None):
            yield place


def _imports(source: str, root: Path, relative: str) -> Iterator[str]:
    try:
        tree = ast.parse(source, str(root / relative))
    except SyntaxError as error:
        raise InputError(f"{root / relative}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module, aliases, level):
                package = relative.split("/")[:-level] if level else []
                yield from (".".join(filter(None, [*package, module, alias.name])) for alias in aliases)
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [first, *_]) if called in (
                "import_module",
                "__import__",
            ):
                yield from _imported_by_call(first, root, relative)


def _imported_by_call(argument: ast.expr, root: Path, relative: str) -> Iterator[str]:
    """A name that is computed could be any module beside the caller, or one folder down."""
    if isinstance(argument, ast.Constant) and not str(argument.value).startswith("."):
        yield str(argument.value)
        return
    folder = (root / relative).parent
    for file in [*folder.glob("*.py"), *folder.glob("[!.]*/*.py")]:
        yield ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
