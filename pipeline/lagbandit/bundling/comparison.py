"""What `bundle --check` does: compares the traces of a results folder with the digests of a bundle."""

import logging
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from lagbandit.analysis.formatting import counted
from lagbandit.bundling import trace_digests
from lagbandit.bundling.manifest import Manifest
from lagbandit.bundling.replanning import Replanned, Row, cell_key
from lagbandit.bundling.stored_sweep import run_command
from lagbandit.errors import InputError
from lagbandit.invocation import command_line
from lagbandit.planning.completing import complete_unpublished, runner_for
from lagbandit.store import reading
from lagbandit.store.schema import PLAN, Stored, Sweep

log = logging.getLogger("lagbandit")


class Comparison(NamedTuple):
    different: list[Row]
    lacking: list[Row]  # cells that have fewer seeds than the author's. `error` says why, if one failed.
    versions: dict[str, tuple[str, str]]  # the author's and the referee's, where they differ


def compare(out: str, manifest: Manifest) -> Comparison:
    """Compares the latest sweep in `out`. It first plays any seeds that only the author's run added."""
    sweep = reading.published(reading.existing(out))
    rows = {cell_key(row): row for row in sweep.plan.to_dicts()}
    if absent := manifest.cells.keys() - rows.keys():
        raise InputError(
            f"The latest sweep in {out} lacks {len(absent):,} of the bundle's "
            f"{counted(len(manifest.cells), 'cell')}. Run this first: {command_line(manifest.command)}"
        )
    plan: list[Row] = [rows[key] | {"seeds_wanted": cell.seeds} for key, cell in manifest.cells.items()]
    wanted = Sweep(sweep.about, pl.DataFrame(plan, PLAN))
    stored = reading.read(out, wanted)
    if short := [row for row in _lacking(stored) if not row["error"]]:
        _add_seeds(out, sweep, short)
        stored = reading.read(out, wanted)

    lacking, seeds = _lacking(stored), {row["cell"]: row["seeds_wanted"] for row in plan}
    ours = trace_digests.digests(stored.traces, seeds, manifest.columns)
    skipped = {row["cell"] for row in lacking}
    different = [
        row
        for row, cell in zip(plan, manifest.cells.values(), strict=True)
        if row["cell"] not in skipped and ours[row["cell"]] != cell.digest
    ]
    versions = {name: (each, sweep.about.versions.get(name, "")) for name, each in manifest.versions.items()}
    return Comparison(
        different, lacking, {name: pair for name, pair in versions.items() if len(set(pair)) > 1}
    )


def _lacking(stored: Stored) -> list[Row]:
    cells = stored.cells.select(*PLAN, "seeds", "error")
    return list(cells.filter(pl.col("seeds") < pl.col("seeds_wanted")).to_dicts())


def _add_seeds(out: str, sweep: Sweep, rows: list[Row]) -> None:
    """Seeds on demand go to cells of equal cost in the order of their ids, which a bundle may change."""
    now, seeds = Replanned.of(run_command(sweep.about)), {cell_key(row): row["seeds_wanted"] for row in rows}
    if planned := [replace(each, seeds=seeds[key]) for key, each in now.cells.items() if key in seeds]:
        log.info("Playing the seeds that the author has and you lack, in %s.", counted(len(planned), "cell"))
        with runner_for(now.request, out) as runner:
            complete_unpublished(runner, out, sweep.about, planned)
