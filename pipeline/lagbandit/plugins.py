"""Users' own modules: finds their source, and makes that same source importable on any worker."""

import ast
import hashlib
import importlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from lagbandit.cell import Assets, resolve
from lagbandit.errors import InputError

_installed: dict[str, str] = {}
_copies: list[TemporaryDirectory[str]] = []


def collect(target: str, folders: Sequence[Path], assets: Assets) -> str:
    """Add the target's module and the local modules that it imports to `assets`, and return their digest.

    An installed package does not travel, and is known by its version and the target's own module.
    """
    roots, found = [*folders, *_local_path()], dict[str, str]()
    names = [target]
    while names:
        for root, relative in _files(names.pop(), roots):
            if relative not in found:
                found[relative] = (root / relative).read_text(encoding="utf-8-sig")
                names += _imports(found[relative], root / relative, relative)
                if str(root) not in assets.folders:
                    assets.folders.append(str(root))
    assets.modules.update(found)
    if not found:
        install(assets)
        home = sys.modules[resolve(target).__module__]
        version = getattr(sys.modules[target.partition(".")[0]], "__version__", "")
        found = {f"{target} {version}": inspect.getsource(home)}
    return hashlib.sha256(repr(sorted(found.items())).encode()).hexdigest()


def install(assets: Assets) -> None:
    """Import from the user's folders where they hold this source, and otherwise from a copy."""
    if assets.modules.items() <= _installed.items():
        return
    sys.dont_write_bytecode = True  # bytecode can outlive an edit made within a second
    sys.path += [folder for folder in assets.folders if folder not in sys.path]
    if not all(_is_first_on_path(relative, source) for relative, source in assets.modules.items()):
        _copies.append(TemporaryDirectory(prefix="lagbandit-plugins-"))
        for relative, source in assets.modules.items():
            file = Path(_copies[-1].name, relative)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(source, encoding="utf-8")
        sys.path.insert(0, _copies[-1].name)
    for relative, source in assets.modules.items():
        if _installed.setdefault(relative, source) != source:
            _forget(assets)
    importlib.invalidate_caches()


def _forget(assets: Assets) -> None:
    """Drop the imported plug-ins, because one of them has been edited."""
    _installed.update(assets.modules)
    packages = {Path(relative).parts[0].removesuffix(".py") for relative in _installed}
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]


def _is_first_on_path(relative: str, source: str) -> bool:
    file = next((file for root in sys.path if (file := Path(root, relative)).is_file()), None)
    return file is not None and file.read_text(encoding="utf-8-sig") == source


def _local_path() -> list[Path]:
    """The entries of sys.path that hold neither Python, installed packages, lagbandit nor our copies."""
    others = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    others += [copy.name for copy in _copies]
    folders = (Path(entry).absolute() for entry in sys.path)
    return [folder for folder in folders if not any(map(folder.is_relative_to, others))]


def _files(name: str, roots: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """The local files that importing the dotted `name` would run."""
    parts = name.split(".")
    if parts[0] == "lagbandit" or parts[0] in sys.stdlib_module_names:
        return
    for stem in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
        places = ((root, relative) for root in roots for relative in (f"{stem}/__init__.py", f"{stem}.py"))
        if place := next((place for place in places if Path(*place).is_file()), None):
            yield place


def _imports(source: str, file: Path, relative: str) -> Iterator[str]:
    try:
        tree = ast.parse(source, str(file))
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = relative.split("/")[: -node.level] if node.level else []
            yield from (".".join(filter(None, [*package, node.module, alias.name])) for alias in node.names)
