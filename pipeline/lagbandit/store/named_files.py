"""Writes a file that the user names, such as a table for a paper, in one step.

A hidden receipt beside the file holds its checksum. So the same command can replace its own output, and
can tell that from a file which the user wrote or has edited.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lagbandit.errors import InputError, StoreError
from lagbandit.store.disk import drafted
from lagbandit.store.folder import checksum, fresh_name


def write(name: str, data: bytes, force: bool = False) -> None:
    """Writes the file. Unless `force` is set, it replaces only what an earlier call wrote."""
    path, new = Path(name).expanduser(), checksum(data)
    try:
        if _is_stream(path):
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        receipt = target.with_name(f".{target.name}.lagbandit")
        ours = receipt.read_text(errors="replace").split() if receipt.exists() else []
        present = [checksum(target.read_bytes())] if target.exists() else []
        if not force and not {*present} <= {new, *ours}:
            raise InputError(
                f"{name} is not lagbandit's, or has been edited, so it stays as it is. "
                "Give --out another name, or replace the file with --force."
            )
        with _replacing(target, data):
            # A kill may come before the file is replaced, so until then the receipt has both checksums.
            replace(receipt, " ".join([new, *(each for each in present if each in ours)]).encode())
        replace(receipt, new.encode())
    except OSError as error:
        raise StoreError(f"Cannot write {name}: {error.strerror or error}.") from error


def replace(path: Path, data: bytes) -> None:
    """Writes the file in one step, whatever it holds now."""
    if _is_stream(path):
        path.write_bytes(data)
        return
    with _replacing(Path(os.path.realpath(path)), data):
        pass


def _is_stream(path: Path) -> bool:
    """Whether this is something like /dev/stdout or a pipe, which must be opened and not replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _replacing(target: Path, data: bytes) -> Iterator[None]:
    """Puts the data on the disk before the context, and in the target's place after it."""
    if os.path.lexists(target) and not os.access(target, os.W_OK):  # a rename would not ask
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target))
    with drafted(data, target.with_name(f".lagbandit-{fresh_name()}")) as draft:
        yield
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
