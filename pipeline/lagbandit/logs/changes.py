"""Cuts a log into periods in which the arms' mean losses stay the same, by binary segmentation.

A stretch of the log is cut where a likelihood-ratio test finds the largest change in the arms' means. Then
each side is tried again, until no change is significant.
"""

import numpy as np

from lagbandit.logs.plays import blocks, totals_by_block_and_arm

PLACES = 100  # at which the log can be cut
RISK = 0.05  # of cutting a log in which nothing changes. It is divided among the places.
LEAST_BLOCK = 10


def periods_of(arms: np.ndarray, losses: np.ndarray, weights: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Returns the number of each row's period, from 0."""
    block = blocks(moments, max(-(-len(arms) // PLACES), LEAST_BLOCK))
    losses = (losses - losses.min()) / (np.ptp(losses) or 1)
    summed = (weights, weights**2, weights * losses, weights * losses**2)
    totals = np.stack([totals_by_block_and_arm(block, arms, arms.max() + 1, each) for each in summed])
    return np.searchsorted(_cuts(totals), block, "right")


def _cuts(totals: np.ndarray) -> list[int]:
    """Returns the blocks at which a new period starts. `totals` has four sums, by block and arm."""
    if totals.shape[1] < 2:
        return []
    log_p_values = _log_p_values(totals)
    cut = int(log_p_values.argmin()) + 1
    if log_p_values.min() > np.log(RISK / PLACES):
        return []
    return [*_cuts(totals[:, :cut]), cut, *(cut + later for later in _cuts(totals[:, cut:]))]


def _log_p_values(totals: np.ndarray) -> np.ndarray:
    """Returns, for a cut after each block but the last, the logarithm of the test's p-value."""
    from scipy.special import chdtrc  # too slow an import for commands that read no log

    before, after = totals.cumsum(axis=1)[:, :-1], totals[:, ::-1].cumsum(axis=1)[:, -2::-1]
    weight, _, loss, squared_loss = totals.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):  # for an arm with no rows, or with one loss in all
        mean = loss / weight
        # The test is for losses of 0 or 1. This factor adapts it to others, which have less variance.
        dispersion = (squared_loss / weight - mean**2) / (mean * (1 - mean))
        statistics = (_deviance(before, mean) + _deviance(after, mean)) / dispersion
        is_tested = np.isfinite(statistics) & (dispersion > 1e-9)
        statistic = np.where(is_tested, statistics, 0).sum(axis=1).clip(0)
        p_values = chdtrc(np.maximum(is_tested.sum(axis=1), 1), statistic)
        return np.where(p_values > 1e-300, np.log(p_values), -1000 - statistic)  # past that, p underflows


def _deviance(totals: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Returns twice the log-likelihood that these rows gain by having their own mean."""
    from scipy.special import rel_entr

    weight, squared_weight, loss, _ = totals
    own, effective_rows = (loss / weight).clip(0, 1), weight**2 / squared_weight
    return 2 * effective_rows * (rel_entr(own, mean) + rel_entr(1 - own, 1 - mean))
