"""Show how far the latest sweep in a results folder has come. It works during a run, and changes nothing."""

from argparse import ArgumentParser, Namespace

import polars as pl
from rich.console import Console

from lagbandit.commands import exit_status
from lagbandit.invocation import command_line
from lagbandit.store.reading import read

LISTED = 10


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="DIR", help="a results folder, or s3://bucket/prefix")


def main(args: Namespace, console: Console) -> int:
    stored = read(args.out)
    cells = stored.cells
    failed = cells.filter(pl.col("error").is_not_null())
    unfinished = cells.filter(pl.col("error").is_null(), pl.col("seeds") < pl.col("seeds_wanted"))
    done = cells.height - failed.height - unfinished.height
    console.out(
        f"Sweep: {command_line(stored.about.command) or 'started from Python'}\nBegun: {stored.about.started}"
    )
    console.out(
        f"Cells: {done:,} of {len(cells):,} done, {len(unfinished):,} unfinished, {len(failed):,} failed"
    )
    console.out(f"Seeds: {cells['seeds'].sum():,} of {cells['seeds_wanted'].sum():,}")
    if stored.other_cells:
        advice = "`lagbandit report --all` adds those of earlier sweeps"
        console.out(f"Also stored: {stored.other_cells:,} cells outside this sweep. {advice}.")
    for name in stored.damaged:
        console.out(f"Damaged, and left for the next run to recompute: {name}")
    for state, frame in (("Failed", failed), ("Unfinished", unfinished)):
        for row in frame.head(LISTED).iter_rows(named=True):
            cell = "{cell} ({learner}, {losses}, {delays}, K={arms}, T={horizon:,})".format(**row)
            console.out(
                f"{state}: {cell}: " + (row["error"] or "{seeds} of {seeds_wanted} seeds".format(**row))
            )
        if frame.height > LISTED:
            console.out(f"{state}: {frame.height - LISTED:,} more")
    return exit_status.of_outcome(failed=failed.height > 0)
