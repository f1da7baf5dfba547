"""Counts a run once, even if several cells recorded it.

Twins are cells that play the same learner on the same game, and differ only in what they record, such as
an audit or other checkpoints. Their seeds give the same regrets, so they are not further evidence.
"""

import polars as pl


def is_primary(*keys: str) -> pl.Expr:
    """Returns whether a cell stands for its twins, which share its `keys` and its instance.

    The primary twin has the most seeds. Choose cells first and apply this last: a grid or a `where` may
    hold only one of the twins, which must then count.
    """
    return (pl.int_range(pl.len()) == pl.col("seeds").arg_max()).over(*keys, "instance")
