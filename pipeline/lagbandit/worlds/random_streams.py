"""Every random number comes from a stream named by the root seed, the instance and its purpose."""

from enum import IntEnum
from functools import lru_cache

import numpy as np


class Stream(IntEnum):
    """The purposes of random numbers. Each has its own stream, so that using one never shifts another."""

    LOSSES = 0
    DELAYS = 1
    ARMS = 2  # the draw of an arm from the learner's probabilities
    LEARNER = 3  # a learner's own coins
    OUTCOMES = 4  # the losses that a seed draws for itself


def generator(seed: int, instance: int, stream: Stream, *index: int) -> np.random.Generator:
    """Returns NumPy's generator for one stream."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(instance, stream, *index)))


@lru_cache(64)  # the cells of an instance all ask for the same
def keys(seed: int, instance: int, stream: Stream, seeds: range, *index: int) -> np.ndarray:
    """Returns 64 random bits for each seed, which do not depend on the range that it is asked in."""
    bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(instance, stream, *index)))
    drawn = bits.advance(seeds.start).random_raw(len(seeds))
    drawn.flags.writeable = False
    return drawn
