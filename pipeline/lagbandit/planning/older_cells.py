"""Finds today's cell for an id that an older release stored, since ids change with `cell.REVISION`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from lagbandit.cell import REVISION
from lagbandit.config.cell_builder import Planned
from lagbandit.config.sources import PARTS
from lagbandit.store.folder import Folder
from lagbandit.store.reading import read

_SAME = (*PARTS, "arms", "horizon", "root_seed", "instance", "switches")


def successors(cell: str, out: str, planned: Iterable[Planned]) -> list[str]:
    """Returns the ids of the planned cells that play what this older cell of the folder `out` played."""
    folder = Folder(out)
    if not folder.holds_results() or not folder.dated("sweeps"):
        return []
    older = read(out, everything=True).cells.filter(pl.col("revision").ne_missing(REVISION), cell=cell)
    return [each.cell.id for row in older.to_dicts() for each in planned if _plays_alike(row, each.row())]


def _plays_alike(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """A later release may have added parameters, so only those that both cells have are compared."""
    pairs = [(json.loads(old[f"{group}_params"]), json.loads(new[f"{group}_params"])) for group in PARTS]
    return all(old[column] == new[column] for column in _SAME) and all(
        before[name] == after[name] for before, after in pairs for name in before.keys() & after.keys()
    )
