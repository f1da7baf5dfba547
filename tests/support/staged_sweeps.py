"""Builds `Results` in memory from mean regrets, with the curves and facts that the report draws on."""

import io
import json

import numpy as np
import polars as pl
from rich.console import Console

from lagbandit.analysis.report import page, terminal
from lagbandit.analysis.report.view import View
from lagbandit.analysis.results import analyse
from lagbandit.store.schema import LONG_FACTS, TRACES, About, Stored
from support.made_up_sweeps import PLANNED, claim, stored_cells

__all__ = ["cell", "claim", "report", "shown", "sweep", "table"]

SHARES = [0.01, 0.1, 1.0]  # of the horizon, at each checkpoint


def cell(regret=500.0, noise=0.01, seeds=32, **fields):
    """Returns a cell with exactly this mean regret. Its theorem is 10 sqrt(T), and its rate half that.

    With no noise it is exact.
    """
    row = PLANNED | {"delays_params": {"d": 5}, "seeds_wanted": 32}
    row |= {"seeds": seeds, "regret": float(regret), "noise": noise}
    horizon = fields.get("horizon", row["horizon"])
    root = horizon**0.5
    played = {
        "total_delay": 5 * horizon,
        "max_delay": 5,
        "stability_span": 5,
        "squared_loss": 4.0 * horizon,
        "best_loss": horizon / 4,
        "uniform_regret": 0.45 * horizon,
        "exact": noise == 0,
        "least_regret": 0.0,
        "worst_regret": horizon / 2,
        "rate": 5 * root,
        "oracle_rate": 8 * root,
        "oracle_threshold": 10.0,
        "oracle_curve": [
            {"threshold": b, "skipped": 100 / b, "kept_delay": b, "objective": root * (6 + 10 / b + b / 10)}
            for b in (1.0, 10.0, 100.0)
        ],
        "feedback": "timestamped",
        "knows": ["horizon", "total_delay"],
        "tuning": {},
        "theorem": 10 * root,
        "theorem_terms": {"skipped": root, "penalty": 5 * root, "variance": 3 * root, "delay": root},
        "sharp": 9 * root,
        "sharp_terms": {"penalty": 5 * root, "variance": 4 * root},
        "sharp_curve": [5 * root, 6 * root, 9 * root],
        "restart_rounds": [horizon // 2],
    }
    row |= (played if seeds else {}) | fields
    return row | {key: json.dumps(row[key]) for key in row if key.endswith(("_params", "tuning"))}


def sweep(cells, **about):
    rows = [{"cell": f"c{index:06}"} | row for index, row in enumerate(cells)]
    frame = stored_cells(rows)
    chosen = pl.DataFrame(
        [(row["regret"], row["noise"], row.get("max_growth")) for row in rows],
        dict.fromkeys(["mean", "noise", "max_growth"], pl.Float64),
        orient="row",
    )
    runs = frame.select("cell", "horizon", seed=pl.int_ranges("seeds")).hstack(chosen).explode("seed")
    runs = runs.drop_nulls("seed")
    draws = pl.lit(np.random.default_rng(0).standard_normal(runs.height))
    error = pl.col("draw") - pl.col("draw").mean().over("cell")
    finals = runs.with_columns(draw=draws).with_columns(final=pl.col("mean") * (1 + pl.col("noise") * error))
    steps = [
        finals.with_columns(t=(pl.col("horizon") * share).ceil(), regret=pl.col("final") * share**0.5)
        for share in SHARES
    ]
    traces = pl.concat([TRACES.to_frame(), *steps], how="diagonal_relaxed")
    traces = traces.with_columns(realised_regret="regret").select(TRACES.names()).cast(TRACES)
    long_facts = pl.LazyFrame(rows, {"cell": pl.String, **LONG_FACTS})
    return analyse(Stored(About(**about), frame, traces.lazy(), long_facts=long_facts))


def report(results):
    """Returns the report's files, by path."""
    return dict(page.files(View(results)))


def shown(results):
    """Returns what the terminal shows."""
    console = Console(file=io.StringIO(), width=80)
    terminal.show(View(results), console)
    return console.file.getvalue()


def table(files, name):
    return pl.read_csv(files[f"tables/{name}.csv"], infer_schema_length=None)
