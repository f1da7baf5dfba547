"""Plans a stored `run` command again, from the files in the working folder. Nothing is simulated."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from lagbandit.cell import Part, short_digest
from lagbandit.config.cell_builder import Planned
from lagbandit.config.options import Option
from lagbandit.config.request import Arguments, Request, read_request
from lagbandit.config.sources import PARTS
from lagbandit.invocation import Invocation
from lagbandit.planning.cells import plan
from lagbandit.store.schema import PLAN

Row = dict[str, Any]  # of a plan
Moved = Mapping[str, str]  # for a path as the user wrote it, its place in the bundle

# The columns of a plan that do not say what a cell plays, or that depend on a plug-in's version.
NOT_IN_KEY = {"cell", "revision", "learner_content", "problem_content", "claims"}
NOT_IN_KEY |= {"seeds_wanted", "first_seeds", "seed_seconds", "pruned"}


def cell_key(row: Row, moved: Moved | None = None) -> str:
    """Returns what stands for a cell in a bundle. An id will not do: it changes with a path or a version."""
    described = {column: row[column] for column in PLAN if column not in NOT_IN_KEY}
    params = {name: with_moved(json.loads(row[name]), moved or {}) for name in (f"{g}_params" for g in PARTS)}
    return short_digest(json.dumps(described | params | {"grids": row["grids"][0]}, sort_keys=True))


def with_moved(value: Any, moved: Moved) -> Any:
    """Returns a value of JSON with the new place of each path that has moved."""
    if isinstance(value, dict):
        return {key: with_moved(item, moved) for key, item in value.items()}
    if isinstance(value, list):
        return [with_moved(item, moved) for item in value]
    return moved.get(value, value) if isinstance(value, str) else value


def in_words(row: Row) -> str:
    return "{learner} on {losses}, {delays}, K={arms}, T={horizon:,}".format(**row)


@dataclass(frozen=True)
class Replanned:
    """A command's request and cells. The cells that a search would find are left out."""

    request: Request
    cells: dict[str, Planned]  # by `cell_key`

    @classmethod
    def of(cls, command: Invocation) -> Self:
        """The command's other flags are not read, since they only add claims."""
        arguments = Arguments(command.overrides, config_dirs(command))
        request = read_request("run", arguments, default_study="paper")
        planned = plan(request, request.unsearched_grids)
        return cls(request, {cell_key(each.row()): each for each in planned})

    def is_searched(self, row: Row) -> bool:
        """Whether a stored cell was found by a search."""
        return any(grid.search and grid.name == row["grids"][0] for grid in self.request.grids)

    def parts(self) -> list[Part]:
        """Returns every learner, loss model and delay model, also those of cells that were merged."""
        request = self.request
        cells = (each.cell for grid in request.unsearched_grids for each in request.builder.cells(grid))
        return list(dict.fromkeys(part for cell in cells for part in cell.parts.values()))

    def options(self) -> set[Option]:
        """Returns every option that the command loads. It loads some only to check a study's parameters."""
        request = self.request
        loaded = [(group, grid) for group in PARTS for grid in request.grids]
        loaded += [(key.partition(".")[0], grid) for key, grids in request.study.parameters for grid in grids]
        options = (each for group, grid in loaded for each in request.builder.options(group, grid.axes))
        return {each for option in options for each in _with_bases(option)}


def config_dirs(command: Invocation) -> list[str]:
    return [str(value) for flag, value in command.flags if flag == "--config-dir"]


def _with_bases(option: Option | None) -> Iterator[Option]:
    while option:
        yield option
        option = option.base
