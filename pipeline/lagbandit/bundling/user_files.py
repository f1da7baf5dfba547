"""Gathers what a sweep needs of the user's: its YAML, the source of its plug-ins, and its input files."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from lagbandit.bundling.layout import Layout, absolute
from lagbandit.bundling.replanning import Replanned, config_dirs
from lagbandit.bundling.stored_sweep import StoredSweep
from lagbandit.config.axes import from_overrides
from lagbandit.config.composing import resolved
from lagbandit.errors import InputError
from lagbandit.invocation import Invocation
from lagbandit.plugins.inputs import Input
from lagbandit.plugins.installed import is_installed

OUT = "results/reproduced"  # of the referee
SYSTEM = ("/etc/", "/usr/share/", "/usr/lib/")  # libraries read files there, which every machine has
NOT_MOVABLE = "Name it in an override or in YAML, or keep it in the working folder, and run the sweep again."


def gather(sweep: StoredSweep, now: Replanned, included: Sequence[str]) -> tuple[Layout, Invocation]:
    """Returns the files in their places, and the command that runs the sweep from there."""
    layout, command = Layout(set(map(absolute, included))), sweep.command
    inputs = {path: each for each in sweep.inputs if (path := users_file(each))}
    _add_modules(layout, now)
    named = _add_parameters(layout, now, set(inputs))
    for path in sorted(inputs.keys() - named):
        _add_input(layout, path, inputs[path].name, sweep)

    must_be_written = set(layout.moved)
    folders = [
        layout.own_place(path) or layout.external(path) for path in map(absolute, config_dirs(command))
    ]
    layout.folders.update(folders)
    paths = _study_file(layout, command, now)
    for folder, place in zip(now.request.builder.sources.dirs, folders, strict=True):
        paths |= {f"{place}/{file.relative_to(folder)}": absolute(file) for file in yaml_files(folder, now)}
    texts = {place: _text(path) for place, path in paths.items()}
    for written in sorted(must_be_written):
        if not any(written in text for text in (*texts.values(), *command.overrides)):
            raise InputError(f"The path {written} would not be found on another machine. {NOT_MOVABLE}")
    for place, text in texts.items():
        layout.add(place, paths[place], layout.relocated(text).encode())
    for name in included:
        _add_included(layout, name)

    command = replace(command, overrides=tuple(map(layout.relocated, command.overrides)))
    command = command.with_overrides(out=OUT).without_flags("--config-dir").with_flags(config_dir=folders)
    return layout, command


def users_file(read: Input) -> Path | None:
    """Returns the path of a file that a plug-in read, unless it is the system's or an installed package's."""
    if read.kind != "file" or read.name.startswith(SYSTEM):
        return None
    path = Path(os.path.abspath(os.path.expandvars(read.name)))
    return None if is_installed(path) else path


def _add_modules(layout: Layout, now: Replanned) -> None:
    """Adds the source that was hashed. A module that the referee would not find goes to the root."""
    payload, searched = now.request.payload, set(map(absolute, now.request.builder.sources.code_folders))
    for relative, source in payload.modules.items():
        folder = next(path for path in map(absolute, payload.folders) if (path / relative).is_file())
        place = layout.own_place(folder) if folder in searched else None
        if place is None:
            place = layout.roots[folder] = "."
        layout.add(f"{place}/{relative}", folder / relative, source.encode())


def _add_parameters(layout: Layout, now: Replanned, inputs: set[Path]) -> set[Path]:
    """Adds the files that parameters name, and those that were read in folders that they name."""
    added, files = set(), now.request.payload.files
    pairs = []
    for part in now.parts():
        params, arguments = json.loads(part.params), part.arguments
        if ("losses", part.content) in files or ("delays", part.content) in files:
            pairs.append((str(params["path"]), str(arguments["path"]), True))
        if part.targets:
            pairs += [(written, value, False) for written, value in _texts(params, arguments) if value]
    for written, value, is_read_whole in dict.fromkeys(pairs):
        if not (path := absolute(value)).name:  # "/" is a separator
            continue
        within = [path] if is_read_whole else [each for each in sorted(inputs) if each.is_relative_to(path)]
        for each in within:
            layout.add_path(f"{layout.place_of(written, path)}/{each.relative_to(path)}", each)
        added.update(within)
    return added


def _texts(written: Any, value: Any) -> Iterator[tuple[str, str]]:
    """Yields each text among some parameters: as it is stored, and as the plug-in gets it."""
    match written, value:
        case str(), str():
            yield written, value
        case dict(), dict():
            yield from (pair for key in written for pair in _texts(written[key], value.get(key)))
        case list(), list():
            yield from (pair for items in zip(written, value, strict=False) for pair in _texts(*items))


def _add_input(layout: Layout, path: Path, name: str, sweep: StoredSweep) -> None:
    """Adds a file that a plug-in found by itself: through a variable, beside another file, or from here."""
    own = layout.own_place(path)

    def leads_to_it(folder: Path) -> bool:
        """A folder around the working folder, such as the home folder, says nothing about a file in that."""
        return path.is_relative_to(folder) and not (own and folder in Path.cwd().parents)

    variables = (each.name for each in sweep.inputs if each.kind == "variable" and os.environ.get(each.name))
    starts = {absolute(os.environ[variable]): variable for variable in variables}
    folders = filter(leads_to_it, [*starts, *layout.roots])
    nearest = max(folders, key=lambda folder: len(folder.parts), default=None)
    places = [own] if own and (nearest not in starts or nearest == Path.cwd()) else []
    if nearest in starts:
        places.append(f"{layout.place_for_variable(starts[nearest], nearest)}/{path.relative_to(nearest)}")
    elif nearest:
        places.append(f"{layout.roots[nearest]}/{path.relative_to(nearest)}")
    if not places:
        raise InputError(f"A plug-in reads {name}, which it would not find on another machine. {NOT_MOVABLE}")
    for place in places:
        layout.add_path(place, path)


def _add_included(layout: Layout, name: str) -> None:
    """Adds what --include names. Outside the working folder, it can only allow what the sweep needs."""
    path = absolute(name)
    if not path.exists():
        raise InputError(f"--include {name} is not a file or a folder.")
    if place := layout.own_place(path):
        if place not in layout.files:  # where it is YAML, its paths have been rewritten
            layout.add_path(place, path)
    elif not any(each.is_relative_to(path) for each in layout.sources):
        raise InputError(f"--include {name} is outside the working folder. {NOT_MOVABLE}")


def _study_file(layout: Layout, command: Invocation, now: Replanned) -> dict[str, Path]:
    """Returns a study that was given by its path, by its place."""
    (written,) = from_overrides(command.overrides, now.request.builder.sources).get("study", [None])
    name = str(resolved("study", "study", {"study": written}))
    if not name.lower().endswith((".yaml", ".yml")):
        return {}
    return {layout.place_of(written, absolute(name)): absolute(name)}


def yaml_files(folder: Path, now: Replanned) -> list[Path]:
    """Returns the files of a config folder that the command uses, and those in their `defaults` lists."""
    used = {f"{option.group}/{option.name}" for option in now.options()} | {f"study/{now.request.study.name}"}
    files = [path for name in sorted(used) if (path := folder / f"{name}.yaml").is_file()]
    for file in files:  # which grows
        content = yaml.load(_text(file), yaml.BaseLoader)
        if isinstance(content, dict) and "defaults" in content:
            words = {word.removesuffix(".yaml") for word in re.findall(r"[\w.-]+", str(content["defaults"]))}
            files += [each for each in folder.rglob("*.yaml") if each.stem in words and each not in files]
    return files


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")
