"""Outcomes, and their order from worst to best. An outcome is a verdict read against what was expected.

This is the one place that knows about negative controls, which are expected to be violated.
"""

from collections import Counter
from collections.abc import Iterable

import polars as pl

# Every outcome and its tone, which sets its colour. The worst comes first.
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
OUTCOME = pl.Enum(OUTCOMES)  # sorts the worst outcome first


def worst(outcomes: Iterable[str]) -> str:
    return min(outcomes, key=OUTCOMES.index)


def counted(outcomes: Iterable[str]) -> dict[str, int]:
    """Returns how often each outcome occurs, the worst first."""
    counts = Counter(outcomes)
    return {name: counts[name] for name in OUTCOMES if name in counts}


def with_count(name: str, count: int) -> str:
    """Returns text such as `1 holds` or `3 hold`."""
    plurals = {"holds": "hold", "tracks": "track", "outgrows": "outgrow"}
    return f"{count:,} {name if count == 1 else plurals.get(name, name)}"


def tally(outcomes: Iterable[str]) -> str:
    """Returns text such as `1 holds, 11 vacuous`."""
    return ", ".join(with_count(name, count) for name, count in counted(outcomes).items())


def outcome(finished: pl.Expr, broken: str = "violated") -> pl.Expr:
    """Returns the outcome of a frame's `verdict` and `expect`.

    `broken` is the verdict that a negative control must get, once it is `finished`.
    """
    verdict, control = pl.col("verdict"), pl.col("expect").is_not_null()
    return (
        pl.when(control & (verdict == broken))
        .then(pl.lit(f"{broken} as expected"))
        .when(control & finished)
        .then(pl.lit("control not violated"))
        .otherwise(verdict.str.replace("_", " "))
    )
