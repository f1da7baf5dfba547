"""What formulas read beyond the summary: the terms of a guarantee, and the delays at a threshold."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl
import polars.selectors as cs

from lagbandit.store.schema import TERMS, Stored

TERM_NAMES = [f"{bound}.{term.name}" for bound in ("theorem", "sharp") for term in TERMS.fields]
HISTOGRAM = ["delay_values", "delay_counts"]


def uses_threshold(formula: str) -> bool:
    return bool(re.search(r"\b[SD]\s*\(", formula))


def with_symbols(summary: pl.DataFrame, stored: Stored, formulas: Iterable[str]) -> pl.DataFrame:
    """The summary with each term's column, and with the histogram of the delays if a formula needs it."""
    for bound in ("theorem", "sharp"):
        terms = stored.cells[f"{bound}_terms"].struct.unnest()
        summary = summary.hstack(terms.select(pl.all().name.prefix(f"{bound}.")))
    if not any(map(uses_threshold, formulas)):
        return summary
    histograms = stored.long_facts.select("cell", *HISTOGRAM).collect()
    return summary.join(histograms, on="cell", how="left", maintain_order="left")


def at_threshold(symbol: str, threshold: pl.Expr) -> pl.Expr:
    """S, the number of delays above the threshold, or D, the sum of the others. NaN without a histogram."""

    def total(row: dict) -> float:
        if row.get("delay_values") is None or row["threshold"] is None or np.isnan(row["threshold"]):
            return np.nan
        values, counts = (np.array(row[name], np.int64) for name in HISTOGRAM)
        kept = values <= row["threshold"]
        return float(counts[~kept].sum() if symbol == "S" else values[kept] @ counts[kept])

    row = pl.struct(cs.by_name(*HISTOGRAM, require_all=False), "horizon", threshold=threshold)
    return row.map_elements(total, return_dtype=pl.Float64)
