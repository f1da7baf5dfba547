"""Tries a bundle before it is written: unpacks it in an empty folder, plans it and plays a few seeds there.

That finds what the stored digests cannot, such as a file that a library read unseen.
"""

import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from lagbandit.bundling.layout import Layout
from lagbandit.bundling.replanning import Replanned, Row, cell_key, in_words
from lagbandit.bundling.stored_sweep import StoredSweep
from lagbandit.bundling.user_files import NOT_MOVABLE, users_file
from lagbandit.errors import InputError
from lagbandit.invocation import Invocation
from lagbandit.plugins.inputs import Input
from lagbandit.plugins.scope import one_command
from lagbandit.sweep.cell_player import CellPlayer
from lagbandit.sweep.worker import one_line

COMPARED = ("regret", "realised_regret")
ADVICE = "If a plug-in needs a file that lagbandit did not see it read, add that with --include."


def try_out(sweep: StoredSweep, layout: Layout, command: Invocation) -> dict[str, str]:
    """Raises InputError unless the bundle works. Returns the id that each stored cell has in it."""
    rows = {cell_key(row, layout.moved): row for row in sweep.rows}
    with _unpacked(layout), one_command():
        try:
            there = Replanned.of(command)
        except InputError as error:
            raise InputError(f"In an empty folder the bundle would fail: {error} {ADVICE}") from None
        rows = {key: row for key, row in rows.items() if not there.is_searched(row)}
        for key in rows.keys() - there.cells.keys():
            raise InputError(f"In an empty folder the bundle would lack the cell {in_words(rows[key])}.")
        for key in _sample(rows, there):
            _play(there, key, rows[key], sweep.stored.traces)
    return {row["cell"]: there.cells[key].cell.id for key, row in rows.items()}


@contextmanager
def _unpacked(layout: Layout) -> Iterator[None]:
    before = {name: os.environ[name] for name in layout.variables}
    with TemporaryDirectory(prefix="lagbandit-") as folder, chdir(folder):
        for place in (*layout.folders, *map(os.path.dirname, layout.files)):
            Path(place).mkdir(parents=True, exist_ok=True)
        for place, data in layout.files.items():
            Path(place).write_bytes(data)
        os.environ.update({name: os.path.abspath(place) for name, place in layout.variables.items()})
        try:
            yield
        finally:
            os.environ.update(before)


def _sample(rows: dict[str, Row], there: Replanned) -> list[str]:
    """Returns the cheapest cell of all, of each input file, and of each plug-in with its text parameters."""
    cheapest: dict[object, str] = {}
    for key in sorted(rows, key=lambda key: rows[key]["seed_seconds"], reverse=True):
        cell = there.cells[key].cell
        cheapest["of all"] = key
        for part in (cell.learner, cell.problem.losses, cell.problem.delays):
            if part.content:
                texts = [value for value in part.arguments.values() if isinstance(value, str | list | dict)]
                cheapest[part.target, part.content, repr(texts)] = key
    return list(dict.fromkeys(cheapest.values()))


def _play(there: Replanned, key: str, row: Row, traces: pl.LazyFrame) -> None:
    """Plays a cell's first seed, which must read only the bundle's files and give the stored trace."""
    try:
        played = CellPlayer().play(there.cells[key].cell, range(1), there.request.payload, confirm=False)
    except Exception as error:  # a plug-in may raise anything
        raise InputError(f"In an empty folder, {in_words(row)} fails: {one_line(error)}. {ADVICE}") from None
    for each in played.facts.get("inputs", ()):
        if (path := users_file(Input(**each))) and not path.is_relative_to(Path.cwd()):
            raise InputError(
                f"A plug-in reads {each['name']}, which it would not find on another machine. {NOT_MOVABLE}"
            )
    stored = traces.filter(cell=row["cell"], seed=0).sort("t").select(COMPARED).collect()
    if not all(np.array_equal(played.traces[name], stored[name], equal_nan=True) for name in COMPARED):
        raise InputError(
            f"In an empty folder, {in_words(row)} gives another trace than is stored. A variable, a package "
            f"or a file may have changed since the sweep ran. {ADVICE}"
        )
