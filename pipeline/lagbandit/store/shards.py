"""A shard: an immutable Parquet file of traces, with a small one in facts/ that says what it holds.

Both are named by checksum. The facts are written first and deleted last, so the traces are the commit.
"""

import io
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from lagbandit.store.folder import Folder, checksum
from lagbandit.store.schema import FACTS, LONG_FACTS, PLUGIN_FACTS, RUN_FACTS, SPANS

NAME = re.compile(r"traces/[0-9a-f]{32}\.parquet")
FACTS_NAME = re.compile(r"facts/(?P<shard>[0-9a-f]{32})-(?P<checksum>[0-9a-f]{32})\.parquet")
CELL_FACTS = pl.Schema([("cell", pl.String()), *FACTS.items(), *LONG_FACTS.items()])
CELL_INPUTS = pl.Schema([("cell", pl.String()), *PLUGIN_FACTS.items()])
CELL_RUNS = pl.Schema([("cell", pl.String()), ("runs", pl.List(pl.Struct(RUN_FACTS)))])

Seeds = Mapping[str, Sequence[range]]  # by cell


class Span(NamedTuple):
    """Seeds `start` to `stop - 1` of a cell, and the time that simulating them took."""

    cell: str
    start: int
    stop: int
    seconds: float


@dataclass(frozen=True)
class Shard:
    """What a file of traces holds, which is known without opening that file."""

    name: str
    written: int  # in nanoseconds since 1970; a trimmed copy keeps its original's
    spans: list[Span]
    facts: bytes = field(repr=False)  # its file in facts/

    @property
    def seeds(self) -> int:
        return sum(span.stop - span.start for span in self.spans)

    @property
    def facts_name(self) -> str:
        stem = self.name.replace("traces/", "facts/").removesuffix(".parquet")
        return f"{stem}-{checksum(self.facts)}.parquet"


def encode(
    traces: pl.DataFrame, spans: list[Span], facts: pl.DataFrame, written: int | None = None
) -> tuple[Shard, bytes]:
    """Returns a shard and the bytes of its traces. `facts` has a row for each cell."""
    written = written or time.time_ns()
    footer = {"lagbandit.written": str(written)}  # so that two shards with equal rows have two names
    traces.write_parquet(buffer := io.BytesIO(), metadata=footer, compression_level=1, row_group_size=1 << 17)
    data = buffer.getvalue()
    return describe(name_of(data), written, spans, facts), data


def save(folder: Folder, shard: Shard, data: bytes) -> None:
    """Writes the facts first, so that no reader meets traces without them."""
    folder.write(shard.facts_name, shard.facts)
    folder.write(shard.name, data)


def name_of(data: bytes) -> str:
    """Returns a shard's name, which is its checksum."""
    return f"traces/{checksum(data)}.parquet"


def described_by(facts_name: str) -> str | None:
    """Returns the name of the shard that a file in facts/ is about, or None if the file is not ours."""
    match = FACTS_NAME.fullmatch(facts_name)
    return f"traces/{match['shard']}.parquet" if match else None


def from_facts(facts_name: str, facts: bytes) -> Shard | None:
    """Returns the shard that a file in facts/ describes, or None if the file is damaged."""
    name = described_by(facts_name)
    if not name or not facts_name.endswith(f"-{checksum(facts)}.parquet"):
        return None
    rows = pl.read_parquet(facts, columns=SPANS.names())
    return Shard(name, rows["written"][0], list(map(Span._make, rows.drop("written").iter_rows())), facts)


def trim(shard: Shard, data: bytes, keep: Seeds) -> tuple[Shard, bytes]:
    """Returns a copy of a shard with only some of its seeds."""
    spans = [
        Span(cell, seeds.start, seeds.stop, seconds * len(seeds) / (stop - start))
        for cell, start, stop, seconds in shard.spans
        for kept in keep.get(cell, ())
        if (seeds := range(max(start, kept.start), min(stop, kept.stop)))
    ]
    facts = pl.read_parquet(shard.facts).select("cell", pl.exclude(SPANS.names())).unique("cell")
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


def describe(name: str, written: int, spans: list[Span], facts: pl.DataFrame) -> Shard:
    rows = pl.DataFrame([(*span, written) for span in spans], schema=SPANS, orient="row")
    rows = rows.join(facts, on="cell", how="left", maintain_order="left")
    rows.write_parquet(buffer := io.BytesIO(), statistics=False)
    return Shard(name, written, spans, buffer.getvalue())
