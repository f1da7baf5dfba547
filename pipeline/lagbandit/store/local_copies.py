"""Keeps shards in memory or on this machine's disk, because Polars is never allowed to talk to S3."""

import atexit
import os
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path

from lagbandit.errors import StoreError
from lagbandit.store.folder import Folder
from lagbandit.store.parquet import Source
from lagbandit.store.shard_files import ShardFiles

MEMORY = 512 << 20  # bytes of shards that stay in memory


class LocalCopies:
    """Past `MEMORY`, a large shard on a disk is scanned where it lies, and others go to temporary files.

    A small shard is always copied, since a compaction may remove it while a user's LazyFrame needs it.
    """

    def __init__(self, folder: Folder) -> None:
        self.sources: dict[str, Source] = {}  # by shard
        self._folder = folder
        self._free = MEMORY
        self._lock = threading.Lock()

    def keep(self, files: ShardFiles, data: bytes) -> None:
        with self._lock:
            if len(data) <= self._free:
                self._free -= len(data)
                self.sources[files.name] = data
                return
        in_place = not self._folder.remote and not files.is_small
        self.sources[files.name] = (
            f"{self._folder.root}/{files.name}" if in_place else self._copy(files.name, data)
        )

    def release(self, name: str) -> None:
        with self._lock:
            if isinstance(source := self.sources.pop(name, None), bytes):
                self._free += len(source)

    def _copy(self, name: str, data: bytes) -> str:
        try:
            with self._lock:
                path = Path(_scratch(), os.path.basename(name))
            if not path.exists() or path.stat().st_size < len(data):  # another `load` may be scanning it
                path.write_bytes(data)
        except OSError as error:
            raise StoreError(
                f"Cannot keep a copy of {self._folder.url} in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with room for its traces."
            ) from error
        return str(path)


@cache
def _scratch() -> str:
    """It lasts as long as the process, since any LazyFrame may still point into it."""
    path = tempfile.mkdtemp(prefix="lagbandit-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path
