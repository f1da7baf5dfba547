"""Keeps the values of environment variables out of a bundle, and tells of this machine's paths in it."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from lagbandit.bundling.stored_sweep import StoredSweep
from lagbandit.config.options import LONG_VALUE
from lagbandit.errors import InputError
from lagbandit.invocation import variables_in

log = logging.getLogger("lagbandit")


def variables_read(sweep: StoredSweep, config: object) -> set[str]:
    """Returns the names of the variables that a config or the sweep's plug-ins read, and that were set."""
    of_plugins = {each.name for each in sweep.inputs if each.kind == "variable" and each.digest != "unset"}
    return (of_plugins | set(filter(os.environ.get, variables_in(config)))) - {"HOME"}


def check(files: Mapping[str, bytes], sweep: StoredSweep) -> None:
    """Refuses a file that holds a variable's value. A short value cannot be told from chance."""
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
        if any(path in data for path in paths):
            log.warning("%s names a path on this machine, which the bundle's reader will see.", place)
