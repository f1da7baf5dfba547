"""Loss generators. Each yields its T x K table a block of rounds at a time."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import Annotated, Any

import numpy as np

from lagbandit import validate
from lagbandit.errors import InputError
from lagbandit.worlds.search_ranges import GAP, ROUNDS, searched

Blocks = Iterator[np.ndarray]
PerArm = Annotated[Sequence[Any], "an entry for each arm"]  # a parameter whose length sets K
BLOCK_ENTRIES = 1 << 18


def spans(arms: int, horizon: int) -> Iterator[range]:
    """Yields the rows of each block of a table, counted from 0."""
    size = max(1, BLOCK_ENTRIES // arms)
    return (range(start, min(start + size, horizon)) for start in range(0, horizon, size))


def gap_means(arms: int, gap: float) -> np.ndarray:
    """Returns 0.5 - gap/2 for the first arm, and 0.5 + gap/2 for the others."""
    half = validate.number("losses.gap", gap, 0, 1) / 2
    return np.where(np.arange(arms) == 0, 0.5 - half, 0.5 + half)


def listed_means(name: str, given: Sequence[float], arms: int, default: np.ndarray) -> np.ndarray:
    """Returns the user's list with a mean for each arm, checked, or `default` if it is empty."""
    if not isinstance(given, list | tuple):
        raise InputError(
            f"{name} must be a list with a number for each arm, such as [0.4,0.6], not {given!r}."
        )
    if len(given) not in (0, arms):
        raise InputError(f"{name} needs a number for each of {arms} arms, and has {len(given)}.")
    return np.array([validate.number(f"Each of {name}", each, 0, 1) for each in given]) if given else default


def _coins(means: np.ndarray, horizon: int, rng: np.random.Generator) -> Blocks:
    return (rng.random((len(rows), len(means))) < means for rows in spans(len(means), horizon))


@searched(gap=GAP)
def gap(arms: int, horizon: int, gap: float = 0.5) -> Blocks:
    """The same losses in every round: 0.5 - gap/2 for the first arm, and 0.5 + gap/2 for the others."""
    block = np.tile(gap_means(arms, gap), (len(next(spans(arms, horizon))), 1))
    return (block[: len(rows)] for rows in spans(arms, horizon))


@searched(gap=GAP)
def bernoulli(arms: int, horizon: int, rng: np.random.Generator, gap: float = 0.5) -> Blocks:
    """One table of random 0/1 losses: mean 0.5 - gap/2 for the first arm, and 0.5 + gap/2 for the others."""
    return _coins(gap_means(arms, gap), horizon, rng)


@searched(phase=ROUNDS)
def switching(arms: int, horizon: int, phase: int = 512) -> Blocks:
    """One arm has loss 0 and the others 1. After a stretch of `phase` rounds, the next arm takes over."""
    phase = min(validate.count("losses.phase", phase, 1), horizon)
    for rows in spans(arms, horizon):
        block = np.ones((len(rows), arms))
        block[np.arange(len(rows)), np.arange(rows.start, rows.stop) // phase % arms] = 0
        yield block


@searched(block=ROUNDS)
def coin_blocks(
    arms: int, horizon: int, max_delay: int, rng: np.random.Generator, block: int | None = None
) -> Blocks:
    """Each arm's loss is a fair coin, held for `block` rounds (d_max + 1). The delay lower bound's game."""
    length = max_delay + 1 if block is None else min(validate.count("losses.block", block, 1), horizon)
    coins, last = np.empty((0, arms), bool), -1
    for rows in spans(arms, horizon):
        index = np.arange(rows.start, rows.stop) // length
        coins = np.concatenate([coins[-1:], rng.random((index[-1] - last, arms)) < 0.5])
        last = index[-1]
        yield coins[index - last - 1]


def hidden_arm(arms: int, horizon: int, rng: np.random.Generator) -> Blocks:
    """Fair 0/1 losses, with one random arm better by min(sqrt(K/T), 1)/4. The bandit lower bound's game."""
    good = np.arange(arms) == rng.integers(arms)
    return _coins(0.5 - good * min(sqrt(arms / horizon), 1) / 4, horizon, rng)
