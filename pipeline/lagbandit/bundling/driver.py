"""What `bundle` does: checks the user's files against a stored sweep, tries them elsewhere, and zips them."""

import logging
import re
from typing import NamedTuple

import yaml

from lagbandit.analysis.formatting import counted
from lagbandit.bundling import (
    manifest,
    package_files,
    packages,
    privacy,
    trace_digests,
    trial,
    user_files,
    verification,
)
from lagbandit.bundling.archive import zipped
from lagbandit.bundling.layout import Layout
from lagbandit.bundling.manifest import CellDigest, Manifest
from lagbandit.bundling.readme import readme
from lagbandit.bundling.replanning import Replanned, cell_key, with_moved
from lagbandit.bundling.stored_sweep import StoredSweep
from lagbandit.errors import InputError
from lagbandit.invocation import Invocation
from lagbandit.plugins import source
from lagbandit.plugins.scope import one_command

log = logging.getLogger("lagbandit")


class Bundle(NamedTuple):
    data: bytes  # of the zip file
    manifest: Manifest
    user_files: dict[str, bytes]  # by place
    cells_tried: int  # whose first seed was played in an empty folder


def make(out: str, included: list[str]) -> Bundle:
    """Returns the bundle of a folder's latest sweep, or raises InputError if it would not reproduce that."""
    sweep = StoredSweep.latest(out)
    if failed := sweep.stored.cells.height - len(sweep.rows):
        log.warning("The bundle has no digests for %s that failed.", counted(failed, "cell"))
    verification.check_inputs(sweep)
    with one_command():
        now = _planned_again(sweep.command)
        verification.check_cells(sweep, now)
        layout, command = user_files.gather(sweep, now, included)
        imported = source.packages_used([each.target for each in now.options()], now.request.payload)
        in_package = package_files.added_by_user(now)
    tried = trial.try_out(sweep, layout, command)
    command = _with_new_ids(command, tried.ids)

    config = with_moved(sweep.about.config, layout.moved)
    config = {key: value for key, value in config.items() if key not in verification.OF_MACHINE}
    variables = privacy.variables_read(sweep, [config, command.overrides]) - layout.variables.keys()
    contents = _manifest(sweep, layout, command, sorted(variables))
    ours = {
        "README.md": readme(sweep.about.title, contents, layout),
        manifest.NAME: contents.encoded(),
        "resolved.yaml": yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode(),
        "requirements.txt": packages.requirements(sweep.about.versions, imported),
    }
    if clashes := ours.keys() & layout.files.keys():
        raise InputError(f"Your {min(clashes)} has the name of one of the bundle's own files. Rename it.")
    theirs = layout.files | {f"{packages.WHEEL}/{name}": data for name, data in in_package.items()}
    privacy.check(theirs | ours, sweep)
    files = ours | layout.files | {packages.WHEEL: packages.wheel(package_files.ours() | in_package)}
    return Bundle(zipped(files, layout.folders), contents, theirs, tried.played)


def _planned_again(command: Invocation) -> Replanned:
    try:
        return Replanned.of(command)
    except InputError as error:
        raise InputError(f"The sweep's command fails here: {error} {verification.WHERE}") from None


def _with_new_ids(command: Invocation, ids: dict[str, str]) -> Invocation:
    """`settle` names cells by their ids, which may be others in the bundle."""
    if not (checks := command.value_of("settle")):
        return command
    renamed = re.sub(r"\b[0-9a-f]{16}\b", lambda found: ids.get(found[0], found[0]), checks)
    return command.with_overrides(settle=renamed)


def _manifest(sweep: StoredSweep, layout: Layout, command: Invocation, variables: list[str]) -> Manifest:
    seeds = {row["cell"]: row["seeds_wanted"] for row in sweep.rows}
    columns = trace_digests.columns_of(sweep.stored.traces)
    digests = trace_digests.digests(sweep.stored.traces, seeds, columns)
    cells = {
        cell_key(row, layout.moved): CellDigest(seeds[row["cell"]], digests[row["cell"]])
        for row in sweep.rows
    }
    return Manifest(1, command.argv(), sweep.about.versions, variables, columns, cells)
