"""Approximate intervals that describe a mean. Verdicts on bounds use `confidence_limits` instead.

The expressions here work on a frame with a row for each sample and the columns of `moments`.
"""

import polars as pl

n, mean, m2, m3 = pl.col("n"), pl.col("mean"), pl.col("m2"), pl.col("m3")
standard_error = pl.when(n > 1).then((m2 / (n - 1)).sqrt())


def allowing_for_rounding(bound: pl.Expr) -> pl.Expr:
    """Returns the bound, raised by the rounding error of regret, which is a difference of long sums."""
    return bound + 1e-9 * bound.abs() + 1e-12 * pl.col("horizon")


def moments(rows: pl.DataFrame, value: str, by: str = "row") -> pl.DataFrame:
    """Returns each group's count `n`, `mean`, and second and third central moments, `m2` and `m3`."""
    x = pl.col(value)
    groups = rows.group_by(by).agg(n=pl.len().cast(pl.Int64), mean=x.mean(), m2=x.var(ddof=0), m3=x.skew())
    return groups.with_columns(m3=(m3 * m2**1.5).fill_nan(0.0).fill_null(0.0))


def student(count: pl.Expr, tail: pl.Expr | float) -> pl.Expr:
    """Returns the point that Student's statistic for `count` values exceeds with probability `tail`."""
    from scipy import special  # slow to import, and a refusal never needs it

    return pl.struct(freedom=count - 1.0, tail=tail).map_batches(
        lambda s: pl.Series(-special.stdtrit(*s.struct.unnest().to_numpy().T), nan_to_null=True),
        return_dtype=pl.Float64,
        is_elementwise=True,
    )


def interval(confidence: pl.Expr | float, name: str) -> list[pl.Expr]:
    """Returns `name`_low and `name`_high: Student's interval, with Hall's limit on the longer tail's side."""
    quantile = student(n, (1 - confidence) / 2)
    skew = (m3.abs() / m2**1.5 / n.sqrt()).fill_nan(0.0)
    shifted = quantile + skew / 6
    root = (1 - skew * shifted).cbrt()
    hall = 3 * shifted / (root**2 + root + 1)  # = 3 (1 - root) / skew, and safe when skew is 0
    return [
        (mean - standard_error * pl.when(m3 < 0).then(hall).otherwise(quantile)).alias(f"{name}_low"),
        (mean + standard_error * pl.when(m3 > 0).then(hall).otherwise(quantile)).alias(f"{name}_high"),
    ]
