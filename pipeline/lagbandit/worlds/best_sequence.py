"""The best sequence of arms with at most S switches, which is the comparator of `switches=S`."""

from collections.abc import Iterable

import numpy as np

from lagbandit.jit.disk_cache import cached_when_called


@cached_when_called("(Array(f8, 2, 'C', True), i8, i8[::1], f8[:, ::1], i8[::1], f8[::1])")
def _extend(
    block: np.ndarray,
    before: int,
    checkpoints: np.ndarray,
    least: np.ndarray,
    leaders: np.ndarray,
    best: np.ndarray,
) -> None:
    """Takes in the rounds after `before`, by dynamic programming.

    `least[s, i]` is the least loss so far of a sequence that has at most s switches and ends with arm i.
    """
    reached = np.searchsorted(checkpoints, before + 1)
    for row in range(len(block)):
        with_one_fewer = np.inf  # the least loss before this round, with at most s - 1 switches
        for s in range(len(least)):
            with_this_many = np.inf
            for i in range(block.shape[1]):
                with_this_many = min(with_this_many, least[s, i])
                least[s, i] = min(least[s, i], with_one_fewer) + block[row, i]
            with_one_fewer = with_this_many
        if before + row + 1 == checkpoints[reached]:
            leaders[reached] = np.argmin(least[-1])
            best[reached] = least[-1, leaders[reached]]
            reached += 1


def best_sequences(
    blocks: Iterable[np.ndarray], arms: int, switches: int, checkpoints: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the last arm and the loss of the best sequence up to each checkpoint, in time O(TKS).

    >>> table = np.array([[0.0, 1], [1, 0], [0, 1]])
    >>> best_sequences([table], arms=2, switches=1, checkpoints=np.array([2, 3]))[1].tolist()
    [0.0, 1.0]
    """
    least = np.zeros((min(switches, checkpoints[-1] - 1) + 1, arms))
    leaders, best, before = np.empty(len(checkpoints), np.int64), np.empty(len(checkpoints)), 0
    for block in blocks:
        _extend(block, before, checkpoints, least, leaders, best)
        before += len(block)
    return leaders, best
