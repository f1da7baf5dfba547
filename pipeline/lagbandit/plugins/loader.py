"""Imports plug-ins from the source in `WorkerPayload`, never from their files."""

import linecache
import sys
from base64 import b64encode
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from lagbandit.cell import WorkerPayload
from lagbandit.plugins import shared_state
from lagbandit.plugins.installed import is_installed


class Snapshot(NamedTuple):
    """A class or function that was passed from Python, as `snapshot.take` froze it."""

    digest: str  # the same in another session, and wherever the code stands in its file or notebook
    pickled: bytes
    imports: tuple[str, ...]  # what its functions import when they are called

    @property
    def module(self) -> str:
        return f"_lagbandit_snapshot_{self.digest[:24]}"

    @property
    def target(self) -> str:
        return f"{self.module}.value"

    @property
    def source(self) -> str:
        """The source of a module that holds the copy, so that it travels like any other plug-in."""
        return f"import base64, pickle\nvalue = pickle.loads(base64.b64decode({b64encode(self.pickled)!r}))\n"


class _Loader(SourceFileLoader):
    """The module keeps its file's name, so that it finds what lies beside it."""

    def __init__(self, name: str, path: str, source: str) -> None:
        super().__init__(name, path)
        self.source = source

    def exec_module(self, module: ModuleType) -> None:
        with shared_state.of_plugins.importing():
            super().exec_module(module)
        shared_state.of_plugins.add(module)

    def get_source(self, name: str) -> str:
        return self.source

    def get_code(self, name: str) -> CodeType:
        linecache.cache[self.path] = len(self.source), None, self.source.splitlines(True), self.path
        return compile(self.source, self.path, "exec", dont_inherit=True)


class _Finder:
    """An import hook. While it is active, its plug-ins replace any modules of the same names."""

    def __init__(self) -> None:
        self.payload = WorkerPayload()
        self._packages: set[str] = set()
        self._paths: dict[str, str] = {}
        self._added: list[str] = []  # to sys.path
        self.theirs: dict[str, ModuleType] = {}  # the program's own imports of the same names
        self._ours: dict[str, ModuleType] = {}  # kept while another payload of the command is active
        self._seen: dict[str, object] = {}  # the source that `_ours` were imported from
        self.imported: set[str] = set()  # the installed packages that were imported only as plug-ins

    def activate(self, payload: WorkerPayload) -> None:
        self.deactivate()
        self.payload = WorkerPayload({}, dict(payload.modules), list(payload.folders))
        self._packages = {Path(relative).parts[0].removesuffix(".py") for relative in payload.modules}
        self._paths = {relative: self._path(relative) for relative in payload.modules}
        now = {key: (self._paths[key], source) for key, source in payload.modules.items()}
        if any(self._seen.get(key, value) != value for key, value in now.items()):
            self._ours, self._seen = {}, {}
        self._seen |= now
        self.theirs = self._take(sys.modules)
        sys.modules.update(self._take(self._ours))
        sys.meta_path.insert(0, self)
        self._added = [folder for folder in payload.folders if folder not in sys.path]
        sys.path += self._added  # for what has no source, such as a compiled extension

    def deactivate(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)
            self._ours |= self._take(sys.modules)
            sys.modules.update(self.theirs)
            sys.path[:] = [entry for entry in sys.path if entry not in self._added]
            for path in self._paths.values():
                linecache.cache.pop(path, None)
            self.payload = WorkerPayload()

    def forget(self) -> None:
        self.deactivate()
        self._ours, self._seen = {}, {}
        for name in [name for name in list(sys.modules) if name.partition(".")[0] in self.imported]:
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if file.suffix == ".py" and is_installed(file):  # a compiled extension cannot be loaded twice
                del sys.modules[name]
        self.imported.clear()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        stem, sources = name.replace(".", "/"), self.payload.modules
        for relative in (f"{stem}/__init__.py", f"{stem}.py"):
            if relative in sources:
                file = self._paths[relative]
                return spec_from_file_location(name, file, loader=_Loader(name, file, sources[relative]))
        if any(relative.startswith(f"{stem}/") for relative in sources):  # a folder with no __init__.py
            return PathFinder.find_spec(name, path) or ModuleSpec(name, None, is_package=True)
        return None

    def _take(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        names = [name for name in list(modules) if name.partition(".")[0] in self._packages]
        return {name: modules.pop(name) for name in names}

    def _path(self, relative: str) -> str:
        places = (Path(folder, relative) for folder in self.payload.folders)
        return str(next(filter(Path.is_file, places), relative))


_finder = _Finder()


def install(payload: WorkerPayload) -> None:
    """Makes these plug-ins importable. If one was edited, all are imported afresh."""
    served = _finder.payload
    if payload.modules and (payload.modules, payload.folders) != (served.modules, served.folders):
        _finder.activate(payload)


def replaced() -> set[str]:
    """Returns the calling program's own modules for which plug-ins stand in."""
    return set(_finder.theirs)


def forget_afterwards(package: str) -> None:
    """Has `forget` unload this package too, if it is an installed one."""
    _finder.imported.add(package)


def forget() -> None:
    """Gives the calling program its own modules back. The next command imports its plug-ins afresh."""
    _finder.forget()
