"""A verdict in the light of what was expected: the one place that knows about negative controls."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

# Every outcome and its tone, worst news first. A group of cells takes the first that it contains.
TONES = {
    "violated": "bad",
    "control not violated": "bad",
    "failed": "bad",
    "invalid": "bad",
    "outgrows": "warn",
    "inconclusive": "warn",
    "unfinished": "warn",
    "incomplete": "warn",
    "unrefuted": "open",
    "violated as expected": "control",
    "outgrows as expected": "control",
    "holds": "good",
    "tracks": "good",
    "vacuous": "quiet",
    "not applicable": "quiet",
    "not run": "quiet",
}
OUTCOMES = list(TONES)


def worst(outcomes: Iterable[str]) -> str:
    return min(outcomes, key=OUTCOMES.index)


def tally(outcomes: Iterable[str]) -> str:
    """Such as `1 holds, 11 vacuous`."""
    counts = Counter(outcomes)
    plurals = {"holds": "hold", "tracks": "track", "outgrows": "outgrow"}
    present = ((name, counts[name]) for name in OUTCOMES if name in counts)
    return ", ".join(
        f"{count:,} {name if count == 1 else plurals.get(name, name)}" for name, count in present
    )


def outcome(finished: pl.Expr, broken: str = "violated") -> pl.Expr:
    """Of a frame's `verdict` and `expect`. `broken` is the verdict that a negative control must get."""
    verdict, control = pl.col("verdict"), pl.col("expect").is_not_null()
    return (
        pl.when(control & (verdict == broken))
        .then(pl.lit(f"{broken} as expected"))
        .when(control & finished)
        .then(pl.lit("control not violated"))
        .otherwise(verdict.str.replace("_", " "))
    )
