"""Lists, reads and removes the two files of each shard, while other commands may be doing the same."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from lagbandit.store import shards
from lagbandit.store.folder import Folder
from lagbandit.store.shards import Shard

log = logging.getLogger("lagbandit")
T = TypeVar("T")
R = TypeVar("R")

SMALL = 4 << 20  # bytes in a shard's two files, below which it may be merged with others
THREADS = 8  # that wait for files at once


class ShardFiles(NamedTuple):
    """What a listing of the folder says of a shard."""

    name: str
    size: int  # of its traces, in bytes
    facts: dict[str, int]  # the size of each file in facts/ that is about it. Format 1 has none.

    @property
    def total_size(self) -> int:
        return self.size + sum(self.facts.values())

    @property
    def is_small(self) -> bool:
        return self.total_size < SMALL


def listing(folder: Folder) -> dict[str, ShardFiles]:
    """Returns the folder's shards by name. Some may be gone by the time they are read.

    A listing is not atomic: beside a compaction it can miss both the old shards and the new one. That one is
    there before the listing ends, so a second listing has it. Facts are written first, and so listed last.
    """
    sizes = folder.sizes("traces") | folder.sizes("traces")
    found = {name: ShardFiles(name, size, {}) for name, size in sizes.items() if shards.NAME.fullmatch(name)}
    for facts_name, size in folder.sizes("facts").items():
        if (name := shards.described_by(facts_name)) in found:
            found[name].facts[facts_name] = size
    return found


def read_facts(folder: Folder, files: ShardFiles) -> Shard | None:
    """Returns the shard's description, or None if it has no sound file in facts/."""
    for facts_name in files.facts:
        shard = Shard(files.name, folder.read(facts_name) or b"")
        if shard.facts_name == facts_name:
            return shard
    return None


def delete(folder: Folder, files: ShardFiles) -> None:
    for name in (files.name, *files.facts):
        folder.delete(name)


def set_aside(folder: Folder, files: ShardFiles) -> None:
    """Moves a damaged shard to damaged/, unless another command has just done so."""
    if (data := folder.read(files.name)) is not None:
        log.warning(
            "%s/%s is damaged, or its file in facts/ is. Moving it to damaged/ to compute it again.",
            folder.url,
            files.name,
        )
        folder.write(files.name.replace("traces/", "damaged/"), data)
    delete(folder, files)


def in_parallel(action: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Returns the action's result for each item. After an error or an interrupt, no more are begun."""
    threads = ThreadPoolExecutor(THREADS)
    try:
        return list(threads.map(action, items))
    finally:
        threads.shutdown(cancel_futures=True)
