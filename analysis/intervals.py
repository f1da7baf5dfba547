"""Confidence limits for a mean of skewed values. docs/verdicts.md gives the method and its error rates.

Each function works on a frame with a row for each sample and the columns of `moments`.
"""

import polars as pl

# How many times further from the mean than any seen value an unseen one may lie. Regret's long tail is above.
REACH_BELOW, REACH_ABOVE = 3.0, 6.0

n, mean, m2, m3 = pl.col("n"), pl.col("mean"), pl.col("m2"), pl.col("m3")
standard_error = pl.when(n > 1).then((m2 / (n - 1)).sqrt())


def allowing_for_rounding(bound: pl.Expr) -> pl.Expr:
    """Regret is a difference of long sums."""
    return bound + 1e-9 * bound.abs() + 1e-12 * pl.col("horizon")


def moments(rows: pl.DataFrame, value: str, by: str = "row") -> pl.DataFrame:
    """Each group's count, mean, second and third central moments, and extremes."""
    x = pl.col(value)
    groups = rows.group_by(by).agg(
        n=pl.len().cast(pl.Int64), mean=x.mean(), m2=x.var(ddof=0), m3=x.skew(), least=x.min(), most=x.max()
    )
    return groups.with_columns(m3=(m3 * m2**1.5).fill_nan(0.0).fill_null(0.0))


def student(count: pl.Expr, tail: pl.Expr | float) -> pl.Expr:
    """The point that Student's statistic for `count` values exceeds with probability `tail`."""
    from scipy import special  # slow to import, and a refusal never needs it

    return pl.struct(freedom=count - 1.0, tail=tail).map_batches(
        lambda s: pl.Series(-special.stdtrit(*s.struct.unnest().to_numpy().T), nan_to_null=True),
        return_dtype=pl.Float64,
        is_elementwise=True,
    )


def interval(confidence: pl.Expr | float, name: str) -> list[pl.Expr]:
    """`name`_low and `name`_high: Student's interval, with Hall's limit on the side of the longer tail."""
    quantile = student(n, (1 - confidence) / 2)
    skew = (m3.abs() / m2**1.5 / n.sqrt()).fill_nan(0.0)
    shifted = quantile + skew / 6
    root = (1 - skew * shifted).cbrt()
    hall = 3 * shifted / (root**2 + root + 1)  # = 3 (1 - root) / skew, and safe when skew is 0
    return [
        (mean - standard_error * pl.when(m3 < 0).then(hall).otherwise(quantile)).alias(f"{name}_low"),
        (mean + standard_error * pl.when(m3 > 0).then(hall).otherwise(quantile)).alias(f"{name}_high"),
    ]


def limits(samples: pl.DataFrame, tail: float, floor: pl.Expr, ceiling: pl.Expr) -> pl.DataFrame:
    """`lower` and `upper`, each wrong with probability `tail`, for values from `floor` to `ceiling`.

    At the small tails of a large sweep, the danger is a kind of run that no seed has shown. So each
    limit allows for one more value beyond those seen.
    """
    from scipy import special

    least, most = pl.col("least"), pl.col("most")
    furthest = pl.max_horizontal(most - mean, mean - least)
    below = pl.min_horizontal(least, pl.max_horizontal(floor, mean - REACH_BELOW * (mean - least)))
    above = pl.max_horizontal(most, pl.min_horizontal(ceiling, mean + REACH_ABOVE * furthest))
    z, margin = float(-special.ndtri(tail)), pl.col("margin")
    return samples.with_columns(margin=student(n, tail) * standard_error).select(
        lower=pl.when(n > 1).then(pl.min_horizontal(mean - margin, _reweighted(samples, below, -z))),
        upper=pl.when(n > 1).then(pl.max_horizontal(mean + margin, _reweighted(samples, above, z))),
    )


def _reweighted(samples: pl.DataFrame, unseen: pl.Expr, z: float) -> pl.Series:
    """Gaffke's limit: a quantile of the mean of the sample and `unseen` under uniform Dirichlet weights.

    The quantile at normal score `z` comes from that mean's exact first three moments (Wilson-Hilferty).
    """
    shift, variance, third, skew = map(pl.col, ["shift", "variance", "third", "skew"])
    score = z - skew / 6
    step = skew * score / 6
    return (
        samples.with_columns(shift=(unseen - mean) / (n + 1))
        .with_columns(
            variance=(n * (m2 + shift**2) + (n * shift) ** 2) / (n + 1) / (n + 2),
            third=2 * (n * (m3 - 3 * m2 * shift - shift**3) + (n * shift) ** 3) / (n + 1) / (n + 2) / (n + 3),
        )
        .with_columns(skew=(third / variance**1.5).fill_nan(0.0))
        .select(mean + shift + variance.sqrt() * score * (1 + step + step**2 / 3))
        .to_series()
    )
