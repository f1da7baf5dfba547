"""Keeps the values of environment variables, and the paths of this machine, out of a bundle."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from lagbandit.bundling.stored_sweep import StoredSweep
from lagbandit.bundling.user_files import SYSTEM
from lagbandit.config.options import LONG_VALUE
from lagbandit.errors import InputError
from lagbandit.invocation import variables_in

log = logging.getLogger("lagbandit")

SOURCE_AND_CONFIG = (".py", ".yaml", ".yml", ".json", ".toml", ".ini", ".cfg")
# Every machine has these folders, and what is in these trees.
COMMON_FOLDERS = ("/", "/home", "/mnt", "/opt", "/run", "/tmp", "/usr", "/var")
COMMON_TREES = (*SYSTEM, "/bin/", "/dev/", "/proc/", "/sys/", "/usr/bin/")


def variables_read(sweep: StoredSweep, config: object) -> set[str]:
    """Returns the names of the variables that a config or the sweep's plug-ins read, and that were set."""
    of_plugins = {each.name for each in sweep.inputs if each.kind == "variable" and each.digest != "unset"}
    return (of_plugins | set(filter(os.environ.get, variables_in(config)))) - {"HOME"}


def check(files: Mapping[str, bytes], sweep: StoredSweep) -> None:
    """Refuses a file that holds a variable's value, and source or config that holds a path of this machine.

    A short value cannot be told from chance. A path may be read unseen, and would work in the trial.
    """
    names = variables_read(sweep, [sweep.about.config, sweep.about.command])
    secrets = {name: os.environ[name] for name in names if len(os.environ.get(name, "")) >= LONG_VALUE}
    paths = [os.fsencode(f"{folder}/") for folder in (Path.cwd(), Path.home()) if folder.name]
    for place, data in files.items():
        for name, value in secrets.items():
            if os.fsencode(value) in data or value in place:
                shown = place.replace(value, f"${{{name}}}")
                raise InputError(
                    f"{shown} holds the value of the variable {name}, which may be a secret. "
                    "Take it out, and run the sweep again."
                )
        if place.endswith(SOURCE_AND_CONFIG):
            for number, path in _machine_paths(data.decode(errors="replace")):
                raise InputError(
                    f"{place}, line {number}, names {path}, which would not be found on another machine. "
                    "Take it out, or write it relative to the working folder, and run the sweep again. "
                    "An input file may be anywhere if an override gives its path to a plug-in's parameter."
                )
        if any(path in data for path in paths):
            log.warning("%s names a path on this machine, which the bundle's reader will see.", place)


def _machine_paths(text: str) -> Iterator[tuple[int, str]]:
    """Yields each absolute path in a text that starts in a file or folder of this machine, with its line."""
    for number, line in enumerate(text.splitlines(), 1):
        for found in re.finditer(r"""(?:^|(?<=[\s"'`=:,(\[])|(?<=file://))(?=(/[^/\s"'][^"']*))""", line):
            for path in (re.split(r"[\s,:;`)\]}]", found[1])[0], found[1]):  # a name may have spaces
                known = next(filter(os.path.exists, [Path(path), *Path(path).parents]))
                if str(known) not in COMMON_FOLDERS and not f"{known}/".startswith(COMMON_TREES):
                    yield number, path
