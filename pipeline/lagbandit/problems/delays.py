"""Delay generators. Each returns T delays, which the game then clips to T - t."""

from math import log, sqrt

import numpy as np

from lagbandit import checks

LONGEST = 10**15  # far past any horizon, and still exact as a float


def none(horizon: int) -> np.ndarray:
    """Feedback comes in the round it is played."""
    return fixed(horizon, 0)


def fixed(horizon: int, d: int = 100) -> np.ndarray:
    """Every delay is d."""
    return np.broadcast_to(checks.count("delays.d", d, limit=LONGEST), horizon)


def uniform(horizon: int, rng: np.random.Generator, d: int = 100) -> np.ndarray:
    """Uniform on 0 to 2d, so the mean is d."""
    return rng.integers(0, 2 * checks.count("delays.d", d, limit=LONGEST) + 1, horizon)


def geometric(horizon: int, rng: np.random.Generator, d: float = 100) -> np.ndarray:
    """Geometric on 0, 1, 2, ... with mean d."""
    delays = rng.geometric(1 / (1 + checks.number("delays.d", d, high=LONGEST)), horizon)
    return np.subtract(delays, 1, out=delays)


def pareto(horizon: int, rng: np.random.Generator, d: float = 100, shape: float = 1.2) -> np.ndarray:
    """Heavy-tailed (Pareto II, rounded down) with median d. The mean is infinite when shape <= 1."""
    shape = checks.number("delays.shape", shape, 0.1, 1000)
    delays = rng.pareto(shape, horizon)
    delays *= checks.number("delays.d", d, high=LONGEST) / (2 ** (1 / shape) - 1)
    return np.floor(delays, out=delays)


def spikes(
    horizon: int, rng: np.random.Generator, d: int = 0, size: int = 10_000, probability: float = 0.001
) -> np.ndarray:
    """A delay of `size` with the given probability, and otherwise d."""
    spike = rng.random(horizon) < checks.number("delays.probability", probability, 0, 1)
    return np.where(spike, checks.count("delays.size", size, limit=LONGEST), fixed(horizon, d))


def at_end(horizon: int) -> np.ndarray:
    """All feedback comes in the last round: d_t = T - t, so D is of order T^2."""
    return fixed(horizon, LONGEST)


def separation(arms: int, horizon: int) -> np.ndarray:
    """The rounds before sqrt(KT / ln K) wait until the end, and the others not at all."""
    delays = np.zeros(horizon, np.int32)
    delays[: int(np.ceil(sqrt(arms * horizon / log(arms)))) - 1] = horizon
    return delays
