"""Computes the symbols that are not columns of the summary: a guarantee's terms, the gaps and the delays."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import polars as pl
import polars.selectors as cs

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.store.schema import TERMS, Stored
from lagbandit.worlds import delay_laws

TERM_NAMES = [f"{bound}.{term.name}" for bound in GUARANTEES for term in TERMS.fields]
HISTOGRAM = ["delay_values", "delay_counts"]
LISTS = ["means", "gaps", "delay_quantiles"]  # the facts of a stochastic world


def _listed(name: str) -> pl.Expr:
    """Returns one of the columns in LISTS, or null if the frame lacks it."""
    kind = pl.List(pl.Float64)
    return pl.coalesce(cs.by_name(name, require_all=False).cast(kind), pl.lit(None, kind))


def divergence(p: pl.Expr, q: pl.Expr) -> pl.Expr:
    """Returns the Kullback-Leibler divergence between Bernoulli laws with means p and q.

    Each argument is evaluated once. Copies of it would multiply at every level of kl(kl(...)).
    """
    return pl.concat_list(p, q).list.agg(_divergence(pl.element().first(), pl.element().last()))


def _divergence(p: pl.Expr, q: pl.Expr) -> pl.Expr:
    def term(x: pl.Expr, y: pl.Expr) -> pl.Expr:
        return pl.when(x == 0).then(0.0).otherwise(x * (x / y).log())

    return term(p, q) + term(1 - p, 1 - q)


_mean, _least = pl.element(), pl.element().min()
# The constant of Lai and Robbins's asymptote for Bernoulli losses, which is this times ln T.
LAI_ROBBINS = pl.col("means").list.agg(
    ((_mean - _least) / _divergence(_mean, _least)).filter(_mean > _least).sum()
)
OF_GAPS = {
    "Delta_min": _listed("gaps").list.agg(pl.element().filter(pl.element() > 0).min()),
    "Delta_max": _listed("gaps").list.max(),
    "mu_star": _listed("means").list.min(),
}
OF_AN_ARM = {"Delta": "gaps", "mu": "means"}  # inside a sum


def over_arms(term: pl.Expr) -> pl.Expr:
    """Sums `term` over the arms that are not best. `term` reads the names in OF_AN_ARM as columns."""

    def total(rows: pl.Series) -> pl.Series:
        return (
            rows.struct.unnest()
            .lazy()
            .with_row_index("_place")
            .with_columns(**{name: _listed(column) for name, column in OF_AN_ARM.items()})
            .explode(*OF_AN_ARM)
            .with_columns(_term=term.fill_null(np.nan))
            .group_by("_place", maintain_order=True)
            .agg(pl.col("_term").filter(pl.col("Delta") > 0).sum())
            .collect()["_term"]
        )

    return pl.struct(cs.all()).map_batches(total, return_dtype=pl.Float64)


def delay_quantile(share: pl.Expr) -> pl.Expr:
    """Returns the `share`-quantile of the law of the delays, which is the largest over the arms."""

    def quantile(row: dict) -> float:
        share = row["share"]
        if share is None or not 0 < share <= 1:
            return np.nan
        if row.get("delay_laws"):
            return _quantile(row["delay_laws"], share)
        # Older results hold only the percentiles. Those on both sides give the quantile if they agree.
        stored = row.get("delay_quantiles") or [np.nan] * 100
        below, above = math.floor(100 * share + 1e-9), math.ceil(100 * share - 1e-9)
        return stored[above - 1] if below and stored[below - 1] == stored[above - 1] else np.nan

    row = pl.struct(cs.by_name("delay_laws", "delay_quantiles", require_all=False), "horizon", share=share)
    return row.map_elements(quantile, return_dtype=pl.Float64)


@lru_cache(1024)
def _quantile(stored_laws: str, share: float) -> float:
    return float(max(law.quantile(share) for law in delay_laws.from_json(stored_laws)))


def uses_threshold(formula: str) -> bool:
    """Returns whether the formula uses S(b) or D(b), which need the histogram of the delays."""
    return bool(re.search(r"\b[SD]\s*\(", formula))


def with_symbols(summary: pl.DataFrame, stored: Stored, formulas: Iterable[str]) -> pl.DataFrame:
    """Returns the summary with each term's column, the LISTS, and the long facts that the formulas need."""
    summary = summary.hstack(stored.cells.select(LISTS))
    for bound in GUARANTEES:
        terms = stored.cells[f"{bound}_terms"].struct.unnest()
        summary = summary.hstack(terms.select(pl.all().name.prefix(f"{bound}.")))
    formulas = list(formulas)
    wanted = HISTOGRAM if any(map(uses_threshold, formulas)) else []
    wanted = [*wanted, "delay_laws"] if any("quantile" in formula for formula in formulas) else wanted
    if not wanted:
        return summary
    return summary.join(
        stored.long_facts.select("cell", *wanted).collect(), "cell", "left", maintain_order="left"
    )


def at_threshold(symbol: str, threshold: pl.Expr) -> pl.Expr:
    """Returns S, the number of delays above the threshold, or D, the sum of the others.

    The result is NaN for a cell that has no histogram of its delays.
    """

    def total(row: dict) -> float:
        if row.get("delay_values") is None or row["threshold"] is None or np.isnan(row["threshold"]):
            return np.nan
        values, counts = (np.array(row[name], np.int64) for name in HISTOGRAM)
        kept = values <= row["threshold"]
        return float(counts[~kept].sum() if symbol == "S" else values[kept] @ counts[kept])

    row = pl.struct(cs.by_name(*HISTOGRAM, require_all=False), "horizon", threshold=threshold)
    return row.map_elements(total, return_dtype=pl.Float64)
