"""Show how far the latest sweep in a results folder has come. It works during a run, and changes nothing."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import polars as pl
from rich.console import Console

from lagbandit.commands import exit_status
from lagbandit.invocation import command_line
from lagbandit.store.inventory import Inventory
from lagbandit.store.pace import pace
from lagbandit.store.progress import progress
from lagbandit.store.reading import existing, published
from lagbandit.store.schema import IS_PRUNED, Sweep

LISTED = 10


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="DIR", help="a results folder, or s3://bucket/prefix")


def main(args: Namespace, console: Console) -> int:
    folder = existing(args.out)
    sweep, inventory = published(folder), Inventory(folder)
    inventory.refresh()
    stored = progress(inventory, sweep.plan)
    cells = sweep.plan.hstack(stored.cells)
    failed = cells.filter(pl.col("error").is_not_null())
    lacking = cells.filter(pl.col("error").is_null(), pl.col("seeds") < pl.col("seeds_wanted"))
    unfinished, pruned = lacking.filter(~IS_PRUNED), lacking.filter(IS_PRUNED).height
    done = cells.height - failed.height - lacking.height
    state = (
        "unfinished" if len(unfinished) else "finished, but some cells failed" if len(failed) else "finished"
    )
    console.out(f"The sweep is {'partly pruned' if pruned and state == 'finished' else state}.", style="bold")
    console.out(
        f"Cells: {done:,} of {len(cells):,} done, {len(unfinished):,} unfinished, {len(failed):,} failed"
        + (f", {pruned:,} pruned" if pruned else "")
    )
    console.out(f"Seeds: {cells['seeds'].sum():,} of {cells['seeds_wanted'].sum():,}")
    console.out(_timing(stored.spans, unfinished, sweep))
    console.out(f"Sweep: {command_line(sweep.about.command) or 'started from Python'}")
    console.out(f"Begun: {sweep.about.started}")
    if stored.other_cells:
        advice = "`lagbandit report --all` adds those of earlier sweeps"
        console.out(f"Also stored: {stored.other_cells:,} cells outside this sweep. {advice}.")
    for name in sorted(inventory.damaged):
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


def _timing(spans: pl.DataFrame, unfinished: pl.DataFrame, sweep: Sweep) -> str:
    """Returns when a shard last came and, if work is left, the rate and the time left."""
    if spans.is_empty():
        return "Last shard: none yet"
    now, started = time.time(), 0.0
    with suppress(ValueError):  # a user may have edited latest.json
        started = datetime.fromisoformat(sweep.about.started).timestamp()
    last, rate, left = pace(spans, sweep.plan, unfinished, started, now)
    when = datetime.fromtimestamp(last, UTC).isoformat(timespec="seconds")
    text = f"Last shard: {when}, {timedelta(seconds=round(max(0, now - last)))} ago"
    if unfinished.is_empty():
        return text
    if rate is None or left is None:
        return f"{text}\nRate and time left: unknown, since too few shards have come lately"
    return f"{text}\nRate: {_per_time(rate)}\nTime left: about {timedelta(seconds=round(left))}"


def _per_time(rate: float) -> str:
    return f"{rate:,.0f} seeds a second" if rate >= 10 else f"{3600 * rate:,.0f} seeds an hour"
