"""The width is the number of seeds that compiled code runs at once, one in each lane of a vector."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lagbandit.jit.disk_cache import FEATURES

NARROWEST = 8
# Several hardware vectors, so that their latencies overlap, but not so many that registers run out.
WIDTH = 32 if "+avx512f" in FEATURES else 16 if "+avx2" in FEATURES else NARROWEST

# Each width is compiled separately. A narrower one is not worth that for fewer rounds x arms than this.
LONG_GAME = 200_000

_widths = ContextVar("widths", default=(WIDTH, WIDTH))  # of the code, and of the tables


def width() -> int:
    """Returns the number of seeds in the tables that are being made, and in the code being compiled."""
    return _widths.get()[0]


def table_width() -> int:
    """Returns the number of seeds in a table's row. It is above `width` in code for one lane of a table."""
    return _widths.get()[1]


def best_width(widest: int, seeds: int, entries: int) -> int:
    """Returns the width at which to play this many seeds, on a game of `entries` rounds x arms."""
    if entries < LONG_GAME:
        return widest
    return min(widest, max(NARROWEST, 1 << (seeds - 1).bit_length()))


@contextmanager
def at_width(seeds: int, of: int | None = None) -> Iterator[None]:
    """Sets the width inside the block, which must be a power of two. `of` is the `table_width`."""
    token = _widths.set((seeds, of or seeds))
    try:
        yield
    finally:
        _widths.reset(token)
