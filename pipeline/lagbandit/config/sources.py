"""The config files: lagbandit's own, which are plain YAML, and the user's, which Hydra composes."""

import json
from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from itertools import chain, count
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from lagbandit.config.reading import plain_yaml, reading
from lagbandit.errors import InputError, unknown
from lagbandit.plugins.loader import Snapshot

BUILT_IN = Path(str(files("lagbandit.conf")))
PARTS = ("learner", "losses", "delays")
GROUPS = (*PARTS, "cluster", "study")


class Sources:
    """Composing takes a tenth of a second, so it is done for each of the user's options, and no others."""

    def __init__(self, config_dirs: Sequence[str] = ()) -> None:
        self.dirs = [Path(folder).expanduser().absolute() for folder in config_dirs]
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
        """Make an option of a class or function. Returns its name, numbered if another option has it."""
        taken = {each for each in self.names(group) if self.snapshots.get((group, each)) != snapshot}
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        name = next(each for each in names if each not in taken)
        self.snapshots[group, name] = snapshot
        return name

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The top-level keys, with the name of each group's default option."""
        root = plain_yaml(BUILT_IN / "config.yaml")
        chosen = {group: name for entry in root.pop("defaults")[1:] for group, name in entry.items()}
        return root | chosen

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
        """The option that the user means, in whatever letter case. A part may be named as module.name."""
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
        """The option's YAML, with interpolations left as they are."""
        if name in _stems(BUILT_IN / group):
            return plain_yaml(BUILT_IN / group / f"{name}.yaml")
        if (group, name) in self.snapshots:
            return {"_target_": self.snapshots[group, name].target}
        if name not in self.names(group):
            return {"_target_": name}
        path = json.dumps([f"file://{folder}" for folder in self.dirs], ensure_ascii=False)
        with reading(f"{group}/{name}.yaml"):
            return _composed(f"hydra.searchpath={path}", f"{group}='{name}'").get(group)


def _stems(folder: Path) -> set[str]:
    return {file.stem for file in folder.glob("*.yaml")}


def _composed(*overrides: str) -> Any:
    with initialize_config_module("lagbandit.conf", version_base=None):
        return OmegaConf.to_container(compose("config", list(overrides)))
