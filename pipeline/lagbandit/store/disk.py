"""Files in a folder on this machine."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from lagbandit.errors import ReadOnlyError, StoreError

T = TypeVar("T")


@contextmanager
def drafted(data: bytes, draft: Path) -> Iterator[Path]:
    """Puts the data on the disk as a new file, which is deleted unless the context renames it."""
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _unless_gone() -> Iterator[None]:
    """Leaves the context if its file is absent. NFS calls one that another host has just deleted stale."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ESTALE):
            raise


class Disk:
    """The same methods as `s3.Bucket`. Each is called through `attempt`, which words its errors."""

    def __init__(self, root: str, draft_name: Callable[[], str]) -> None:
        self.root = Path(root)
        self._draft_name = draft_name

    def attempt(self, what: str, action: Callable[[], T], patient: bool) -> T:
        try:
            return action()
        except OSError as error:
            read_only = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
            kind = ReadOnlyError if read_only else StoreError
            raise kind(f"Cannot {what} {self.root}: {error.strerror or error}.") from error

    def write(self, name: str, data: bytes) -> None:
        target, draft = self.root / name, self.root / "tmp" / self._draft_name()
        for path in (target, draft):
            path.parent.mkdir(parents=True, exist_ok=True)
        with drafted(data, draft):
            draft.replace(target)

    def read(self, name: str) -> bytes | None:
        with _unless_gone():
            return (self.root / name).read_bytes()
        return None

    def exists(self, name: str) -> bool:
        with _unless_gone():
            return (self.root / name).is_file()
        return False

    def is_special(self, name: str) -> bool:
        path = self.root / name
        return path.is_symlink() or (path.exists() and not path.is_file())

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

    def sizes(self, directory: str) -> dict[str, int]:
        found = {}
        with _unless_gone(), os.scandir(self.root / directory) as entries:
            for entry in entries:
                with _unless_gone():  # another command has just deleted it
                    if entry.is_file():
                        found[entry.name] = entry.stat().st_size
        return found
