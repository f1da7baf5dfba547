"""Decides which shard owns each stored seed. No lock is ever taken.

A retried task, two commands at once or an unfinished compaction can leave a seed in several shards. Its
copies are ranked by what their files say, so every command ranks them alike: first the one that was simulated
earliest (`written`), of those the one rewritten most often (`generation`), and then by the shard's name.

Invariant: a sound shard is deleted only when, for each of its seeds, the deleting command has written or has
checked a copy that ranks higher. A rewritten seed keeps its `written` and gets a higher `generation`, so it
does rank higher. Nothing ranks above the best copy that a seed has had so far, and so that copy is still
there, however many commands compact at once, however stale their views, and wherever they are killed.
"""

from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from operator import attrgetter

import polars as pl

from lagbandit.store.shards import Shard, all_spans

SEEDS = pl.col("seed_stop") - pl.col("seed_start")  # in a span


def seed_count(spans: pl.DataFrame) -> int:
    return int((spans["seed_stop"] - spans["seed_start"]).sum())


def without(seeds: range, taken: Sequence[range]) -> list[range]:
    """Returns the parts of `seeds` outside `taken`, which is sorted and has no overlaps."""
    parts, start = [], seeds.start
    for other in taken[bisect_right(taken, start, key=attrgetter("stop")) :]:
        if other.start >= seeds.stop:
            break
        parts.append(range(start, other.start))
        start = other.stop
    return [part for part in (*parts, range(start, seeds.stop)) if part]


def take(seeds: range, taken: list[range]) -> list[range]:
    """Returns what `without` does, and adds those parts to `taken`."""
    parts = without(seeds, taken)
    for part in parts:
        insort(taken, part, key=attrgetter("start"))
    return parts


def doubled_cells(spans: pl.DataFrame) -> pl.Series:
    """Returns the cells that have a seed in two of these spans."""
    cell, in_order = pl.col("cell"), spans.select("cell", "seed_start", "seed_stop").sort(pl.all())
    overlaps = (cell == cell.shift()) & (pl.col("seed_start") < pl.col("seed_stop").shift())
    return in_order.filter(overlaps)["cell"].unique()


def owned(shards: Iterable[Shard]) -> pl.DataFrame:
    """Returns the shards' spans, cut down to the seeds that each owns. A span may become several, or none."""
    spans = all_spans(shards)
    oldest_first = "written", "shard", "row", "seed_start"
    if (doubled := doubled_cells(spans)).is_empty():
        return spans.sort(oldest_first)
    is_doubled = pl.col("cell").is_in(doubled.implode())
    ranked = spans.filter(is_doubled).sort("written", -pl.col("generation"), "shard", "row")
    taken: dict[str, list[range]] = {}
    parts = [
        (index, part.start, part.stop)
        for index, (cell, start, stop) in enumerate(ranked["cell", "seed_start", "seed_stop"].iter_rows())
        for part in take(range(start, stop), taken.setdefault(cell, []))
    ]
    index, start, stop = pl.DataFrame(
        parts, dict.fromkeys(["index", "start", "stop"], pl.Int64), orient="row"
    )
    cut = ranked[index].with_columns(
        seed_start=start, seed_stop=stop, seconds=pl.col("seconds") * ((pl.lit(stop) - start) / SEEDS)
    )
    return pl.concat([spans.filter(~is_doubled), cut]).sort(oldest_first)
