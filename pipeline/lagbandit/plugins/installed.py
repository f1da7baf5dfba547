"""Tells the user's own code from Python's and that of installed packages."""

import site
import sys
import sysconfig
from functools import lru_cache
from pathlib import Path

_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def is_installed(path: Path) -> bool:
    """Whether the path belongs to Python or to an installed package, which every worker has for itself."""
    return any(map(path.absolute().is_relative_to, _INSTALLED))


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
