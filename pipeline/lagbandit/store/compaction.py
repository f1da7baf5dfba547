"""Merges small shards, and removes seeds that are stored twice. Both keep the invariant of `ownership.py`.

A new shard is always written before those that it replaces are deleted.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from functools import partial
from random import Random
from threading import Event

import polars as pl

from lagbandit.store import format1, ownership, shard_files, shards
from lagbandit.store.folder import Folder
from lagbandit.store.inventory import Inventory
from lagbandit.store.ownership import seed_count
from lagbandit.store.shard_files import ShardFiles, in_parallel
from lagbandit.store.shards import Shard

log = logging.getLogger("lagbandit")

FEW = 32  # a folder with no more small shards than this is left as it is
MERGE_SHARDS, MERGE_BYTES = 128, 16 << 20  # the most that one merge reads, which bounds its time and memory
PASSES = 3  # at the end of a run: enough for millions of shards, yet an end while others keep writing
EVERY = 64  # new shards between two compactions during a run, on average


def tidy(inventory: Inventory) -> None:
    """Leaves the folder with few small shards and with each seed once, and the inventory up to date."""
    for _ in range(PASSES):
        if not compact(inventory.folder):
            break
    while True:
        inventory.refresh()
        inventory.repair()
        if not drop_doubles(inventory):
            return


def compact(folder: Folder, stopped: Callable[[], bool] = lambda: False) -> bool:
    """Merges the small shards once over, if there are more than a few. Returns whether there were."""
    groups = merges(shard_files.listing(folder).values())
    Random().shuffle(groups)  # so that two commands seldom work on the same group
    for group in groups:
        if not stopped():
            merge(folder, group)
    return bool(groups)


def merges(listed: Iterable[ShardFiles]) -> list[list[ShardFiles]]:
    """Returns the groups of small shards to merge next.

    No shard is more than half of its group's bytes. So a row is rewritten only as its shard about doubles,
    which it can do only a few times before it is no longer small.
    """
    small = sorted((files for files in listed if files.is_small), key=lambda files: files.total_size)
    if len(small) <= FEW:
        return []
    groups: list[list[ShardFiles]] = [[]]
    for files in small:
        if len(groups[-1]) == MERGE_SHARDS or _size(groups[-1]) + files.total_size > MERGE_BYTES:
            groups.append([])
        groups[-1].append(files)
    for group in groups:
        while group and 2 * group[-1].total_size > _size(group):
            group.pop()
    return [group for group in groups if len(group) > 1]


def merge(folder: Folder, group: list[ShardFiles]) -> None:
    """Replaces these shards with one. It sets aside any that are damaged, and skips any that have gone."""
    found = dict(filter(None, in_parallel(partial(_checked, folder), group)))
    if len(found) < 2:
        return
    merged, names = rewritten(found, ownership.owned(found)), [shard.name for shard in found]
    if folder.exists(names[0]):  # or else another command has just merged them, and a second copy is waste
        shards.save(folder, *merged)
        in_parallel(partial(shard_files.delete, folder), [files for files in group if files.name in names])


def drop_doubles(inventory: Inventory) -> bool:
    """Rewrites each shard without the seeds that it does not own. Returns whether there were any such."""
    spans, owned = shards.all_spans(inventory.shards.values()), inventory.owned()
    if seed_count(spans) == seed_count(owned):
        return False
    doubled = pl.col("cell").is_in(ownership.doubled_cells(spans).implode())
    owners = owned.filter(doubled)["shard"].unique()
    if not all(in_parallel(lambda name: bool(inventory.read(name)), owners)):
        return True  # a seed is never given up for a damaged copy
    kept = owned.partition_by("shard", as_dict=True)
    for name in spans.filter(doubled)["shard"].unique().sort():
        shard, keep = inventory.shards[name], kept.get((name,), owned.clear())
        if seed_count(keep) == seed_count(shard.spans):
            continue
        if not keep.is_empty():
            if not (data := inventory.read(name)):
                continue
            shards.save(inventory.folder, *rewritten({shard: data}, keep))
        shard_files.delete(inventory.folder, inventory.files[name])
    return True


@contextmanager
def in_background(folder: Folder, stopped: Callable[[], bool]) -> Iterator[Callable[[], None]]:
    """Compacts in a thread. The context gives a function to call for each new shard, which never waits.

    Each call starts a compaction with a small probability. So the folder is compacted once in about `EVERY`
    shards, whether one command writes them or the thousand tasks of a job array, which then seldom collide.
    """
    folder, ended, chance = copy(folder), Event(), Random()
    folder.patient = False  # `tidy` does the waiting, and reports an error that lasts
    running: Future[None] | None = None

    def attempt() -> None:
        try:
            compact(folder, lambda: ended.is_set() or stopped())
        except Exception:
            log.debug("A compaction failed, and is left for later.", exc_info=True)

    def shard_stored() -> None:
        nonlocal running
        if chance.randrange(EVERY) == 0 and (running is None or running.done()):
            running = thread.submit(attempt)

    with ThreadPoolExecutor(1) as thread:
        try:
            yield shard_stored
        finally:
            ended.set()


def _checked(folder: Folder, files: ShardFiles) -> tuple[Shard, bytes] | None:
    """Returns a shard with its traces, or None if it has gone or is damaged."""
    shard, data = shard_files.read_facts(folder, files), folder.read(files.name)
    if data is None:
        return None
    if files.name == shards.name_of(data) and (shard := shard or format1.shard_from_footer(data)):
        return shard, data
    shard_files.set_aside(folder, files)
    return None


def rewritten(old: Mapping[Shard, bytes], keep: pl.DataFrame) -> tuple[Shard, bytes]:
    """Returns one shard with the spans in `keep`, and with every column that any of the old ones has.

    Polars streams the rows through, so few of them are decoded at a time.
    """
    by_name, traces, facts = {shard.name: shard for shard in old}, [], []
    for (name,), spans in keep.partition_by("shard", as_dict=True).items():
        shard = by_name[name]
        its_traces, its_facts = pl.scan_parquet(old[shard]), pl.scan_parquet(shard.facts)
        if seed_count(spans) < seed_count(shard.spans):
            its_traces = shards.rows_in(its_traces, spans)
            cut = spans.lazy().select("row", "seed_start", "seed_stop", "seconds")
            its_facts = its_facts.with_row_index("row").update(cut, on="row", how="inner").drop("row")
        traces.append(its_traces)
        facts.append(its_facts)
    data = shards.encode_traces(pl.concat(traces, how="diagonal_relaxed"))
    generation = 1 + max(keep["generation"])
    return shards.describe(data, pl.concat(facts, how="diagonal_relaxed"), generation), data


def _size(group: list[ShardFiles]) -> int:
    return sum(files.total_size for files in group)
