"""Turns a search's games into tables, commands and studies that replay them, and summaries to draw."""

import json
from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from lagbandit.analysis.claims import flags_of
from lagbandit.analysis.search.behaviour import GameSummary
from lagbandit.config.description import full_config
from lagbandit.config.request import Request
from lagbandit.config.settings import MOST_CONFIDENCE
from lagbandit.config.sources import defaults
from lagbandit.config.study import Grid
from lagbandit.engine.contract import Learner
from lagbandit.engine.simulation import Simulation
from lagbandit.invocation import Invocation, override, spelled, with_variables
from lagbandit.search.adaptive_adversary import COPIES, mean_play
from lagbandit.store.folder import Folder, checksum
from lagbandit.worlds.environment import SharedTable
from lagbandit.worlds.game import Game

MOST_ENTRIES = 10**8  # of a table that is written out or drawn
STRETCHES, WATCHED_SEEDS = 1024, 32
ALL_GAMES = "study/worst_case_all.yaml"
LONGEST_COMMAND = 600  # characters. A longer recipe is replayed from a study's file.


def is_table(game: Game) -> bool:
    """Returns whether the game is one table and one column of delays, and small enough to hold."""
    plain = isinstance(game.environment, SharedTable) and not game.kind.own_arrivals
    return plain and game.arms * game.horizon <= MOST_ENTRIES


def table_files(game: Game) -> Iterator[tuple[str, bytes]]:
    """Yields the names and contents of the files from which `losses=file` and `delays=file` replay it."""
    losses = np.concatenate(list(game.blocks()))
    columns = {f"arm_{arm + 1}": losses[:, arm] for arm in range(game.arms)}
    for name, table in (("losses", columns), ("delays", {"delay": game.delays.astype(np.int64)})):
        pq.write_table(pa.table(table), buffer := BytesIO())
        yield f"hardest/{name}.parquet", buffer.getvalue()


def replay_command(request: Request, grid: Grid, confidence: float, out: str) -> str:
    """Returns the command that plays this confirming run again, or "" if it played a Python object.

    A long recipe is saved in `out` under its checksum, so that no later search can change what it plays.
    """
    if request.invocation is None:
        return ""
    overrides = [override(key, values) for key, values in grid.axes.items()]
    if confidence != defaults()["confidence"]:
        overrides.append(override("confidence", [min(confidence, MOST_CONFIDENCE)]))
    command = Invocation("run", tuple(overrides)).with_flags(**flags_of(grid.claims))
    # A study can be read only from a disk.
    if len(str(command)) > LONGEST_COMMAND and not Folder(out).remote:
        study = study_file("A game that a search found", confidence, [grid])
        Folder(out).write(name := f"study/game_{checksum(study)[:16]}.yaml", study)
        given = full_config(request) if "${" in str(request.typed_out) else ""
        path = f"{with_variables(out.rstrip('/'), given)}/{name}"
        command = Invocation("run").with_overrides(study=spelled(path))
    return str(command.with_flags(config_dir=request.builder.sources.dirs))


def study_file(title: str, confidence: float, grids: Sequence[Grid]) -> bytes:
    """Returns the YAML of a study with these grids."""
    listed = []
    for grid in grids:
        keys = {
            key: values if isinstance(values[0], list) else values[0] for key, values in grid.axes.items()
        }
        claims = {claim.name: claim.formula for claim in grid.claims}
        listed.append({"name": grid.name, **keys} | ({"claims": claims} if claims else {}))
    plain = json.loads(
        json.dumps(
            {"title": title, "confidence": min(confidence, MOST_CONFIDENCE), "grids": listed}, default=repr
        )
    )
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=1000).encode()


def game_summary(simulation: Simulation, seeds: int) -> GameSummary:
    """Returns the game and the learner's play in stretches of rounds, from at most `seeds` seeds."""
    game, seeds = (
        simulation.game,
        min(seeds, WATCHED_SEEDS if issubclass(simulation.cls, Learner) else COPIES),
    )
    stretches = min(game.horizon, STRETCHES)
    starts = -(-np.arange(stretches) * game.horizon // stretches)
    ends = np.append(starts[1:], game.horizon)

    def spread(values: np.ndarray) -> np.ndarray:
        means = (np.add.reduceat(values, starts).T / (ends - starts)).T
        return np.stack([np.minimum.reduceat(values, starts), means, np.maximum.reduceat(values, starts)], 1)

    table = np.concatenate(list(game.blocks()))
    untied = np.flatnonzero(table.min(axis=1) < table.max(axis=1))
    new_best = untied[1:][np.diff(table.argmin(axis=1)[untied]) != 0]
    changes = np.bincount(new_best * stretches // game.horizon, minlength=stretches)
    losses, delays = spread(table), spread(game.delays.astype(float))
    return GameSummary(ends, losses, delays, changes, *mean_play(simulation, stretches, seeds), seeds)
