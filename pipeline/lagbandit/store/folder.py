"""The results folder: atomic files on a disk or on S3, its format version, and the sweeps published in it."""

import hashlib
import io
import json
import logging
import os
import re
import time
import uuid
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pyarrow import fs

from lagbandit.errors import InputError
from lagbandit.errors import StoreError as StoreError
from lagbandit.store.s3 import REFUSALS, S3
from lagbandit.store.schema import FORMAT, Sweep

log = logging.getLogger("lagbandit")
T = TypeVar("T")

PATIENCE = 120.0  # seconds to wait for an S3 server that answered before and has gone away
RESERVED = ("report.html", "report.json", "summary.parquet", "verdicts.parquet", "scaling.parquet")
CHECKSUMMED = re.compile(r".*/[0-9a-f]{32}\.parquet")
DATED = re.compile(r".*/\d{8}T\d{6}\.\d{6}-[0-9a-f]{8}(\.json)?")


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def parse_json(data: bytes | None) -> object:
    """None for a file that is missing or damaged."""
    try:
        return json.loads(data or b"")
    except ValueError:
        return None


def fresh_name() -> str:
    """A name that no other file has, and that sorts by time."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{uuid.uuid4().hex[:8]}"


def older_than(age: timedelta, name: str) -> bool:
    """Whether a file's `fresh_name` was made that long ago."""
    return name.rpartition("/")[2] < f"{datetime.now(UTC) - age:%Y%m%dT%H%M%S}"


class Folder:
    """Files by their names within `out`. Making one writes nothing."""

    def __init__(self, out: str) -> None:
        out = os.fspath(out)
        scheme, remote, rest = out.partition("://")
        if not out.strip() or (remote and (scheme != "s3" or not rest.strip("/"))):
            raise InputError(f"out must be a folder or s3://bucket/prefix, not '{out}'.")
        self.root = rest.strip("/") if remote else os.path.abspath(os.path.expanduser(out))
        self.url = f"s3://{self.root}" if remote else self.root
        self.remote = bool(remote)
        self.patient = True
        self._answered = False
        self._s3: S3 | None = None
        if remote:
            self._s3 = self._attempt("reach", lambda: S3.from_environment(self.root.split("/")[0]))

    @cached_property
    def _fs(self) -> fs.FileSystem:
        return self._s3.filesystem() if self._s3 else fs.LocalFileSystem()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_fs"}

    def write(self, name: str, data: bytes) -> None:
        """Readers see the whole of the old file or the whole of the new one."""
        self._attempt(f"write {name} to", lambda: (self._put if self._s3 else self._replace)(name, data))

    def read(self, name: str) -> bytes | None:
        """None if there is no such file."""

        def fetch() -> bytes | None:
            try:
                with self._fs.open_input_file(f"{self.root}/{name}") as file:
                    return file.read()
            except (FileNotFoundError, NotADirectoryError):
                return None

        return self._attempt(f"read {name} from", fetch)

    def delete(self, name: str) -> None:
        def remove() -> None:
            try:
                self._fs.delete_file(f"{self.root}/{name}")
            except OSError:
                if self._fs.get_file_info(f"{self.root}/{name}").is_file:
                    raise

        self._attempt(f"delete {name} from", remove)

    def names(self, directory: str) -> list[str]:
        """The files in a directory, sorted."""
        selector = fs.FileSelector(f"{self.root}/{directory}", allow_not_found=True)
        found = self._attempt(f"list {directory} in", lambda: self._fs.get_file_info(selector))
        return sorted(f"{directory}/{info.base_name}" for info in found if info.is_file)

    def dated(self, directory: str) -> list[str]:
        """Those of its files that have a `fresh_name`, oldest first. The rest are not ours to touch."""
        return list(filter(DATED.fullmatch, self.names(directory)))

    def clear_leftovers(self) -> None:
        """Delete what killed runs left in tmp/ more than a week ago."""
        for name in self.dated("tmp"):
            if older_than(timedelta(weeks=1), name):
                self.delete(name)

    def read_json(self, name: str) -> Any:
        data = self.read(name)
        try:
            return None if data is None else json.loads(data)
        except ValueError:
            raise StoreError(f"{self.url}/{name} is damaged. Delete it and run the sweep again.") from None

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value, indent=2, default=str).encode() + b"\n")

    def holds_results(self) -> bool:
        """Whether this is a results folder. One in a newer format is refused."""
        return self._format() is not None

    def create(self) -> None:
        """Make the folder ready for writing. Marking it with our format keeps older releases out."""
        # Looked for first: another command writes format.json before any of these.
        taken = [name for name in (*RESERVED, "latest.json") if self._exists(name)]
        version = self._format()
        if version is None and taken:
            raise InputError(f"{self.url} is not a results folder, and its {taken[0]} would be overwritten.")
        if version != FORMAT:
            self.write_json("format.json", {"format": FORMAT})

    def publish(self, sweep: Sweep) -> None:
        """Keep the sweep beside all earlier ones, and make it the one that readers see."""
        self.create()
        sweep.plan.write_parquet(buffer := io.BytesIO())
        plan = f"plans/{checksum(buffer.getvalue())}.parquet"
        self.write(plan, buffer.getvalue())
        record = {"format": FORMAT, "plan": plan, "about": asdict(sweep.about)}
        self.write_json(f"sweeps/{fresh_name()}.json", record)
        self.write_json("latest.json", record)

    def _format(self) -> int | None:
        """None if this is no results folder, and 0 for one that has lost its format.json."""
        if not self._s3 and os.path.isfile(self.root):
            raise InputError(f"{self.url} is a file, not a results folder.")
        marker = self.read("format.json")
        match parse_json(marker):
            case {"format": int(version)} if version > FORMAT:
                raise InputError(
                    f"{self.url} is in format {version}, and this lagbandit reads up to format {FORMAT}. "
                    "Upgrade lagbandit to open it."
                )
            case {"format": int(version)}:
                return version
        if any(map(CHECKSUMMED.fullmatch, self.names("plans") + self.names("traces"))):
            return 0
        if marker is not None:
            raise InputError(f"{self.url} is not a results folder: its format.json is not lagbandit's.")
        return None

    def _exists(self, name: str) -> bool:
        return self._attempt("reach", lambda: self._fs.get_file_info(f"{self.root}/{name}").is_file)

    def _put(self, name: str, data: bytes) -> None:
        kind = {"Content-Type": "text/html"} if name.endswith(".html") else None
        with self._fs.open_output_stream(f"{self.root}/{name}", compression=None, metadata=kind) as stream:
            stream.write(data)

    def _replace(self, name: str, data: bytes) -> None:
        target, draft = Path(self.root, name), Path(self.root, "tmp", fresh_name())
        for path in (target, draft):
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _attempt(self, what: str, action: Callable[[], T]) -> T:
        waits = self._s3 is not None and self.patient
        deadline = time.monotonic() + (PATIENCE if self._answered else 2)
        failures = 0
        while True:
            try:
                result = action()
            except (OSError, ValueError) as error:  # Arrow raises ValueError for a malformed S3 path
                cause = (
                    os.strerror(n) if (n := getattr(error, "errno", None)) else " ".join(str(error).split())
                )
                final = isinstance(error, ValueError) or any(word in cause for word in REFUSALS)
                if final or not waits or time.monotonic() > deadline:
                    raise StoreError(f"Cannot {what} {self.url}: {cause.rstrip('.')}.") from error
                failures += 1
                if failures == 4 and self._answered:
                    log.warning("%s is not answering. Waiting up to %.0f s for it.", self.url, PATIENCE)
                time.sleep(min(0.25 * failures, 2))
            else:
                self._answered = self._s3 is not None
                return result
