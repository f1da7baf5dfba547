"""The results folder: atomic files on a disk or on S3, its format version, and the sweeps published in it."""

import hashlib
import io
import json
import os
import re
import uuid
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from lagbandit.errors import InputError
from lagbandit.store.disk import Disk
from lagbandit.store.schema import FORMAT, Sweep

if TYPE_CHECKING:
    from lagbandit.store.s3 import Bucket

T = TypeVar("T")

RESERVED = ("report.html", "report.json", "summary.parquet", "verdicts.parquet", "scaling.parquet")
CHECKSUMMED = re.compile(r".*/[0-9a-f]{32}\.parquet")
DATED = re.compile(r".*/\d{8}T\d{6}\.\d{6}-[0-9a-f]{8}(\.json)?")


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def parse_json(data: bytes | str | None) -> object:
    """Returns None for a file that is missing or damaged."""
    try:
        return json.loads(data or b"")
    except (ValueError, RecursionError):
        return None


def check_out(out: str) -> None:
    """Refuses an `out` that is no folder and no plain S3 prefix. A URL may hold keys, so it is not quoted."""
    scheme, remote, rest = out.partition("://")
    if not out.strip() or (remote and (scheme != "s3" or not rest.strip("/"))):
        raise InputError("out must be a folder or s3://bucket/prefix.")
    if remote and re.search(r"^/*[^/]*[:@]|\?.*=", rest):
        raise InputError(
            "out must be s3://bucket/prefix, with no keys, port or options in it. "
            "Give those in AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )


def fresh_name() -> str:
    """Returns a name that no other file has, and that sorts by time."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{uuid.uuid4().hex[:8]}"


def older_than(age: timedelta, name: str) -> bool:
    """Whether a file's `fresh_name` was made that long ago."""
    return name.rpartition("/")[2] < f"{datetime.now(UTC) - age:%Y%m%dT%H%M%S}"


class Folder:
    """Reads and writes files by their names within `out`. Creating a `Folder` writes nothing."""

    def __init__(self, out: str) -> None:
        out = os.fspath(out)
        check_out(out)
        _, remote, rest = out.partition("://")
        self.root = rest.strip("/") if remote else os.path.abspath(os.path.expanduser(out))
        self.url = f"s3://{self.root}" if remote else self.root
        self.remote = bool(remote)
        self.patient = True  # whether to wait for an S3 server that has gone away
        self._relative = not remote and not os.path.isabs(os.path.expanduser(out))
        self._files = _bucket(self.root) if remote else Disk(self.root, fresh_name)

    def write(self, name: str, data: bytes) -> None:
        """Writes atomically: readers see the whole of the old file or the whole of the new one."""
        self._attempt(f"write {name} to", lambda: self._files.write(name, data))

    def read(self, name: str) -> bytes | None:
        """Returns None if there is no such file."""
        return self._attempt(f"read {name} from", lambda: self._files.read(name))

    def exists(self, name: str) -> bool:
        return self._attempt("reach", lambda: self._files.exists(name))

    def is_special(self, name: str) -> bool:
        """Whether the name is taken by a link, a directory or anything else that we never write."""
        return self._attempt(f"read {name} from", lambda: self._files.is_special(name))

    def delete(self, name: str) -> None:
        self._attempt(f"delete {name} from", lambda: self._files.delete(name))

    def names(self, directory: str) -> list[str]:
        """Returns the files in a directory, sorted."""
        return sorted(self.sizes(directory))

    def sizes(self, directory: str) -> dict[str, int]:
        """Returns the size in bytes of each file in a directory."""
        found = self._attempt(f"list {directory} in", lambda: self._files.sizes(directory))
        return {f"{directory}/{name}": size for name, size in found.items()}

    def dated(self, directory: str) -> list[str]:
        """Returns the directory's files that have a `fresh_name`, oldest first. The others are not ours."""
        return list(filter(DATED.fullmatch, self.names(directory)))

    def clear_leftovers(self) -> None:
        """Delete what killed runs left in tmp/ more than a week ago."""
        for name in self.dated("tmp"):
            if older_than(timedelta(weeks=1), name):
                self.delete(name)

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value, indent=2, default=str).encode() + b"\n")

    def write_plan(self, plan: pl.DataFrame) -> str:
        """Writes a plan under its checksum, and returns that file's name."""
        plan.write_parquet(buffer := io.BytesIO())
        name = f"plans/{checksum(buffer.getvalue())}.parquet"
        self.write(name, buffer.getvalue())
        return name

    def holds_results(self) -> bool:
        """Whether this is a results folder. One in a newer format is refused."""
        return self._format() is not None

    def create(self) -> None:
        """Make the folder ready for writing. Marking it with our format keeps older releases out."""
        self._refuse_a_job_folder()
        # Looked for first: another command writes format.json before any of these.
        taken = [name for name in (*RESERVED, "latest.json") if self.exists(name) or self.is_special(name)]
        version = self._format()
        if version is None and taken:
            raise InputError(f"{self.url} is not a results folder, and its {taken[0]} would be overwritten.")
        if version != FORMAT:
            self.write_json("format.json", {"format": FORMAT})

    def publish(self, sweep: Sweep) -> None:
        """Keep the sweep beside all earlier ones, and make it the one that readers see."""
        self.create()
        record = {"format": FORMAT, "plan": self.write_plan(sweep.plan), "about": asdict(sweep.about)}
        self.write_json(f"sweeps/{fresh_name()}.json", record)
        self.write_json("latest.json", record)

    def _format(self) -> int | None:
        """Returns the format: None if this is no results folder, and 0 if it has lost its format.json."""
        if not self.remote and os.path.isfile(self.root):
            raise InputError(f"{self.url} is a file, not a results folder.")
        marker = self.read("format.json")
        match parse_json(marker):
            case {"format": int(version)} if version > FORMAT:
                raise InputError(
                    f"{self.url} is in format {version}, and this lagbandit reads up to format {FORMAT}. "
                    "Upgrade lagbandit to open it."
                )
            case {"format": int(version), **others} if version >= 1 and version is not True and not others:
                return version
        if any(map(CHECKSUMMED.fullmatch, self.names("plans") + self.names("traces"))):
            return 0
        if marker is not None:
            raise InputError(f"{self.url} is not a results folder: its format.json is not lagbandit's.")
        if not isinstance(self._files, Disk):
            self._files.check_exists()
        return None

    def _refuse_a_job_folder(self) -> None:
        match parse_json(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR")):  # set by `ray job submit`
            case {"runtime_env": {"working_dir": str()}}:
                if self._relative or "working_dir_files" in Path(self.url).parts:
                    raise InputError(
                        f"{self.url} is in this Ray job's working directory, which Ray deletes afterwards. "
                        "Set out to an absolute path on lasting storage, or to s3://bucket/prefix."
                    )

    def _attempt(self, what: str, action: Callable[[], T]) -> T:
        return self._files.attempt(what, action, self.patient)


def _bucket(root: str) -> "Bucket":
    from lagbandit.store.s3 import Bucket  # Arrow takes a while to import, and a disk does not need it

    return Bucket(root)
