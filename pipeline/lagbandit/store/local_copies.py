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

MEMORY = 512 << 20  # bytes of shards that stay in memory


class LocalCopies:
    """Past `MEMORY`, a shard on a disk is scanned where it lies, and one from S3 goes to a temporary file."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._free = MEMORY
        self._lock = threading.Lock()

    def keep(self, name: str, data: bytes) -> Source:
        with self._lock:
            if len(data) <= self._free:
                self._free -= len(data)
                return data
        if not self._folder.remote:
            return f"{self._folder.root}/{name}"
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
