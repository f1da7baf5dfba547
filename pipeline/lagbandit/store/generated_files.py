"""Writes pages, figures and tables into a results folder, and never replaces a file of the user's.

A file is ours while its checksum is in a receipt. A receipt is written before its files and never changes,
so neither a kill nor a second command can leave a file of ours unaccounted for.
"""

import logging
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta

from lagbandit.store import format1, records
from lagbandit.store.folder import Folder, checksum, fresh_name, older_than

log = logging.getLogger("lagbandit")

IN_FLIGHT = timedelta(hours=1)  # no command takes this long between its receipt and its files


@dataclass(frozen=True)
class Receipt:
    """The record of one writing. Its `owner` is a kind of output, such as "report" or "profile"."""

    owner: str
    files: dict[str, list[str]]  # for each name, the checksums that it has before and after the writing
    source: str = ""  # a digest of all that the files were made from, if the owner gave one
    written: dict[str, str] = field(default_factory=dict)  # each checksum, by its file's usual name


def is_current(folder: Folder, owner: str, source: str) -> bool:
    """Whether the owner last made its files from `source`, and they are all in place as it wrote them."""
    ownership = _Ownership(folder)
    last = next((each for each in reversed(ownership.receipts.values()) if each.owner == owner), None)
    if last is None or last.source != source:
        return False
    return ownership.present(owner) == last.written


def present(folder: Folder, owner: str) -> set[str]:
    """Returns the names of the owner's files that are still as it wrote them."""
    ownership = _Ownership(folder)
    if any(receipt.owner == owner for receipt in ownership.receipts.values()):
        return set(ownership.present(owner))
    return {
        name for name, each in format1.output_owners(folder).items() if each == owner and folder.exists(name)
    }


def write(folder: Folder, owner: str, files: Iterable[tuple[str, bytes]], source: str = "") -> dict[str, str]:
    """Make `files` all that `owner` (such as "report") has in the folder, and return where each one went.

    A file of the user's keeps its place, and ours goes beside it. What the owner wrote earlier and
    does not write now is deleted, since it could be taken for part of this output.
    """
    contents = dict(files)
    ownership = _Ownership(folder)
    ownership.migrate()
    places = {name: ownership.place_for(name) for name in contents}
    earlier = ownership.present(owner)
    vouched = {name: [found] for name, found in earlier.items()}
    written = {name: checksum(data) for name, data in contents.items()}
    for name, place in places.items():
        vouched.setdefault(place, []).append(written[name])
    _save(folder, Receipt(owner, vouched, source, written))

    for name, place in places.items():
        folder.write(place, contents[name])
        if place != name:
            log.warning(
                "%s/%s is yours, or you changed it, so it stays. Ours is %s.", folder.url, name, place
            )
    for name in earlier.keys() - places.values():
        folder.delete(name)
    for name, receipt in ownership.receipts.items():
        if receipt.owner == owner and older_than(IN_FLIGHT, name):
            folder.delete(name)
    return places


class _Ownership:
    """Tells our files from the user's."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._checksums: dict[str, str | None] = {}
        self.receipts: dict[str, Receipt] = {}
        self._read_receipts()

    def place_for(self, name: str) -> str:
        """Returns this name, or another beside it if a file of the user's has it."""
        while self._checksum(name) and not self._is_ours(name):
            stem, suffix = posixpath.splitext(name)
            name = f"{stem}.lagbandit{suffix}"
        return name

    def present(self, owner: str) -> dict[str, str]:
        """Returns the owner's files that are still as it wrote them, with their checksums."""
        names = {name for each in self.receipts.values() if each.owner == owner for name in each.files}
        return {
            name: found for name in names if (found := self._checksum(name)) and self._owner(name) == owner
        }

    def migrate(self) -> None:
        """Writes receipts for the outputs of format 1, for each owner that has no receipt yet."""
        with_receipts = {receipt.owner for receipt in self.receipts.values()}
        files: dict[str, dict[str, list[str]]] = {}  # by owner
        for name, owner in format1.output_owners(self._folder).items():
            if owner in with_receipts or self._folder.is_special(name):
                continue
            if found := self._checksum(name):
                files.setdefault(owner, {})[name] = [found]
        for owner, checksums in files.items():
            _save(self._folder, Receipt(owner, checksums))
        if files:
            self._read_receipts()

    def _is_ours(self, name: str) -> bool:
        if self._owner(name) is None:
            self._read_receipts()  # another command may have just written it
        return self._owner(name) is not None

    def _owner(self, name: str) -> str | None:
        mentions = [receipt for receipt in self.receipts.values() if name in receipt.files]
        found = self._checksum(name)
        return next((receipt.owner for receipt in reversed(mentions) if found in receipt.files[name]), None)

    def _checksum(self, name: str) -> str | None:
        if name not in self._checksums:
            if self._folder.is_special(name):
                self._checksums[name] = "not a file"  # which no receipt has, so it is the user's
            else:
                data = self._folder.read(name)
                self._checksums[name] = None if data is None else checksum(data)
        return self._checksums[name]

    def _read_receipts(self) -> None:
        for name in self._folder.dated("receipts"):
            if name not in self.receipts:
                with suppress(ValueError):  # the files of a damaged receipt count as the user's
                    receipt = records.parsed(self._folder.read(name), Receipt)
                    if all(map(str.isprintable, receipt.files)):
                        self.receipts[name] = receipt


def _save(folder: Folder, receipt: Receipt) -> None:
    folder.write_json(f"receipts/{fresh_name()}.json", asdict(receipt))
