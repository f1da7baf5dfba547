"""Chooses the files of the lagbandit package that go into a bundle's wheel.

A checkout may also hold its user's studies, clusters, learners and notes, so no folder is taken whole.
Our own files are those in package_files.txt, and the modules that they lead to.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from lagbandit.bundling.replanning import Replanned
from lagbandit.bundling.user_files import yaml_files
from lagbandit.plugins.source import names_imported

PACKAGE = Path(__file__).parents[1]


def ours() -> dict[str, bytes]:
    """Returns the files that lagbandit comes with, by their names in a wheel."""
    return _contents(_our_paths())


def added_by_user(now: Replanned) -> dict[str, bytes]:
    """Returns the package's other files that a sweep needs, by their names in a wheel."""
    names = [option.target for option in now.options()]
    names += (name for source in now.request.payload.modules.values() for name in _imports(source))
    needed = [*yaml_files(PACKAGE / "conf", now), *(module for name in names for module in _modules(name))]
    return _contents(_with_modules(needed, _our_paths()))


@cache
def _our_paths() -> frozenset[Path]:
    listed = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split()
    return frozenset(_with_modules(filter(Path.is_file, map(PACKAGE.joinpath, listed))))


def _contents(files: Iterable[Path]) -> dict[str, bytes]:
    return {str(file.relative_to(PACKAGE.parent)): file.read_bytes() for file in sorted(files)}


def _with_modules(files: Iterable[Path], without: frozenset[Path] = frozenset()) -> set[Path]:
    """Returns these files, and the package's modules that they import or name, directly or not."""
    found, wanted = set(), list(files)
    while wanted:
        if (file := wanted.pop()) in found or file in without:
            continue
        found.add(file)
        text = file.read_text(encoding="utf-8-sig")
        names = set(re.findall(r"\blagbandit(?:\.\w+)+", text))
        if file.suffix == ".py":
            names.update(_imports(text, file.relative_to(PACKAGE.parent).parts))
        wanted += (module for name in names for module in _modules(name))
    return found


def _imports(source: str, place: tuple[str, ...] = ()) -> Iterator[str]:
    """Yields the dotted names that a module imports. Its `place` completes the relative ones."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from names_imported(node, place)


def _modules(name: str) -> Iterator[Path]:
    """Yields the package's files that importing a dotted name would run."""
    package, *parts = name.split(".")
    if package == "lagbandit":
        for stem in (PACKAGE.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)):
            yield from filter(Path.is_file, [stem / "__init__.py", stem.with_suffix(".py")])
