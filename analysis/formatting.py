"""Numbers as people read them."""

import math
import re
from collections.abc import Iterable

# A formula in a label, by Pandoc's rule, which leaves "$5 or $10" alone.
MATHS = re.compile(r"(\$[^\s$](?:[^$]*[^\s$])?\$)(?!\d)")

SYMBOLS = {
    "horizon": "T",
    "total_delay": "D",
    "max_delay": "d_max",
    "stability_span": "N",
    "squared_loss": "the squared losses",
}


def number(value: float | None) -> str:
    """At least three significant digits, and a whole number in full."""
    if value is None:
        return ""
    if isinstance(value, int) or 99.95 <= abs(value) < 1e12 or value == 0:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if 1e-3 <= abs(value) < 100 else f"{value:.3g}"


def estimate(value: float | None, low: float | None, high: float | None) -> str:
    """A value and its limits, to the same number of places."""
    if value is None or low is None or high is None:
        return number(value)
    size = max(abs(value), abs(low), abs(high))
    places = 3 if size < 10 else 1 if size < 100 else 0
    return "{1:z,.{0}f} [{2:z,.{0}f}, {3:z,.{0}f}]".format(places, value, low, high)


def rounds(count: int) -> str:
    return f"2^{int(math.log2(count))}" if count >= 1024 and count.bit_count() == 1 else f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 or noun.endswith("s") else "s")


def spread(counts: Iterable[int], noun: str) -> str:
    """Such as `32 seeds`, or `32 to 64 seeds`."""
    least, *_, most = sorted([*counts] * 2)
    return counted(most, noun) if least == most else f"{least:,} to {counted(most, noun)}"


def duration(seconds: float) -> str:
    """Such as `under 1 s`, `40 s`, `12 min` or `3.5 h`."""
    if seconds < 1:
        return "under 1 s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def line(text: str, length: int = 10_000) -> str:
    """Users' text on one line of at most `length` characters, with nothing that steers a terminal."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= length else text[: length - 3] + "..."
