"""A shard: an immutable Parquet file of traces, named by its checksum, whose footer says what it holds."""

import base64
import io
import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from lagbandit.store.folder import checksum
from lagbandit.store.schema import FACTS

NAME = re.compile(r"traces/[0-9a-f]{32}\.parquet")
CELL_FACTS = pl.Schema([("cell", pl.String()), *FACTS.items()])

Seeds = Mapping[str, Sequence[range]]  # by cell


class Span(NamedTuple):
    """Seeds `start` to `stop - 1` of a cell, and the time that simulating them took."""

    cell: str
    start: int
    stop: int
    seconds: float


@dataclass(frozen=True)
class Shard:
    name: str
    written: int  # in nanoseconds since 1970; a trimmed copy keeps its original's
    spans: list[Span]
    packed_facts: str = field(default="", repr=False)

    @property
    def seeds(self) -> int:
        return sum(span.stop - span.start for span in self.spans)

    def facts(self) -> pl.DataFrame:
        return pl.read_parquet(base64.b64decode(self.packed_facts))


def encode(
    traces: pl.DataFrame, spans: list[Span], facts: pl.DataFrame, written: int | None = None
) -> tuple[Shard, bytes]:
    written = written or time.time_ns()
    facts.write_parquet(packed := io.BytesIO(), statistics=False)
    footer = {
        "lagbandit.written": str(written),
        "lagbandit.spans": json.dumps(spans, separators=(",", ":")),
        "lagbandit.facts": base64.b64encode(packed.getvalue()).decode(),
    }
    traces.write_parquet(buffer := io.BytesIO(), metadata=footer, compression_level=1, row_group_size=1 << 17)
    data = buffer.getvalue()
    return Shard(_name(data), written, spans), data


def decode(name: str, data: bytes) -> Shard | None:
    """None if the file is damaged."""
    if name != _name(data):
        return None
    footer = pl.read_parquet_metadata(io.BytesIO(data))
    spans = [Span(*span) for span in json.loads(footer["lagbandit.spans"])]
    return Shard(name, int(footer["lagbandit.written"]), spans, footer["lagbandit.facts"])


def trim(shard: Shard, data: bytes, keep: Seeds) -> tuple[Shard, bytes]:
    """A copy of a shard with only some of its seeds."""
    spans = [
        Span(cell, seeds.start, seeds.stop, seconds * len(seeds) / (stop - start))
        for cell, start, stop, seconds in shard.spans
        for kept in keep.get(cell, ())
        if (seeds := range(max(start, kept.start), min(stop, kept.stop)))
    ]
    facts = shard.facts().filter(pl.col("cell").is_in(list(keep)))
    return encode(pl.read_parquet(data).filter(among(keep)), spans, facts, shard.written)


def among(seeds: Seeds) -> pl.Expr:
    """Whether a row of traces belongs to these seeds."""
    cells: dict[range, list[str]] = {}
    for cell, ranges in seeds.items():
        for each in ranges:
            cells.setdefault(each, []).append(cell)
    return pl.any_horizontal(
        pl.col("cell").is_in(names) & pl.col("seed").is_between(each.start, each.stop, closed="left")
        for each, names in cells.items()
    )


def _name(data: bytes) -> str:
    return f"traces/{checksum(data)}.parquet"
