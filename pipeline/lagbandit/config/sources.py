"""Finds the options of each config group, ours and the user's."""

import json
from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from importlib.resources import files
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import Any

from lagbandit.config.composing import composed
from lagbandit.errors import InputError, unknown
from lagbandit.plugins.loader import Snapshot

BUILT_IN = Path(str(files("lagbandit.conf")))
PARTS = ("learner", "losses", "delays")
GROUPS = (*PARTS, "cluster", "study")

Folders = str | PathLike[str] | Sequence[str | PathLike[str]]


class Sources:
    """The config folders of one command, and the classes and functions that a Python call passed."""

    def __init__(self, config_dirs: Folders = ()) -> None:
        listed = [config_dirs] if isinstance(config_dirs, str | PathLike) else config_dirs
        self.dirs = [Path(folder).expanduser().absolute() for folder in listed]
        for folder in self.dirs:
            if not folder.is_dir():
                raise InputError(f"--config-dir {folder} is not a folder.")
            for file in folder.iterdir():
                if file.name.lower() in ("config.yaml", "config.yml"):
                    raise InputError(
                        f"{file} would not be read. Give its keys as overrides, or move it to "
                        f"{folder / 'study'}/NAME.yaml, with a list of `grids`, and run study=NAME."
                    )
        self.snapshots: dict[tuple[str, str], Snapshot] = {}  # by group and name
        self.temporary: set[str] = set()  # the paths of input files that we wrote, and will delete

    def add(self, group: str, name: str, snapshot: Snapshot) -> str:
        """Makes an option of a class or function. Returns its name, numbered if another option has it."""
        taken = {each for each in self.names(group) if self.snapshots.get((group, each)) != snapshot}
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        name = next(each for each in names if each not in taken)
        self.snapshots[group, name] = snapshot
        return name

    @property
    def code_folders(self) -> list[Path]:
        """Where a plug-in's module may be: beside the command, the config folder, or its YAML."""
        near = (
            place for folder in self.dirs for place in (folder, folder.parent, *(folder / g for g in PARTS))
        )
        return [Path.cwd(), *near]

    def names(self, group: str) -> list[str]:
        built_in, *users = (_stems(folder / group) for folder in (BUILT_IN, *self.dirs))
        if clashes := built_in & set().union(*users):
            raise InputError(f"Your {group}/{min(clashes)}.yaml has the name of a built-in one. Rename it.")
        return sorted(built_in.union(*users, (name for of, name in self.snapshots if of == group)))

    def name(self, group: str, typed: Any) -> str:
        """Returns the option that the user means, in whatever letter case. It may be `module.name`."""
        names, text = self.names(group), str(typed).strip()
        recased = [name for name in names if name.lower() == text.lower()]
        if len(recased) == 1:
            return recased[0]
        if text in names:
            return text
        if group in PARTS and (text.endswith(".py") or ".py:" in text):
            raise InputError(f"Name the module and what is in it, as in {group}=my_file.MyName, not {text}.")
        if group in PARTS[1:] and "." in text and Path(text).is_file():
            raise InputError(f"To read that file, write {group}=file {group}.path={text}.")
        if group in PARTS and "." in text and all(map(str.isidentifier, text.split("."))):
            return text
        raise unknown(group, typed, names)

    def option(self, group: str, name: str) -> Any:
        """Returns the option's config, with interpolations left as they are."""
        if is_built_in(group, name):
            return deepcopy(
                _built_in_study(name) if group == "study" else _built_in()["options"][group][name]
            )
        if (group, name) in self.snapshots:
            return {"_target_": self.snapshots[group, name].target}
        if name not in self.names(group):
            return {"_target_": name}
        path = json.dumps([f"file://{folder}" for folder in self.dirs], ensure_ascii=False)
        overrides = f"hydra.searchpath={path}", f"{group}='{name}'"
        return composed(["config"], overrides, file=f"{group}/{name}.yaml").get(group)


@cache
def defaults() -> dict[str, Any]:
    """Returns the top-level keys of conf/config.yaml, with the name of each group's default option."""
    root = _built_in()
    keys = {key: value for key, value in root.items() if key not in ("hydra", "options")}
    return keys | {group: root["hydra"]["runtime"]["choices"][group] for group in GROUPS}


def is_built_in(group: str, name: str) -> bool:
    return (BUILT_IN / group / f"{name}.yaml").is_file()


def built_in_name(group: str, target: str) -> str | None:
    """Returns the name of our own option that has this `_target_`, if there is one."""
    options = _built_in()["options"][group]
    return next((name for name, each in options.items() if each["_target_"] == target), None)


@cache
def _built_in() -> Any:
    """Composes conf/config.yaml, and under `options` all our options but the studies, which are large.

    They are composed together because each composition takes a tenth of a second, however small it is.
    """
    names = ((group, name) for group in (*PARTS, "cluster") for name in sorted(_stems(BUILT_IN / group)))
    return composed(["config", *(f"{group}/{name}@options.{group}.{name}" for group, name in names)])


@cache
def _built_in_study(name: str) -> Any:
    return composed([f"study/{name}"])["study"]


def _stems(folder: Path) -> set[str]:
    return {file.stem for file in folder.glob("*.yaml")}
