"""Finds which seeds a folder holds, and which shard owns each. No lock is ever taken.

A retried task, or two commands at once, can store a seed twice. The shard that ranks first owns
it: the oldest, and of those the smallest. `tidy` drops a seed from a shard only after seeing it in one that
ranks higher, and a trimmed copy ranks higher than its original. So the highest-ranking shard that ever held
a seed is never deleted, however many commands tidy at once and wherever they are killed.
"""

import logging
from bisect import bisect_right, insort
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

from lagbandit.store import format1, shards
from lagbandit.store.folder import Folder
from lagbandit.store.local_copies import LocalCopies
from lagbandit.store.parquet import Source
from lagbandit.store.shards import Seeds, Shard

log = logging.getLogger("lagbandit")

READERS = 4  # threads


def without(seeds: range, taken: Sequence[range]) -> list[range]:
    """Returns the parts of `seeds` outside `taken`, which is sorted and has no overlaps."""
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
    """What a folder holds. However often this is refreshed, no file is read twice.

    The small files in facts/ say what each shard holds, so only shards with a wanted seed are ever opened.
    """

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.listed: dict[str, Shard] = {}  # every shard whose content is known
        self.shards: dict[str, Shard] = {}  # those that were wanted, and passed their checksum
        self.sources: dict[str, Source] = {}  # their traces
        self.damaged: set[str] = set()
        self._facts_names: dict[str, list[str]] = {}  # by shard
        self._format_1: set[str] = set()  # shards whose facts are only in their footers
        self._wanted: Mapping[str, int] | None = None
        self._copies = LocalCopies(folder)

    def save(self, shard: Shard, data: bytes) -> None:
        shards.save(self.folder, shard, data)
        self.listed[shard.name] = shard
        self._facts_names[shard.name] = [shard.facts_name]
        self._accept(shard, data)

    def refresh(self, wanted: Mapping[str, int] | None = None) -> None:
        """Catch up with the folder. `wanted` is each cell's number of seeds, and None means all there are."""
        self._wanted = wanted
        settled = False
        while not settled:  # a shard that vanishes was tidied by another command, and has a successor
            names = self._list()
            with ThreadPoolExecutor(READERS) as threads:
                settled = all(list(threads.map(self._inspect, names - self.shards.keys() - self.damaged)))

    def shares(self) -> Iterator[tuple[Shard, Seeds]]:
        """Yields each shard with the seeds that it owns."""
        return self._assign({})

    def done(self) -> Seeds:
        """Returns the stored seeds, as sorted ranges. Those that were not wanted may be left out."""
        taken: dict[str, list[range]] = {}
        for _ in self._assign(taken):
            pass
        return taken

    def repair(self) -> None:
        """Set damaged shards aside, and migrate those of format 1, which only gain their file in facts/."""
        for name in sorted(self.damaged):
            log.warning(
                "%s/%s is damaged, or its file in facts/ is. Moving it to damaged/ to compute it again.",
                self.folder.url,
                name,
            )
            if (data := self.folder.read(name)) is not None:
                self.folder.write(name.replace("traces/", "damaged/"), data)
            self._delete(name)
        self.damaged.clear()
        for name in self._format_1 & self.listed.keys():
            self.folder.write(self.listed[name].facts_name, self.listed[name].facts)
        self._format_1.clear()

    def tidy(self) -> None:
        """Remove the doubled rows of what was last wanted, so that a plain scan sees each of them once."""
        while True:
            self.refresh(self._wanted)
            if not (doubled := self.doubled()):
                return
            for shard, share in doubled:
                self.trim(shard.name, share)

    def doubled(self) -> list[tuple[Shard, Seeds]]:
        """Returns the shards that hold seeds which they do not own, each with the seeds that it owns."""
        return [(shard, share) for shard, share in self.shares() if count(share) < shard.seeds]

    def trim(self, name: str, keep: Seeds) -> None:
        shard, source = self.shards.pop(name), self.sources.pop(name)
        if keep:
            data = source if isinstance(source, bytes) else self.folder.read(name)
            if data is None or name != shards.name_of(data):
                return  # the next refresh finds out what became of it
            self.save(*shards.trim(shard, data, keep))
        self._delete(name)

    def _assign(self, taken: dict[str, list[range]]) -> Iterator[tuple[Shard, Seeds]]:
        for shard in sorted(self.shards.values(), key=attrgetter("written", "seeds", "name")):
            share: dict[str, list[range]] = {}
            for cell, start, stop, _ in shard.spans:
                for seeds in without(range(start, stop), taken.setdefault(cell, [])):
                    share.setdefault(cell, []).append(seeds)
                    insort(taken[cell], seeds, key=attrgetter("start"))
            yield shard, share

    def _list(self) -> set[str]:
        """Returns the shards' names. A shard is written after its facts, so it is listed before them."""
        names = set(filter(shards.NAME.fullmatch, self.folder.names("traces")))
        self._facts_names = {}
        for facts_name in self.folder.names("facts"):
            if name := shards.described_by(facts_name):
                self._facts_names.setdefault(name, []).append(facts_name)
        for name in self.listed.keys() - names:
            self._forget(name)
        self.damaged &= names
        return names

    def _inspect(self, name: str) -> bool:
        """Finds out what a shard holds, and reads it if it is wanted. Returns False if it has gone."""
        shard = self.listed.get(name) or self._from_facts(name)
        if shard and not self._is_wanted(shard):
            self.listed[name] = shard
            return True
        data = self.folder.read(name)
        if data is None:
            return False
        sound = name == shards.name_of(data)
        if sound and not shard and (shard := format1.shard_from_footer(name, data)):
            self._format_1.add(name)
        if sound and shard:
            self.listed[name] = shard
            if self._is_wanted(shard):
                self._accept(shard, data)
        else:
            self._forget(name)
            self.damaged.add(name)
        return True

    def _from_facts(self, name: str) -> Shard | None:
        """Returns the shard's description, or None if it has no sound file in facts/."""
        for facts_name in self._facts_names.get(name, ()):
            if shard := shards.from_facts(facts_name, self.folder.read(facts_name) or b""):
                return shard
        return None

    def _is_wanted(self, shard: Shard) -> bool:
        wanted = self._wanted
        return wanted is None or any(span.start < wanted.get(span.cell, 0) for span in shard.spans)

    def _accept(self, shard: Shard, data: bytes) -> None:
        self.shards[shard.name] = shard
        self.sources[shard.name] = self._copies.keep(shard.name, data)

    def _forget(self, name: str) -> None:
        for known in (self.listed, self.shards, self.sources):
            known.pop(name, None)

    def _delete(self, name: str) -> None:
        self._forget(name)
        for each in (name, *self._facts_names.pop(name, ())):
            self.folder.delete(each)
