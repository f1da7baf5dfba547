"""Builds a `Stored` sweep in memory from each seed's final regret, for tests of the statistics."""

import json

import numpy as np
import polars as pl

from lagbandit.cell import REVISION
from lagbandit.store.schema import FACTS, PLAN, RUN_FACTS, TRACES, About, Stored

CELLS = pl.Schema({**PLAN, **FACTS, "seeds": pl.Int64, "error": pl.String})
RUNS = pl.Schema({"cell": pl.String, **RUN_FACTS})
PLANNED = {
    "revision": REVISION,
    "grids": ["main"],
    "learner": "skipper",
    "losses": "gap",
    "delays": "fixed",
    "learner_params": {},
    "losses_params": {},
    "delays_params": {},
    "arms": 10,
    "horizon": 10_000,
    "root_seed": 0,
    "instance": 0,
    "claims": [],
}
PLAYED = {
    "total_delay": 50_000,
    "max_delay": 5,
    "stability_span": 5,
    "squared_loss": 4e4,
    "best_loss": 2500.0,
    "uniform_regret": 4500.0,
    "least_regret": 0.0,
    "worst_regret": 5000.0,
    "rate": 500.0,
    "oracle_rate": 800.0,
    "tuning": {},
    "theorem": 1000.0,
    "sharp": 700.0,
}


def cell(regrets, runs=(), **fields):
    """Returns a cell with these final regrets, one for each seed. JSON columns are given as dicts.

    `runs` gives each seed's own value of some facts.
    """
    seeds = {"seeds": len(regrets), "seeds_wanted": len(regrets), "varying": list(runs)}
    row = PLANNED | (PLAYED if len(regrets) else {}) | seeds | fields
    row = {key: json.dumps(value) if isinstance(value, dict) else value for key, value in row.items()}
    return row | {"regrets": np.asarray(regrets, float), "runs": dict(runs)}


def claim(formula, name="mine", kind="bound", expect=None, **fields):
    return {"name": name, "formula": formula, "kind": kind, "expect": expect} | fields


def around(mean, spread=1.0, seeds=64, seed=0):
    """Returns normal values with exactly this mean."""
    noise = np.random.default_rng(seed).normal(0, spread, seeds)
    return mean + noise - noise.mean()


def stored_cells(rows):
    """Returns the frame `Stored.cells`. What a row does not give is null."""
    return pl.DataFrame([{name: row.get(name) for name in CELLS} for row in rows], schema=CELLS)


def sweep(*cells, **about):
    """Returns the cells as c0, c1, ... Each seed also has a first checkpoint, which no result may count."""
    rows = [{"cell": f"c{index}"} | row for index, row in enumerate(cells)]
    frame = stored_cells(rows)
    counts = frame["seeds"].to_numpy()
    regret = np.concatenate([[], *(row["regrets"] for row in rows)])
    finals = frame.select("cell", "horizon")[np.repeat(np.arange(len(rows)), counts)].with_columns(
        seed=np.arange(len(regret)) - np.repeat(counts.cumsum() - counts, counts),
        t="horizon",
        regret=regret,
        realised_regret=2 * regret,
    )
    first = finals.with_columns(t=pl.lit(1, pl.Int64), regret=0.5, realised_regret=0.5)
    traces = pl.concat([pl.DataFrame(schema=TRACES), first, finals], how="diagonal_relaxed").cast(TRACES)
    own = (
        pl.DataFrame({name: np.asarray(values, float) for name, values in row["runs"].items()})
        .with_row_index("seed")
        .with_columns(cell=pl.lit(row["cell"]))
        for row in rows
        if row["runs"]
    )
    runs = pl.concat([RUNS.to_frame(), *own], how="diagonal_relaxed").cast(RUNS)
    return Stored(About(**about), frame, traces.lazy(), runs=runs.lazy())
