"""The stored format: the contract between simulation and analysis. See docs/reference/stored-files.md.

A column or a struct's field can be added without a new format: it is null in files that lack it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

FORMAT = 2

# A row for each cell, seed and checkpoint. A shard also has a column for each of its cells' `records`.
TRACES = pl.Schema(
    {
        "cell": pl.String,
        "seed": pl.Int32,
        "t": pl.Int64,
        "horizon": pl.Int64,
        "regret": pl.Float64,
        "realised_regret": pl.Float64,
        "best_arm_probability": pl.Float64,
        "skipped": pl.Int64,
        "outstanding": pl.Int64,
        "restarts": pl.Int64,
        "max_growth": pl.Float64,  # the largest p_{s+d_s}(i) / p_s(i) so far; null unless audited
    }
)


def traces_with(records: Iterable[str]) -> pl.Schema:
    """Returns the schema of traces that have these columns from `record()`."""
    return pl.Schema([*TRACES.items(), *((name, pl.Float64()) for name in sorted(records))])


# The parts of a bound, which sum to it. `penalty` is ln K / eta, or the regulariser's range.
TERMS = pl.Struct(dict.fromkeys(["skipped", "penalty", "variance", "delay", "other"], pl.Float64))
# A point of the oracle curve, which is only drawn.
THRESHOLD = pl.Struct(dict.fromkeys(["threshold", "skipped", "kept_delay", "objective"], pl.Float32))

# What simulating a cell shows about it, whatever the seed.
_FACTS: dict[str, Any] = {
    "total_delay": pl.Int64,
    "max_delay": pl.Int64,
    "stability_span": pl.Int64,
    "max_outstanding": pl.Int64,  # sigma_max
    "skipping_cost": pl.Float64,  # Q
    "squared_loss": pl.Float64,  # the sum of every squared entry of the loss table
    "best_arm": pl.Int64,
    "best_loss": pl.Float64,
    "uniform_regret": pl.Float64,
    "least_regret": pl.Float64,  # no run can have less; on a table, that of playing each round's best arm
    "worst_regret": pl.Float64,  # no run can have more; infinite with unbounded losses
    "rate": pl.Float64,
    "oracle_rate": pl.Float64,
    "oracle_threshold": pl.Float64,  # the b at which `oracle_rate` is reached
    "feedback": pl.String,  # the learner's feedback model
    "knows": pl.List(pl.String),  # the facts it asked for in advance
    "tuning": pl.String,  # JSON: values such as eta and beta, at the end of the game
    "theorem": pl.Float64,  # null when it does not apply
    "theorem_reason": pl.String,  # and then why
    "theorem_terms": TERMS,
    "sharp": pl.Float64,
    "sharp_reason": pl.String,
    "sharp_terms": TERMS,
    "sharp_curve": pl.List(pl.Float64),  # at each checkpoint
    "restart_rounds": pl.List(pl.Int64),
    "measure": pl.String,  # of regret: one of `regret.MEASURES`, or null for best_arm
    "traits": pl.List(pl.String),  # what sets the world apart from a table, such as delays_by_arm
    "means": pl.List(pl.Float64),  # each arm's mean loss; this and the next three only with pseudo-regret
    "gaps": pl.List(pl.Float64),
    "mean_delay": pl.Float64,  # of the law; the largest over the arms
    "delay_quantiles": pl.List(pl.Float64),  # the same, at 0.01, 0.02, ..., 1
    "window": pl.Int64,  # of conversions; T if there is none
    "reported_share": pl.Float64,  # of the conversions, those within the window; the least over the arms
    "theorem_probability": pl.Float64,  # that one run's realised regret meets it; null if it bounds the mean
    "sharp_probability": pl.Float64,
    "proved_orders": pl.List(pl.String),  # the orders of growth that `theorem` proves, such as rate
    "single_run": pl.Boolean,  # every seed is the same run: a deterministic learner on a shared game
    "exact": pl.Boolean,  # every seed must have the same regret: a single run, or full information
    "drawn_table": pl.Boolean,  # the seeds share one random draw of the losses, the means or the delays
    "random_losses": pl.Boolean,  # another instance may have other losses
    "expected_total_delay": pl.Float64,  # E D+, where delays are drawn from the law of the arm played
    "varying": pl.List(pl.String),  # the facts that differ between runs. Here they are the first seed's.
    "records": pl.List(pl.String),  # its columns of traces from the learner's `record()`; null if none
    "game_digest": pl.String,  # of the game as it was drawn
}
FACTS = pl.Schema(_FACTS)

OF_DELAYS = ["total_delay", "max_delay", "stability_span", "max_outstanding", "skipping_cost"]
OF_DELAYS += ["rate", "oracle_rate"]

# One run's values of its cell's `varying` facts. The others are null.
_RUN_FACTS: dict[str, Any] = {
    "seed": pl.Int32,
    **dict.fromkeys([*OF_DELAYS, "best_loss", "mean_delay"], pl.Float64),
    "delay_laws": pl.String,
    **{name: FACTS[name] for name in ("tuning", "theorem", "theorem_reason", "theorem_terms")},
    **{name: FACTS[name] for name in ("sharp", "sharp_reason", "sharp_terms", "sharp_curve")},
}
RUN_FACTS = pl.Schema(_RUN_FACTS)

# Facts too long to hold for every cell. They are stored beside the others, and decoded only when asked for.
_LONG_FACTS: dict[str, Any] = {
    "oracle_curve": pl.List(THRESHOLD),  # the objective of `oracle_rate`, on a log grid of b
    "delay_values": pl.List(pl.Int32),  # the distinct delays, rising; null where seeds draw their own
    "delay_counts": pl.List(pl.Int32),  # how many rounds have each
    "delay_laws": pl.String,  # JSON: the arms' distinct laws; only with pseudo-regret
}
LONG_FACTS = pl.Schema(_LONG_FACTS)

# What a cell's plug-ins were, and what they were seen to read. Both are null in a built-in cell.
_PLUGIN_FACTS: dict[str, Any] = {
    "plugins": pl.List(pl.Struct({"key": pl.String, "version": pl.Int64})),
    "inputs": pl.List(pl.Struct(dict.fromkeys(["kind", "name", "digest"], pl.String))),
}
PLUGIN_FACTS = pl.Schema(_PLUGIN_FACTS)

# A file in facts/ has a row for each run of seeds in its shard: these columns, and then the cell's facts.
SPANS = pl.Schema(
    {
        "cell": pl.String,
        "seed_start": pl.Int64,
        "seed_stop": pl.Int64,  # the last seed + 1
        "seconds": pl.Float64,  # of simulation
        "written": pl.Int64,  # when they were first stored, in nanoseconds since 1970
    }
)

# Its last columns are about the shard itself, and are the same in every row.
OF_SHARD = pl.Schema(
    {
        "generation": pl.Int64,  # 0 as it was simulated; else one more than the highest of those it replaces
        "shard_bytes": pl.Int64,  # the size of its file of traces
    }
)

# `kind` is "bound", judged like a theorem, or "order", judged over T like `rate`.
# `expect` is "violated" in a negative control, and otherwise null.
# A bound is on mean regret, unless it has a `probability` or is on the `average` over instances.
# If it names a `measure` of regret, it applies to no other.
CLAIM = pl.Struct(
    dict.fromkeys(["name", "formula", "kind", "expect", "measure"], pl.String)
    | {"probability": pl.Float64, "average": pl.Boolean}
)

# A row for each cell that a command asked for.
_PLAN: dict[str, Any] = {
    "cell": pl.String,
    "revision": pl.Int32,  # the `cell.REVISION` that its id was made with; null up to release 0.2.0
    "grids": pl.List(pl.String),  # the study's grids that hold it
    "learner": pl.String,
    "losses": pl.String,
    "delays": pl.String,
    "learner_params": pl.String,  # JSON, with defaults filled in; null means tuned by theory
    "losses_params": pl.String,
    "delays_params": pl.String,
    "learner_content": pl.String,  # a digest of a plug-in's source
    "problem_content": pl.String,  # those of the generators' source, or of the numbers in their files
    "arms": pl.Int64,
    "horizon": pl.Int64,
    "root_seed": pl.Int64,
    "instance": pl.Int64,
    "switches": pl.Int64,  # the most that the comparator may make
    "seeds_wanted": pl.Int64,
    "first_seeds": pl.Int64,  # those wanted before any were added on demand
    "seed_seconds": pl.Float64,  # the processor time of one more seed, as the cost model has it
    "claims": pl.List(CLAIM),
    "pruned": pl.Boolean,  # true once `prune --learners` has chosen it, and otherwise null
}
PLAN = pl.Schema(_PLAN)

# Whether a cell, with its stored `seeds`, lacks some because it was pruned. A later sweep may have played it.
IS_PRUNED = pl.col("pruned").fill_null(False) & (pl.col("seeds") < pl.col("seeds_wanted"))


@dataclass(frozen=True)
class About:
    """What a command asked, beside its cells. Stored as JSON."""

    study: str = ""  # empty when the grid came from overrides alone
    title: str = ""
    question: str = ""
    command: list[str] = field(default_factory=list)  # the arguments after `lagbandit`
    config: dict[str, Any] = field(default_factory=dict)  # resolved
    versions: dict[str, str] = field(default_factory=dict)
    started: str = ""  # ISO 8601, in UTC
    confidence: float = 0.95
    ledger: list[dict[str, Any]] = field(default_factory=list)  # the study's `ledger`, as written
    slide: dict[str, Any] = field(default_factory=dict)  # its `slide`, as written
    corrections: list[str] = field(default_factory=list)  # to the work that it checks
    descriptions: dict[str, str] = field(default_factory=dict)  # of its options, by `learner=exp3` and so on


@dataclass(frozen=True)
class Sweep:
    """What a command asked for: its record, and a row of `PLAN` for each cell."""

    about: About
    plan: pl.DataFrame  # PLAN
    commands: dict[str, list[str]] = field(default_factory=dict)  # as in Stored


@dataclass(frozen=True)
class Stored:
    """One sweep's view of a results folder: only its cells and wanted seeds, each row once."""

    about: About
    cells: pl.DataFrame  # PLAN; FACTS, null until a seed is done; `seeds`, those done; `error`, or null
    traces: pl.LazyFrame  # TRACES
    other_cells: int = 0  # stored, but not in this sweep
    damaged: list[str] = field(default_factory=list)  # shards that failed their checksum, and are left out
    commands: dict[str, list[str]] = field(default_factory=dict)  # by cell, where it is not `about.command`
    # `cell` and LONG_FACTS, with a row for each cell that has a seed done
    long_facts: pl.LazyFrame = field(
        default_factory=lambda: pl.LazyFrame(schema={"cell": pl.String, **LONG_FACTS})
    )
    # `cell` and RUN_FACTS, with a row for each run of a cell that has `varying` facts.
    # The numbers that a learner has recorded at T are such facts: `runs` and `cells` have a column for each.
    runs: pl.LazyFrame = field(default_factory=lambda: pl.LazyFrame(schema={"cell": pl.String, **RUN_FACTS}))
