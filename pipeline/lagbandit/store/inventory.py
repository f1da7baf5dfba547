"""Finds which seeds a folder holds, from the small files in facts/. Traces are read only when asked for.

`ownership.py` ranks the copies of a seed, and states the invariant that makes locks unnecessary.
"""

from collections.abc import Collection

import polars as pl

from lagbandit.store import format1, ownership, shard_files, shards
from lagbandit.store.folder import Folder
from lagbandit.store.local_copies import LocalCopies
from lagbandit.store.parquet import Source
from lagbandit.store.shard_files import ShardFiles, in_parallel
from lagbandit.store.shards import Shard


class Inventory:
    """What a folder holds. However often this is refreshed, no file in facts/ is read twice."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.files: dict[str, ShardFiles] = {}  # as last listed
        self.shards: dict[str, Shard] = {}  # those that are not known to be damaged
        self.damaged: set[str] = set()
        self._format_1: set[str] = set()  # shards whose facts are only in their footers
        self._copies = LocalCopies(folder)
        self._owned = frozenset[str](), shards.all_spans([])  # some shards' names, and what they own

    def refresh(self) -> None:
        """Catch up with the folder."""
        settled = False
        while not settled:  # a shard that vanishes was compacted by another command, and has a successor
            self.files = shard_files.listing(self.folder)
            for name in self.shards.keys() - self.files.keys():
                self._forget(name)
            self.damaged &= self.files.keys()
            new = self.files.keys() - self.shards.keys() - self.damaged
            settled = all(in_parallel(self._inspect, new))

    def owned(self) -> pl.DataFrame:
        """Returns the stored seeds, each once, as a table of spans from the oldest to the newest."""
        if self._owned[0] != self.shards.keys():
            self._owned = frozenset(self.shards), ownership.owned(self.shards.values())
        return self._owned[1]

    def done(self) -> dict[str, list[range]]:
        """Returns each cell's stored seeds, as sorted ranges."""
        done: dict[str, list[range]] = {}
        for cell, start, stop in (
            self.owned().select("cell", "seed_start", "seed_stop").sort("seed_start").iter_rows()
        ):
            done.setdefault(cell, []).append(range(start, stop))
        return done

    def facts(self, spans: pl.DataFrame, schema: pl.Schema) -> pl.LazyFrame:
        """Returns the facts of these spans, with the columns of `schema`."""
        return shards.facts_of(spans, self.shards, schema)

    def sources(self, names: Collection[str]) -> dict[str, Source] | None:
        """Returns these shards' traces, which have passed their checksums and are kept for the next call.

        Returns None if one of them is damaged or has gone. Then refresh, and choose again.
        """

        def keep(name: str) -> bool:
            if data := self.read(name):
                self._copies.keep(self.files[name], data)
            return bool(data)

        if not all(in_parallel(keep, [name for name in names if name not in self._copies.sources])):
            return None
        return {name: self._copies.sources[name] for name in names}

    def read(self, name: str) -> bytes | None:
        """Returns a shard's traces, or None if it has gone or turns out to be damaged."""
        data = self.folder.read(name)
        if data is not None and name == shards.name_of(data):
            return data
        self._forget(name)
        if data is not None:
            self.damaged.add(name)
        return None

    def repair(self) -> None:
        """Set damaged shards aside, and migrate those of format 1, which only gain their file in facts/."""
        for name in sorted(self.damaged):
            shard_files.set_aside(self.folder, self.files[name])
        self.damaged.clear()
        for name in self._format_1 & self.shards.keys():
            self.folder.write(self.shards[name].facts_name, self.shards[name].facts)
        self._format_1.clear()

    def _inspect(self, name: str) -> bool:
        """Finds out what a shard holds. Returns False if it has gone."""
        files = self.files[name]
        shard = shard_files.read_facts(self.folder, files)
        if not shard:
            if (data := self.read(name)) is None:
                return name in self.damaged
            if shard := format1.shard_from_footer(data):
                self._format_1.add(name)
                self._copies.keep(files, data)
        if shard and shard.spans["shard_bytes"][0] in (None, files.size):
            self.shards[name] = shard
        else:
            self.damaged.add(name)
        return True

    def _forget(self, name: str) -> None:
        self.shards.pop(name, None)
        self._copies.release(name)
