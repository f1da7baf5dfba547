"""How fast a sweep's seeds are being stored, from the times in its files in facts/."""

from typing import NamedTuple

import polars as pl

from lagbandit.store.ownership import SEEDS

WINDOW = 3600.0  # seconds before the last shard, over which the rate is measured
PAUSE = 60.0  # seconds in which nothing was simulated, after which a sweep is taken to have stopped


class Pace(NamedTuple):
    """The rate and the time left are None if the sweep's recent shards cannot tell them."""

    last_shard: float  # when it was stored, in seconds since 1970
    seeds_per_second: float | None = None
    seconds_left: float | None = None


def pace(
    spans: pl.DataFrame, plan: pl.DataFrame, unfinished: pl.DataFrame, started: float, now: float
) -> Pace:
    """Returns the pace of a plan that has these spans stored, and whose latest command began at `started`.

    `unfinished` has the plan's rows that are still to be finished, each with its stored `seeds`.
    The time left weighs each seed by the cost model, since cells differ and the longest are played first.
    """
    cost = pl.col("seed_seconds").fill_null(1.0)
    end = pl.col("written") / 1e9
    tasks = (
        spans.join(plan.select("cell", "seed_seconds"), "cell")
        .group_by("written")  # a task's spans keep their time through a compaction
        .agg(pl.col("seconds").sum(), seeds=SEEDS.sum(), cost=(SEEDS * cost).sum())
        .with_columns(start=end - pl.col("seconds"), end=end)
    )
    last = max(tasks["end"])
    recent = _since_last_pause(tasks.filter(end > last - WINDOW), started)
    if len(recent) < 2 or now > last + PAUSE + 2 * max(recent["seconds"]):
        return Pace(last)
    seconds = last - min(recent["start"])
    cost_left = unfinished.select(((pl.col("seeds_wanted") - pl.col("seeds")) * cost).sum()).item()
    return Pace(last, sum(recent["seeds"]) / seconds, cost_left * seconds / sum(recent["cost"]))


def _since_last_pause(tasks: pl.DataFrame, started: float) -> pl.DataFrame:
    """A pause is a time with no task at work, which is long or in which the latest command began."""
    start, idle_since = pl.col("start"), pl.col("end").cum_max().shift()
    after_pause = (start > idle_since + PAUSE) | pl.lit(started).is_between(idle_since, start)
    tasks = tasks.sort("start")
    return tasks.filter(start >= start.filter(after_pause).max().fill_null(0))
