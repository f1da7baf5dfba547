"""Tells the user's own code from Python's and that of installed packages.

Packages may be installed in any folder of `sys.path`, as an HPC module's are through PYTHONPATH.
"""

import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import lru_cache
from importlib.metadata import Distribution
from pathlib import Path


def _installed_places() -> set[Path]:
    places = set(
        map(Path, [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()])
    )
    for folder in {Path(entry).absolute() for entry in sys.path} - places:
        if folder.name in ("site-packages", "dist-packages") or folder.suffix == ".egg":
            places.add(folder)
        else:
            places.update(_installed_in(folder))
    return places | {place.resolve() for place in places}


def _installed_in(folder: Path) -> Iterator[Path]:
    """Yields what an installer has put in a folder, which may hold the user's own code as well."""
    for record in folder.glob("*.dist-info"):
        names = {file.parts[0] for file in Distribution.at(record).files or ()}
        yield from (folder / name for name in names - {"..", "/", "__pycache__"})


_INSTALLED = _installed_places()  # now, before any plug-in has added to sys.path


def is_installed(path: Path) -> bool:
    """Whether the path belongs to Python or to an installed package, which every worker has for itself."""
    spellings = {path.absolute(), path.resolve()}
    return any(not _INSTALLED.isdisjoint((each, *each.parents)) for each in spellings)


def is_library(module: str) -> bool:
    """Whether a module is Python's, ours, or of an installed package that is in use."""
    package = module.partition(".")[0]
    if package == "lagbandit" or package in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(package), "__file__", None)
    return package != "__main__" and file is not None and is_installed_file(file)


@lru_cache(4096)
def is_installed_file(file: str) -> bool:
    return file.startswith("<frozen") or is_installed(Path(file))
