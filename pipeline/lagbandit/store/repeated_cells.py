"""Finds cells that a folder holds under two ids, so that a view of all its sweeps counts them once.

A release may change how ids are made. `run` in an older folder then plays its cells again.
"""

import polars as pl

from lagbandit.store.schema import Stored

_DESCRIPTION = (
    *("learner", "learner_params", "learner_content", "losses", "losses_params", "delays", "delays_params"),
    *("problem_content", "arms", "horizon", "root_seed", "instance", "switches"),
)
# Up to release 0.2.0, the parameter `regulariser` of `anonymous` was called `base`.
_TODAYS_PARAMS = (
    pl.when(learner="anonymous")
    .then(pl.col("learner_params").str.replace('"base"', '"regulariser"', literal=True))
    .otherwise("learner_params")
)


def replacements(stored: Stored) -> dict[str, str]:
    """Returns, for each repeated cell, the cell that stands for it: the one with the most stored seeds.

    Two cells are the same if they have one description and the same trace on seed 0. So cells that differ in
    their checkpoints, in `audit` or in their learner's revision stay apart.
    """
    cells = stored.cells.with_columns(learner_params=_TODAYS_PARAMS).select("cell", "seeds", *_DESCRIPTION)
    alike = cells.filter(pl.len().over(_DESCRIPTION) > 1)
    if alike.is_empty():
        return {}
    first_runs = (
        stored.traces.filter(pl.col("cell").is_in(alike["cell"].implode()), seed=0)
        .group_by("cell")
        .agg(run=pl.struct("t", "regret", "realised_regret", "max_growth").hash().bitwise_xor())
    )
    ranked = alike.join(first_runs.collect(), on="cell", maintain_order="left")
    ranked = ranked.sort("seeds", descending=True, maintain_order=True)  # of equals, the latest sweep's
    pairs = ranked.select("cell", kept=pl.col("cell").first().over(*_DESCRIPTION, "run"))
    return dict(pairs.filter(pl.col("cell") != pl.col("kept")).iter_rows())
