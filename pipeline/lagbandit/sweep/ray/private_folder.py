"""A folder for Ray's sockets and logs that no other user can read. By default all users share /tmp/ray."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST = 32  # bytes; Ray's sockets add about 70, and a socket's path is limited to 103 or 107


def fresh_path() -> str:
    """Returns the path of a folder for one command."""
    return _short_path(f"lb-{secrets.token_hex(3)}")


def of_this_user() -> str:
    """Returns a folder that lasts: RAY_TMPDIR if that is private already, or else one that this makes."""
    given = os.environ.get("RAY_TMPDIR", "")
    if os.path.isdir(given) and _is_private(given) and len(os.fsencode(given)) <= LONGEST:
        return given
    _make(path := _short_path(f"lagbandit-{os.getuid()}"))
    return path


@contextmanager
def made(path: str) -> Iterator[str]:
    """Makes the folder, and removes it afterwards. One that exists is left to the process that made it."""
    is_ours = not os.path.lexists(path)  # two nodes may share a disk
    _make(path)
    try:
        yield path
    finally:
        if is_ours:
            shutil.rmtree(path, ignore_errors=True)


def _short_path(name: str) -> str:
    """Returns the name under RAY_TMPDIR, TMPDIR or /tmp: the first that leaves room for Ray's sockets."""
    places = filter(None, [os.environ.get("RAY_TMPDIR"), os.environ.get("TMPDIR"), "/tmp"])
    paths = (os.path.abspath(os.path.join(place, name)) for place in places)
    return next(path for path in paths if len(os.fsencode(path)) <= LONGEST)


def _make(path: str) -> None:
    os.makedirs(path, mode=0o700, exist_ok=True)
    if not _is_private(path):
        raise PermissionError(f"{path} is not private to this user. Set RAY_TMPDIR to another folder.")


def _is_private(path: str) -> bool:
    status = os.lstat(path)
    return status.st_uid == os.getuid() and not status.st_mode & 0o077
