"""Games from the rows of a file: cut to the horizon or, when asked, made longer."""

from collections.abc import Iterator

import numpy as np

from lagbandit import validate
from lagbandit.errors import InputError
from lagbandit.worlds.losses import spans

REPLAY_DEFAULTS = {"extend": "none", "block": 100}  # parameters that every file reader gains


def replay(
    group: str, rows: np.ndarray, horizon: int, rng: np.random.Generator, extend: str, block: int
) -> Iterator[np.ndarray]:
    """Yield `horizon` rows in blocks. `resample` joins runs of `block` rows from random places, wrapping."""
    check(group, len(rows), horizon, extend, block)
    block = min(block, horizon)
    starts = rng.integers(len(rows), size=-(-horizon // block)) if extend == "resample" else None
    for span in spans(rows[0].size, horizon):
        t = np.arange(span.start, span.stop)
        yield rows[(t if starts is None else starts[t // block] + t % block) % len(rows)]


def check(group: str, length: int, horizon: int, extend: str, block: int) -> None:
    validate.count(f"{group}.block", block, 1)
    if (
        validate.choice(f"{group}.extend", extend, ["none", "cycle", "resample"]) == "none"
        and horizon > length
    ):
        raise InputError(
            f"The horizon is {horizon:,}, but {group}.path holds only {length:,} rounds. "
            f"Lower the horizon, or set {group}.extend=cycle or {group}.extend=resample."
        )
