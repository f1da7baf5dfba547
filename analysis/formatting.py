"""The formats in which tables, figures and messages write numbers and users' text."""

import math
import re
from collections.abc import Iterable, Sequence

# A formula in a label, by Pandoc's rule, which leaves "$5 or $10" alone.
MATHS = re.compile(r"(\$[^\s$](?:[^$]*[^\s$])?\$)(?!\d)")

# The letter by which formulas, labels and tables name each fact of a game.
LETTERS = {"arms": "K", "horizon": "T", "total_delay": "D", "max_delay": "d_max", "stability_span": "N"}
# For the facts that a learner is told in advance.
SYMBOLS = LETTERS | {"squared_loss": "the squared losses", "comparator_switches": "the switches"}


def split_formulas(text: str, labels: Iterable[str]) -> list[str]:
    """Splits a text so that the parts at odd places are its formulas. Only those of the `labels` count."""
    formulas = {formula for label in labels if label in text for formula in MATHS.findall(label)}
    return re.split(f"({'|'.join(map(re.escape, sorted(formulas)))})", text) if formulas else [text]


def number(value: float | None) -> str:
    """Returns a number with at least three significant digits, or a whole number in full."""
    if value is None:
        return ""
    if isinstance(value, int) or 99.95 <= abs(value) < 1e12 or value == 0:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if 1e-3 <= abs(value) < 100 else f"{value:.3g}"


def told_apart(first: float, second: float) -> tuple[str, str]:
    """Returns two numbers as `number` does, or with as many more digits as show that they differ."""
    texts = number(first), number(second)
    for digits in range(4, 13):
        if texts[0] != texts[1] or first == second:
            break
        texts = f"{first:,.{digits}g}", f"{second:,.{digits}g}"
    return texts


def estimate(value: float | None, low: float | None, high: float | None) -> str:
    """Returns `value [low, high]`, all to the same number of decimals, or the value if a limit is missing."""
    if value is None or low is None or high is None:
        return number(value)
    size = max(abs(value), abs(low), abs(high))
    places = 3 if size < 10 else 1 if size < 100 else 0
    return "{1:z,.{0}f} [{2:z,.{0}f}, {3:z,.{0}f}]".format(places, value, low, high)


def with_error(mean: float, error: float | None) -> str:
    """Returns `mean ± error`, to the error's second digit but at most to the mean's fourth.

    An error that would then read as zero keeps its first digit, unless it comes from rounding alone.
    """
    if error is None:
        return number(mean)
    places = max(2 - math.floor(math.log10(abs(mean) or 1)), 0)
    if error > 0:
        places = min(max(1 - math.floor(math.log10(error)), 0), places + 1, 6)
    is_lost = round(error, places) == 0 and error > 1e-12 * abs(mean)
    return f"{mean:z,.{places}f} ± " + (f"{error:.1g}" if is_lost else f"{error:,.{places}f}")


def ratio(value: float | None) -> str:
    """Returns a ratio of regret to a bound, with two decimals if it is below 10."""
    return f"{value:.2f}" if value is not None and abs(value) < 10 else number(value)


def one_in(share: float) -> str:
    """Returns a probability as text such as `1 in 40`."""
    return f"1 in {1 / share:,.0f}" if share < 0.1 else f"1 in {1 / share:.1f}"


def rounds(count: int) -> str:
    """Returns a number of rounds, as `2^16` if it is a large power of two."""
    return f"2^{int(math.log2(count))}" if count >= 1024 and count.bit_count() == 1 else f"{count:,}"


def counted(count: int, noun: str) -> str:
    """Returns a count with its noun, such as `1 cell` or `3 cells`."""
    return f"{count:,} {noun}" + ("" if count == 1 or noun.endswith("s") else "s")


def in_words(items: Sequence[str], most: int = 100) -> str:
    """Returns a list as `a, b and c`. Past `most` items it ends like `and 5 more`."""
    *others, last = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items
    return f"{', '.join(others)} and {last}" if others else last


def spread(counts: Iterable[int], noun: str) -> str:
    """Returns the range of some counts, such as `32 seeds` or `32 to 64 seeds`."""
    least, *_, most = sorted([*counts] * 2)
    return counted(most, noun) if least == most else f"{least:,} to {counted(most, noun)}"


def duration(seconds: float) -> str:
    """Returns a rough time, such as `under 1 s`, `40 s`, `12 min` or `3.5 h`."""
    if seconds < 1:
        return "under 1 s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def line(text: str, length: int = 10_000) -> str:
    """Returns users' text on one line of at most `length` characters, without control characters."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= length else text[: length - 3] + "..."
