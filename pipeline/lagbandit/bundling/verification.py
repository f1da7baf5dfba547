"""Checks that the source, the inputs and the YAML on this machine are those that made a stored sweep."""

import json
from dataclasses import replace
from textwrap import wrap
from typing import Any

from lagbandit.bundling.replanning import Replanned, Row, cell_key, in_words
from lagbandit.bundling.stored_sweep import StoredSweep
from lagbandit.cell import Cell, Part
from lagbandit.config.description import full_config
from lagbandit.errors import InputError
from lagbandit.plugins import source

ADVICE = "Restore it, or run the sweep again."
WHERE = "`bundle` must be given in the folder where the sweep was run."
OF_MACHINE = ("cluster", "out")  # config keys that change no result


def check_inputs(sweep: StoredSweep) -> None:
    """Raises InputError if a file that a plug-in read has changed or gone."""
    for each in sweep.inputs:
        if each.kind == "file" and each.has_changed():
            raise InputError(
                f"{each.name}, which a plug-in read, has changed or is missing. {ADVICE} {WHERE}"
            )


def check_cells(sweep: StoredSweep, now: Replanned) -> None:
    """Raises InputError unless the command, planned again, gives the stored cells and claims."""
    _check_config(sweep, now)
    for row in sweep.rows:
        if now.is_searched(row):
            continue
        if not (planned := now.cells.get(cell_key(row))):
            raise InputError(f"The command no longer gives the cell {in_words(row)}. {_suspects(now)}")
        if planned.cell.with_versions(sweep.versions).id != row["cell"]:
            raise InputError(f"{_changed(planned.cell, row, sweep, now)} since the sweep ran. {ADVICE}")
    _check_searched(sweep, now)


def _check_config(sweep: StoredSweep, now: Replanned) -> None:
    """Compares the resolved configs, but for the claims of flags and the games that searches found."""
    flags = [value or "" for _, value in sweep.command.flags]
    searched = [grid.name for grid in now.request.grids if grid.search]

    def comparable(config: dict[str, Any], ledger: object) -> Any:
        config = json.loads(json.dumps(config | {"ledger": ledger}, default=str))
        grids = config.pop("grids", [])
        for grid in (config, *grids):
            claims = grid.pop("claims", [])
            grid["claims"] = [c for c in claims if not any(flag.endswith(c["formula"]) for flag in flags)]
        config["grids"] = {grid["name"]: grid for grid in grids if grid["name"] not in searched}
        return {key: value for key, value in config.items() if key not in OF_MACHINE}

    before = comparable(sweep.about.config, sweep.about.ledger)
    after = comparable(full_config(now.request), now.request.study.ledger)
    if key := _first_difference(before, {key: after.get(key) for key in before}):
        raise InputError(f"{key} in the config has changed since the sweep ran. {_suspects(now)}")


def _first_difference(before: dict[str, Any], after: dict[str, Any]) -> str | None:
    """Returns the dotted key of a value that differs."""
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
            nested = isinstance(old, dict) and isinstance(new, dict) and _first_difference(old, new)
            return f"{key}.{nested}" if nested else key
    return None


def _suspects(now: Replanned) -> str:
    modules = "".join(f", or a default in {name}" for name in now.request.payload.modules)
    return f"Restore your YAML{modules}, or run the sweep again."


def _changed(cell: Cell, row: Row, sweep: StoredSweep, now: Replanned) -> str:
    """Says what gave a cell another id."""
    stored = wrap(row["learner_content"] + row["problem_content"], 16)
    for group, part in cell.parts.items():
        versions = {0, *sweep.versions.values()}
        if part.content and all(replace(part, version=n).stored_content not in stored for n in versions):
            return f"{' or '.join(_made_from(group, part, now))}, of {group}={part.name}, has changed"
    return f"The cell {in_words(row)} has got another id"


def _made_from(group: str, part: Part, now: Replanned) -> list[str]:
    """Returns the files and the variables that a part's digest covers. It cannot tell them apart."""
    request, params = now.request, json.loads(part.params)
    folders = request.builder.sources.code_folders
    code = [
        name for each in part.targets for name in source.files_of(each, folders, request.payload) or [each]
    ]
    if (group, part.content) in request.payload.files:
        return [str(params["path"]), *code]
    return [*code, *(str(params[name]) for name in json.loads(part.private))]


def _check_searched(sweep: StoredSweep, now: Replanned) -> None:
    """A search is too slow to repeat here, so its cells need only have digests that today's code has."""
    if not (rows := [row for row in sweep.rows if now.is_searched(row)]):
        return
    contents = {each.content for each in now.options()} | {each.content for each in now.parts()}
    versions = {0, *sweep.versions.values()}
    known = {Part("", "", content=each, version=n).stored_content for each in contents for n in versions}
    for row in rows:
        if not known.issuperset(wrap(row["learner_content"] + row["problem_content"], 16)):
            raise InputError(
                f"A search found the cell {in_words(row)}. Its plug-in has changed since the sweep ran, "
                "or it reads a file that no other grid reads, which cannot be checked."
            )
