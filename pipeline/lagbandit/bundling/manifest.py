"""bundle.json, which holds a bundle's command and the digests of its traces."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

from lagbandit.analysis.formatting import counted
from lagbandit.errors import InputError
from lagbandit.store import records

NAME = "bundle.json"


@dataclass(frozen=True)
class CellDigest:
    seeds: int
    digest: str  # of their traces


@dataclass(frozen=True)
class Manifest:
    format: Literal[1]
    command: list[str]  # the arguments after `lagbandit`
    versions: dict[str, str]  # as the sweep ran
    variables: list[str]  # the names of those that the referee must set
    columns: list[str]  # of the traces, which the digests cover
    cells: dict[str, CellDigest]  # by `replanning.cell_key`

    @classmethod
    def read(cls, path: str) -> Self:
        try:
            return records.parsed(Path(path).expanduser().read_bytes(), cls)
        except ValueError as error:
            raise InputError(f"{path} is not the {NAME} of an unpacked bundle ({error}).") from None

    @property
    def size_in_words(self) -> str:
        runs = sum(cell.seeds for cell in self.cells.values())
        return f"{counted(len(self.cells), 'cell')} and {counted(runs, 'run')}"

    def encoded(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode() + b"\n"
