"""A shard: an immutable Parquet file of traces, with a small one in facts/ that says what it holds.

Both are named by checksum. The facts are written first and deleted last, so the traces are the commit.
"""

import io
import re
import time
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import polars as pl

from lagbandit.store import parquet
from lagbandit.store.folder import Folder, checksum
from lagbandit.store.schema import FACTS, LONG_FACTS, OF_SHARD, PLUGIN_FACTS, RUN_FACTS, SPANS

NAME = re.compile(r"traces/[0-9a-f]{32}\.parquet")
FACTS_NAME = re.compile(r"facts/(?P<shard>[0-9a-f]{32})-(?P<checksum>[0-9a-f]{32})\.parquet")
CELL_FACTS = pl.Schema([("cell", pl.String()), *FACTS.items(), *LONG_FACTS.items()])
CELL_INPUTS = pl.Schema([("cell", pl.String()), *PLUGIN_FACTS.items()])
CELL_RUNS = pl.Schema([("cell", pl.String()), ("runs", pl.List(pl.Struct(RUN_FACTS)))])

# A table of spans also says where each is stored: the shard's name, and the row of its file in facts/.
LOCATED_SPANS = pl.Schema([("row", pl.UInt32()), *SPANS.items(), *OF_SHARD.items(), ("shard", pl.String())])

TRACES_GROUP, FACTS_GROUP = 1 << 17, 1 << 12  # rows that are encoded and decoded together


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
    facts: bytes = field(repr=False)  # its file in facts/

    @cached_property
    def spans(self) -> pl.DataFrame:
        """A row of LOCATED_SPANS for each row of its facts."""
        rows = parquet.scan([self.facts], pl.Schema(SPANS | OF_SHARD)).with_row_index("row")
        return rows.with_columns(pl.col("generation").fill_null(0), shard=pl.lit(self.name)).collect()

    @property
    def facts_name(self) -> str:
        stem = self.name.replace("traces/", "facts/").removesuffix(".parquet")
        return f"{stem}-{checksum(self.facts)}.parquet"


def encode(
    traces: pl.DataFrame, spans: list[Span], facts: pl.DataFrame, written: int | None = None
) -> tuple[Shard, bytes]:
    """Returns a new shard and the bytes of its traces. `facts` has a row for each cell."""
    data = encode_traces(traces.lazy())
    return describe(data, span_rows(spans, facts, written or time.time_ns())), data


def encode_traces(traces: pl.LazyFrame) -> bytes:
    """Returns the bytes of a shard. They hold a random number, so that a deleted name never comes back."""
    footer = {"lagbandit.id": uuid.uuid4().hex}
    traces.sink_parquet(
        buffer := io.BytesIO(), metadata=footer, compression_level=1, row_group_size=TRACES_GROUP
    )
    return buffer.getvalue()


def span_rows(spans: list[Span], facts: pl.DataFrame, written: int) -> pl.LazyFrame:
    """Returns a row for each span, with its cell's facts."""
    rows = pl.LazyFrame([(*span, written) for span in spans], schema=SPANS, orient="row")
    return rows.join(facts.lazy(), on="cell", how="left", maintain_order="left")


def describe(data: bytes, rows: pl.LazyFrame, generation: int = 0) -> Shard:
    """Returns the shard that has these bytes, and these rows in its facts."""
    rows = rows.with_columns(generation=pl.lit(generation, pl.Int64), shard_bytes=pl.lit(len(data), pl.Int64))
    rows.sink_parquet(buffer := io.BytesIO(), statistics=False, row_group_size=FACTS_GROUP)
    return Shard(name_of(data), buffer.getvalue())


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


def all_spans(shards: Iterable[Shard]) -> pl.DataFrame:
    return pl.concat([LOCATED_SPANS.to_frame(), *(shard.spans for shard in shards)], rechunk=True)


def facts_of(spans: pl.DataFrame, shards: Mapping[str, Shard], schema: pl.Schema) -> pl.LazyFrame:
    """Returns the rows of facts that these spans are stored in, each once, shard by shard."""
    holders = [shards[name] for name in spans["shard"].unique(maintain_order=True)]
    firsts = accumulate((shard.spans.height for shard in holders), initial=0)
    first_row = {shard.name: first for shard, first in zip(holders, firsts, strict=False)}
    positions = (
        spans["shard"].replace_strict(first_row, return_dtype=pl.UInt32).cast(pl.UInt32) + spans["row"]
    )
    rows = parquet.scan([shard.facts for shard in holders], schema).with_row_index("position")
    return rows.filter(pl.col("position").is_in(positions.implode())).drop("position")


def rows_in(traces: pl.LazyFrame, spans: pl.DataFrame) -> pl.LazyFrame:
    """Returns the rows of traces that belong to these spans."""
    seeds = spans.lazy().select("cell", seed=pl.int_ranges("seed_start", "seed_stop", dtype=pl.Int32))
    return traces.join(seeds.explode("seed"), on=["cell", "seed"], how="semi", maintain_order="left")
