"""The two master theorems, from which the `sharp` bounds come. docs/methods/proofs.md has the proofs.

M1 is for exponential weights, and M2 for FTRL with Tsallis and negative entropy.
"""

from math import log, sqrt

import numpy as np

from lagbandit.compiled import Game, Terms
from lagbandit.jit.disk_cache import cached_when_called
from lagbandit.worlds.delay_statistics import outstanding


def exp3_master_bound(
    game: Game, eta: float | np.ndarray, kept: np.ndarray | None = None, delays: np.ndarray | None = None
) -> Terms:
    """Returns M1: |S| + ln K / eta_T + the sum over kept rounds of eta_t (||l_t||^2 / 2 + sigma'_t).

    S is the rounds not `kept`, and sigma'_t counts kept rounds that are outstanding under `delays`.
    """
    rates = np.broadcast_to(eta, game.horizon)
    skipped, variance, delay = _sums(game, rates, kept, delays)
    return Terms(
        skipped=skipped,
        penalty=log(game.arms) / rates[game.checkpoints - 1],
        variance=variance / 2,
        delay=delay,
    )


def ftrl_master_bound(game: Game, a: np.ndarray, b: np.ndarray, kept: np.ndarray | None) -> Terms:
    """Returns M2: |S| + 2 a_T (sqrt K - 1) + b_T ln K + sqrt K sum 1 / a_t + sum_kept sigma'_t / b_t."""
    root, at = sqrt(game.arms), game.checkpoints - 1
    skipped, _, delay = _sums(game, np.divide(1, b, out=np.zeros_like(b), where=b > 0), kept, None)
    penalty = 2 * a[at] * (root - 1) + b[at] * log(game.arms)
    return Terms(skipped=skipped, penalty=penalty, variance=root * np.cumsum(1 / a)[at], delay=delay)


def _sums(game: Game, rates: np.ndarray, kept: np.ndarray | None, delays: np.ndarray | None) -> np.ndarray:
    """Returns |S|, and the kept rounds' sums of rate_t ||l_t||^2 and rate_t sigma'_t, at each checkpoint."""
    if kept is None:
        kept, sigma = np.ones(game.horizon, bool), game.outstanding
    else:
        sigma = outstanding((game.delays if delays is None else delays) * kept)
    return _accumulate(rates, kept, game.losses.squares, sigma, game.checkpoints)


@cached_when_called("f8[:, :](Array(f8, 1, 'A', True), b1[::1], f8[::1], i4[::1], i8[::1])")
def _accumulate(
    rates: np.ndarray, kept: np.ndarray, squares: np.ndarray, sigma: np.ndarray, checkpoints: np.ndarray
) -> np.ndarray:
    sums, start = np.empty((3, len(checkpoints))), 0
    skipped = variance = delay = 0.0
    for index, stop in enumerate(checkpoints):
        for t in range(np.uint64(start), np.uint64(stop)):
            if kept[t]:
                variance += rates[t] * squares[t]
                delay += rates[t] * sigma[t]
            else:
                skipped += 1
        sums[:, index], start = (skipped, variance, delay), stop
    return sums
