"""A folder for Ray's sockets and logs that no other user can read. By default all users share /tmp/ray."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST = 32  # bytes; Ray's sockets add about 70, and a socket's path is limited to 103 or 107


def fresh_path() -> str:
    """Returns a new path under RAY_TMPDIR, TMPDIR or /tmp: the first that leaves room for Ray's sockets."""
    name = f"lagbandit-{secrets.token_hex(4)}"
    places = filter(None, [os.environ.get("RAY_TMPDIR"), os.environ.get("TMPDIR"), "/tmp"])
    paths = (os.path.abspath(os.path.join(place, name)) for place in places)
    return next(path for path in paths if len(os.fsencode(path)) <= LONGEST)


@contextmanager
def made(path: str) -> Iterator[str]:
    """Makes the folder, and removes it afterwards. One that exists is left to the process that made it."""
    if os.path.lexists(path):  # as where two nodes share a disk
        if os.lstat(path).st_uid != os.getuid():
            raise PermissionError(f"{path} belongs to another user.")
        yield path
        return
    os.makedirs(path, mode=0o700)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)
