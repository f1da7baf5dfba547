"""Which seeds a folder holds, and which shard speaks for each. No lock is ever taken.

A retried task, or two commands at once, can store a seed twice. The shard that ranks first speaks for
it: the oldest, and of those the smallest. `tidy` drops a seed from a shard only after seeing it in one that
ranks higher, and a trimmed copy ranks higher than its original. So the highest-ranking shard that ever held
a seed is never deleted, however many commands tidy at once and wherever they are killed.
"""

import logging
from bisect import bisect_right, insort
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import attrgetter

from lagbandit.store import shards
from lagbandit.store.folder import Folder
from lagbandit.store.shards import Seeds, Shard

log = logging.getLogger("lagbandit")


def without(seeds: range, taken: Sequence[range]) -> list[range]:
    """The parts of `seeds` outside `taken`, which is sorted and has no overlaps."""
    parts, start = [], seeds.start
    for other in taken[bisect_right(taken, start, key=attrgetter("stop")) :]:
        if other.start >= seeds.stop:
            break
        parts.append(range(start, other.start))
        start = other.stop
    return [part for part in (*parts, range(start, seeds.stop)) if part]


def count(seeds: Seeds) -> int:
    return sum(len(each) for ranges in seeds.values() for each in ranges)


class Inventory:
    """The sound shards of a folder. Each is read and checked once, however often this is refreshed."""

    def __init__(self, folder: Folder, keep_facts: bool = False) -> None:
        self.folder = folder
        self.shards: dict[str, Shard] = {}
        self.damaged: set[str] = set()
        self._keep_facts = keep_facts

    def add(self, shard: Shard) -> None:
        self.shards[shard.name] = shard if self._keep_facts else replace(shard, packed_facts="")

    def refresh(self) -> None:
        settled = False
        while not settled:  # a shard that vanishes was tidied by another command, and has a successor
            names = set(filter(shards.NAME.fullmatch, self.folder.names("traces")))
            self.shards = {name: shard for name, shard in self.shards.items() if name in names}
            self.damaged &= names
            with ThreadPoolExecutor(4) as threads:
                settled = all(list(threads.map(self._inspect, names - self.shards.keys() - self.damaged)))

    def shares(self) -> Iterator[tuple[Shard, Seeds]]:
        """Each shard, with the seeds that it speaks for."""
        return self._deal({})

    def done(self) -> Seeds:
        """Every stored seed, as sorted ranges."""
        taken: dict[str, list[range]] = {}
        for _ in self._deal(taken):
            pass
        return taken

    def set_aside_damaged(self) -> None:
        for name in sorted(self.damaged):
            log.warning("%s/%s is damaged. Moving it to damaged/ to compute it again.", self.folder.url, name)
            if (data := self.folder.read(name)) is not None:
                self.folder.write(name.replace("traces/", "damaged/"), data)
                self.folder.delete(name)
        self.damaged.clear()

    def tidy(self) -> None:
        """Remove doubled rows, so that a plain scan of traces/ sees each row once."""
        while True:
            self.refresh()
            if not (doubled := self.doubled()):
                return
            for shard, share in doubled:
                self.trim(shard.name, share)

    def doubled(self) -> list[tuple[Shard, Seeds]]:
        """The shards that hold more than their share."""
        return [(shard, share) for shard, share in self.shares() if count(share) < shard.seeds]

    def trim(self, name: str, keep: Seeds) -> None:
        del self.shards[name]
        if keep:
            data = self.folder.read(name)
            if data is None or not (shard := shards.decode(name, data)):
                return  # the next refresh finds out what became of it
            copy, data = shards.trim(shard, data, keep)
            self.folder.write(copy.name, data)
        self.folder.delete(name)

    def _deal(self, taken: dict[str, list[range]]) -> Iterator[tuple[Shard, Seeds]]:
        for shard in sorted(self.shards.values(), key=attrgetter("written", "seeds", "name")):
            share: dict[str, list[range]] = {}
            for cell, start, stop, _ in shard.spans:
                for seeds in without(range(start, stop), taken.setdefault(cell, [])):
                    share.setdefault(cell, []).append(seeds)
                    insort(taken[cell], seeds, key=attrgetter("start"))
            yield shard, share

    def _inspect(self, name: str) -> bool:
        data = self.folder.read(name)
        if data is None:
            return False
        if shard := shards.decode(name, data):
            self.add(shard)
        else:
            self.damaged.add(name)
        return True
