"""Confidence limits for a mean that assume only the range of the values, and stay valid whenever we stop.

This is the betting method of Waudby-Smith and Ramdas. Let Y >= 0 have a mean of at most m. A gambler who
stakes a share s of their wealth on each run multiplies it by 1 + s (Y / m - 1), which is at most 1 on
average. So by Ville's inequality the wealth ever reaches 1 / risk with probability at most `risk`. If it
does, the mean is above m. Y = regret - floor gives the lower limit, and Y = ceiling - regret the upper.

The last axis of `values` holds one sample. Any other axes hold more samples of the same size.
"""

import numpy as np
from numpy.typing import ArrayLike

# The wealth is divided among several stakes. The whole stake suits values that hardly vary, as most regrets
# do, and a small one suits a rare large value.
STAKES = np.array([1, 0.9, 0.6, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 1e-4, 1e-5])
WEALTH = np.array([0.5, *[0.05] * 10])
NEWTON_STEPS = 60  # at most; about five are needed
KEPT_BITS = 36  # of a limit. The rest depend on the processor's logarithm.


def limits(
    values: ArrayLike, floor: ArrayLike, ceiling: ArrayLike, risk: float, counts: ArrayLike = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the lower and upper limit of the mean. Each is ever wrong with probability at most `risk`.

    `counts` says how often each value came. An infinite floor or ceiling gives an infinite limit.

    >>> [round(float(limit)) for limit in limits([900] * 64, 0, 20_000, 0.025)]
    [842, 2137]
    """
    values, floor, ceiling = (np.asarray(each, float) for each in (values, floor, ceiling))
    lower = floor + _least_mean(_distances(values, floor), counts, risk)
    upper = ceiling - _least_mean(_distances(-values, -ceiling), counts, risk)
    return lower, upper


def runs_needed(
    values: ArrayLike, floor: ArrayLike, ceiling: ArrayLike, risk: float, bound: ArrayLike
) -> np.ndarray:
    """Returns how many runs like these would bring a limit to `bound`. The number may be infinite.

    >>> round(float(runs_needed([900] * 64, 0, 20_000, 0.025, bound=1000)))
    835
    """
    values, floor, ceiling, bound = (np.asarray(each, float) for each in (values, floor, ceiling, bound))
    sign = np.where(values.mean(axis=-1) > bound, 1.0, -1.0)
    edge = np.where(sign > 0, floor, -ceiling)
    with np.errstate(divide="ignore", invalid="ignore"):
        odds = _distances(sign[..., None] * values, edge) / np.maximum(sign * bound - edge, 0)[..., None]
        growth = np.stack([np.log1p(stake * (odds - 1)).mean(axis=-1) for stake in STAKES], axis=-1)
        return np.where(growth > 0, -np.log(risk * WEALTH) / growth, np.inf).min(axis=-1)


def _distances(values: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Returns how far each value lies above its sample's floor, or 0 if there is no floor to bet against."""
    return np.where(np.isfinite(floor)[..., None], np.maximum(values - floor[..., None], 0), 0.0)


def _least_mean(values: np.ndarray, counts: ArrayLike, risk: float) -> np.ndarray:
    """Returns the mean m against which the wealth is exactly 1 / risk, for values that are at least 0.

    The log of the wealth is convex in ln m. So Newton's method approaches m from below, which is safe.
    """
    counts = np.broadcast_to(np.asarray(counts, float), values.shape)
    mean = (values * counts).sum(axis=-1) / counts.sum(axis=-1)
    positive = mean > 0
    values, counts, least = values[positive], counts[positive], mean[positive]
    moving = np.arange(len(least))
    for _ in range(NEWTON_STEPS):
        log_wealth, slope = _log_wealth(values[moving] / least[moving, None], counts[moving])
        step = (log_wealth + np.log(risk)) / slope
        least[moving] *= np.exp(np.maximum(step, -50))
        if not len(moving := moving[np.abs(step) > 1e-12]):
            break
    fraction, exponent = np.frexp(least)
    rounded = np.zeros(np.shape(mean))
    rounded[positive] = np.ldexp(np.floor(fraction * 2**KEPT_BITS), exponent - KEPT_BITS)
    return rounded


def _log_wealth(odds: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the log of the wealth after runs with these values of Y / m, and its derivative in -ln m."""
    logs, slopes = np.empty((2, len(STAKES), len(odds)))
    for index, stake in enumerate(STAKES):
        won = stake * odds
        factors = np.maximum(1 - stake + won, 1e-300)  # a value of 0 loses the whole stake
        logs[index] = np.log(WEALTH[index]) + (counts * np.log(factors)).sum(axis=-1)
        slopes[index] = (counts * won / factors).sum(axis=-1)
    total = np.logaddexp.reduce(logs)
    return total, (np.exp(logs - total) * slopes).sum(axis=0)
