"""Tries a bundle before it is written: unpacks it in an empty folder, plans it and plays a few seeds there.

That finds what the stored digests cannot, such as a file that a library read unseen.
"""

import os
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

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
SECONDS = 20  # after which only the cells that must be tried are played
LISTED = 5  # failures
ADVICE = (
    "If a plug-in reads a file in the working folder unseen, add that with --include. If the file is "
    "elsewhere, give its path to a parameter of the plug-in in an override, and run the sweep again."
)


class Trial(NamedTuple):
    ids: dict[str, str]  # for each stored cell, its id in the bundle
    played: int  # the cells whose first seed was played


def try_out(sweep: StoredSweep, layout: Layout, command: Invocation) -> Trial:
    """Raises InputError unless the bundle works, as far as it is tried."""
    rows = {cell_key(row, layout.moved): row for row in sweep.rows}
    with _unpacked(layout, sweep), one_command():
        try:
            there = Replanned.of(command)
        except InputError as error:
            raise InputError(f"In an empty folder the bundle would fail: {error} {ADVICE}") from None
        rows = {key: row for key, row in rows.items() if not there.is_searched(row)}
        for key in rows.keys() - there.cells.keys():
            raise InputError(f"In an empty folder the bundle would lack the cell {in_words(rows[key])}.")
        played, failures, deadline = 0, dict[str, None](), time.monotonic() + SECONDS
        needed, others = _sample(rows, there)
        for key in [*needed, *others]:
            if played >= len(needed) and (failures or time.monotonic() > deadline):
                break
            played += 1
            if failure := _failure(there, key, rows[key], sweep.stored.traces):
                failures[failure] = None
            if len(failures) == LISTED:
                break
        if failures:
            raise InputError("\n".join([*failures, ADVICE]))
    return Trial({row["cell"]: there.cells[key].cell.id for key, row in rows.items()}, played)


@contextmanager
def _unpacked(layout: Layout, sweep: StoredSweep) -> Iterator[None]:
    """Unpacks the bundle where neither `..` nor a plug-in's `~` leads to the user's files."""
    reads_home = any(each[:2] == ("variable", "HOME") for each in sweep.inputs) and "HOME" in os.environ
    variables = ({"HOME": "../home"} if reads_home else {}) | layout.variables
    before = {name: os.environ[name] for name in variables}
    with TemporaryDirectory(prefix="lagbandit-") as folder, chdir(mkdtemp(dir=folder)):
        for place in (*layout.folders, *map(os.path.dirname, layout.files)):
            Path(place).mkdir(parents=True, exist_ok=True)
        for place, data in layout.files.items():
            Path(place).write_bytes(data)
        os.environ.update({name: os.path.abspath(place) for name, place in variables.items()})
        try:
            yield
        finally:
            os.environ.update(before)


def _sample(rows: dict[str, Row], there: Replanned) -> tuple[list[str], list[str]]:
    """Returns the cells that must be tried, and the other cells of plug-ins and input files, cheapest first.

    The former are the cheapest of all, and of each input file or plug-in with each value of its parameters.
    """
    cheapest: dict[object, str] = {}
    of_user = []
    for key in sorted(rows, key=lambda key: rows[key]["seed_seconds"]):
        cell = there.cells[key].cell
        cheapest.setdefault("of all", key)
        for part in cell.parts.values():
            if part.content:
                cheapest.setdefault((part.target, part.content, part.params), key)
                of_user.append(key)
    needed = dict.fromkeys(cheapest.values())
    return list(needed), [key for key in dict.fromkeys(of_user) if key not in needed]


def _failure(there: Replanned, key: str, row: Row, traces: pl.LazyFrame) -> str | None:
    """Plays a cell's first seed, and says what is wrong unless it gives the stored trace."""
    try:
        played = CellPlayer().play(there.cells[key].cell, range(1), there.request.payload, confirm=False)
    except Exception as error:  # a plug-in may raise anything
        return f"In an empty folder, {in_words(row)} fails: {one_line(error)}."
    for each in played.facts.get("inputs", ()):
        if (path := users_file(Input(**each))) and not path.is_relative_to(Path.cwd()):
            raise InputError(
                f"A plug-in reads {each['name']}, which it would not find on another machine. {NOT_MOVABLE}"
            )
    stored = traces.filter(cell=row["cell"], seed=0).sort("t").select(COMPARED).collect()
    if not all(np.array_equal(played.traces[name], stored[name], equal_nan=True) for name in COMPARED):
        return (
            f"In an empty folder, {in_words(row)} gives another trace than is stored. A variable, a package "
            "or a file may have changed since the sweep ran."
        )
    return None
