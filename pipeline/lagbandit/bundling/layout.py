"""Gives each of the user's files a place in the bundle.

The bundle's root stands for the working folder. What lies outside that goes under external/.
"""

import os
import posixpath
import re
import shlex
from collections.abc import Collection
from pathlib import Path

from lagbandit.errors import InputError
from lagbandit.plugins.inputs import without_secrets


def absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


class Layout:
    def __init__(self, included: Collection[Path]) -> None:
        self.included = included  # what the user has named with --include
        self.sources: set[Path] = set()  # the files that were read
        self.files: dict[str, bytes] = {}  # by place
        self.folders: set[str] = set()  # which must exist even if they are empty
        self.moved: dict[str, str] = {}  # for a path as the user wrote it, its place
        self.variables: dict[str, str] = {}  # for a variable by which a plug-in finds its files, their place
        self.roots: dict[Path, str] = {}  # the place of each folder that does not keep its own

    def add(self, place: str, path: Path, data: bytes) -> None:
        """Adds `data` in place of the file at `path`, unless that is hidden."""
        if self._is_hidden(path):
            name = shlex.quote(without_secrets(self.own_place(path) or str(path)))
            raise InputError(
                f"The sweep needs {name}, which is hidden or in a hidden folder, and so may hold secrets. "
                "Move what it needs to another file and run it again, or send the whole file with "
                f"--include {name}"
            )
        self.sources.add(path)
        if self.files.setdefault(posixpath.normpath(place), data) != data:
            raise InputError(f"Two different files would be {place} in the bundle. Rename one.")

    def add_path(self, place: str, path: Path) -> None:
        """Adds a file, or the files in a folder that are not hidden."""
        if not path.is_dir():
            self.add(place, path, path.read_bytes())
            return
        self.folders.add(place)
        for file in sorted(filter(Path.is_file, path.rglob("*"))):
            if not self._is_hidden(file):
                self.add(f"{place}/{file.relative_to(path)}", file, file.read_bytes())

    def _is_hidden(self, path: Path) -> bool:
        """Whether a name on the way to a file, or to what it links to, starts with a dot.

        The way starts at the working folder, or at a folder around the file that --include names.
        """
        if path in self.included:
            return False
        starts = [Path.cwd(), *(folder for folder in path.parents if folder in self.included)]
        ways = [
            [os.path.relpath(spelled(path), spelled(start)) for spelled in (absolute, Path.resolve)]
            for start in starts
        ]
        return all(re.search(r"/\.(?!\./)", "/" + "/".join(way)) for way in ways)

    def own_place(self, path: Path) -> str | None:
        """Returns a path from the working folder, or None if it lies outside."""
        return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else None

    def external(self, folder: Path) -> str:
        """Returns the place of a folder under external/. It is numbered, so its name stays private."""
        if not self.roots.get(folder, "").startswith("external/"):
            self.roots[folder] = f"external/{len(set(self.roots.values()) - {'.'}) + 1}"
        return self.roots[folder]

    def place_of(self, written: str, path: Path) -> str:
        """Returns the place of a file or folder that the config names as `written`, and notes any move."""
        from_variable = "${" in written
        place = None if from_variable else self.own_place(path)
        if place is None and path.is_dir():
            place = self.external(path)
        elif place is None:
            name = path.name if written.endswith(path.name) else f"file{len(self.moved)}{_extension(path)}"
            place = f"{self.external(path.parent)}/{name}"
        if os.path.normpath(written) != place or ".." in Path(written).parts:
            self.moved[written] = place
        return place

    def place_for_variable(self, name: str, path: Path) -> str:
        """Returns the place of what a variable names, to which the referee will set it."""
        place = self.external(path) if path.is_dir() else f"external/{name}{_extension(path)}"
        return self.variables.setdefault(name, place)

    def relocated(self, text: str) -> str:
        """Returns an override or some YAML with the new place of each path that has moved."""
        if not self.moved:
            return text
        longest_first = "|".join(map(re.escape, sorted(self.moved, key=len, reverse=True)))
        return re.sub(
            rf"(?<![\w./~}}-])({longest_first})(?![\w./-])", lambda found: self.moved[found[0]], text
        )


def _extension(path: Path) -> str:
    """Returns the end of a name that a reader goes by, such as .csv.gz."""
    return "".join(path.suffixes[-2:]) if path.suffix == ".gz" else path.suffix
