"""Finds the source of a user's plug-in, and computes the digest that goes into ids.

Only the source that was hashed ever runs: `loader` serves it from memory, on the driver and on every
worker, whatever happens to the files meanwhile.
"""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lagbandit.cell import WorkerPayload, resolve
from lagbandit.errors import InputError
from lagbandit.plugins import inputs, loader, shared_state
from lagbandit.plugins.installed import is_installed, is_library
from lagbandit.plugins.loader import Snapshot


def collect(target: str, folders: Sequence[Path], payload: WorkerPayload) -> str:
    """Import the target, add it and the local modules that it imports to `payload`, and return their digest.

    An installed package does not travel, and is known by all of its source.
    """
    package = target.partition(".")[0]
    if is_library(package) and (place := next(_files(package, folders), None)):
        raise InputError(f"{Path(*place)} has the name of Python's own or an installed module. Rename it.")
    _gather([target], folders, payload)
    if package not in sys.modules:
        loader.forget_afterwards(package)
    try:
        with inputs.watched([target]):
            shared_state.of_plugins.add(resolve(target))
    except ImportError as error:
        if error.name and is_library(error.name) and (place := next(_files(error.name, folders), None)):
            raise InputError(f"{error}. Rename {Path(*place)}, which that module hides.") from None
        raise
    found = _gather([target], folders, payload)  # again, since the module may have added to sys.path
    found = found or _installed_source(package)
    return hashlib.sha256(repr(sorted(found.items())).encode()).hexdigest()


def collect_snapshot(snapshot: Snapshot, folders: Sequence[Path], payload: WorkerPayload) -> str:
    """Like `collect`, for a class or function that was passed from Python."""
    payload.modules[f"{snapshot.module}.py"] = snapshot.source
    found = _gather(snapshot.imports, folders, payload)
    modules = {relative.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for relative in found}
    if in_memory := modules & loader.replaced():
        raise InputError(
            f"It imports {min(modules - in_memory or modules)} inside a function. That would get "
            f"{min(in_memory)} from its file, and not as it is in memory. Import it before this call."
        )
    return hashlib.sha256(repr([snapshot.digest, *sorted(found.items())]).encode()).hexdigest()


def files_of(target: str, folders: Sequence[Path], payload: WorkerPayload) -> list[str]:
    """Returns the local files that a collected target's digest covers. An installed package has none."""
    return sorted(_gather([target], folders, payload))


def packages_used(targets: Iterable[str], payload: WorkerPayload) -> set[str]:
    """Returns the top-level names of the packages that hold these targets, or that local modules import."""
    names = [name for relative, text in payload.modules.items() for name in _imports(text, Path(), relative)]
    local = {Path(relative).parts[0].removesuffix(".py") for relative in payload.modules}
    packages = {name.partition(".")[0] for name in (*targets, *names)}
    return packages - local - sys.stdlib_module_names - {"lagbandit"}


def _gather(names: Iterable[str], folders: Sequence[Path], payload: WorkerPayload) -> dict[str, str]:
    """Install the local modules that these names import, and return their source. Each is read only once."""
    roots, found, wanted = [*folders, *_local_path()], dict[str, str](), list(names)
    while wanted:
        if is_library((name := wanted.pop()).partition(".")[0]):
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
    loader.install(payload)
    return found


def _installed_source(package: str) -> dict[str, str]:
    """Returns the digest of each Python file of an installed package, or of a module that stands alone."""
    module = sys.modules[package]
    files = [
        file for folder in getattr(module, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))
    ]
    files = files or [Path(str(module.__file__))]
    return {package: hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()}


def _local_path() -> list[Path]:
    """Returns the entries of sys.path that hold neither Python nor installed packages."""
    return [Path(entry).absolute() for entry in sys.path if not is_installed(Path(entry))]


def _files(name: str, roots: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Yields the local files that importing the dotted `name` would run."""
    parts = name.split(".")
    for stem in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
        places = ((root, relative) for root in roots for relative in (f"{stem}/__init__.py", f"{stem}.py"))
        if place := next((place for place in places if Path(*place).is_file()), None):
            if is_installed(Path(*place)):  # beside the user's own code
                return
            yield place


def _imports(source: str, root: Path, relative: str) -> Iterator[str]:
    try:
        tree = ast.parse(source, str(root / relative))
    except SyntaxError as error:
        raise InputError(f"{root / relative}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        match node:
            case ast.Import() | ast.ImportFrom():
                yield from names_imported(node, relative.split("/"))
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [first, *_]) if called in (
                "import_module",
                "__import__",
            ):
                yield from _imported_by_call(first, root, relative)


def names_imported(statement: ast.Import | ast.ImportFrom, place: Sequence[str]) -> list[str]:
    """Returns the dotted names that a statement imports. The parts of its file's path complete them."""
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    package = place[: -statement.level] if statement.level else []
    return [".".join(filter(None, [*package, statement.module, alias.name])) for alias in statement.names]


def _imported_by_call(argument: ast.expr, root: Path, relative: str) -> Iterator[str]:
    """A name that is computed could be any module beside the caller, or one folder down."""
    if isinstance(argument, ast.Constant) and not str(argument.value).startswith("."):
        yield str(argument.value)
        return
    folder = (root / relative).parent
    for file in [*folder.glob("*.py"), *folder.glob("[!.]*/*.py")]:
        yield ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
