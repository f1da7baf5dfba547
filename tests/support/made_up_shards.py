"""Shards that were never simulated, for tests of the store."""

from dataclasses import replace

import polars as pl
from hypothesis import strategies as st

from support.internals import CELL_FACTS, TRACES, Folder, Span, read, shards
from support.sweep_tools import cell, sweep_of

ranges = st.tuples(st.integers(0, 12), st.integers(1, 8)).map(lambda pair: range(pair[0], sum(pair)))
holdings = st.dictionaries(st.sampled_from("abc"), ranges, min_size=1)
overlapping = st.lists(st.tuples(holdings, st.integers(1, 3)), min_size=1, max_size=5)


def made_up(holding, written, **facts):
    """A shard with these seeds of these cells. Each seed took a second, and its regret is `written`."""
    rows = [
        {"cell": name, "seed": seed, "t": t, "regret": written}
        for name in holding
        for seed in holding[name]
        for t in (1, 2)
    ]
    spans = [Span(name, seeds.start, seeds.stop, len(seeds)) for name, seeds in holding.items()]
    table = pl.DataFrame(
        [{"cell": name, "total_delay": ord(name[0]), **facts} for name in holding], CELL_FACTS
    )
    return shards.encode(pl.DataFrame(rows, schema=TRACES), spans, table, written)


def keys(traces):
    return sorted(traces.lazy().select("cell", "seed", "t").collect().rows())


def filled(path, stored):
    """A folder with these shards, and the rows that they hold between them."""
    folder = Folder(path)
    folder.create()
    for holding, written in stored:
        shards.save(folder, *made_up(holding, written))
    rows = {
        (name, seed, t) for holding, _ in stored for name in holding for seed in holding[name] for t in (1, 2)
    }
    return folder, sorted(rows)


def view_of(folder, wanted):
    """What the folder holds of a sweep that wants this many seeds of each cell."""
    return read(folder.url, sweep_of([(replace(cell(0), id=name), seeds) for name, seeds in wanted.items()]))
