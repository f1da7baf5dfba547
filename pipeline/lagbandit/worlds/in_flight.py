"""Estimates from a sample of delays how much feedback is outstanding at once, which takes memory."""

from typing import NamedTuple

import numpy as np

SAMPLE = 1 << 13  # the most delays that an estimate looks at


class InFlight(NamedTuple):
    """Numbers of rounds, at their peak."""

    outstanding: float
    arriving: float  # those of them whose feedback comes before the game ends


def of_independent_delays(sample: np.ndarray, horizon: int) -> InFlight:
    waits = np.minimum(sample, horizon)
    return InFlight(float(waits.mean()), float(np.minimum(waits, horizon - waits).mean()))


def of_delays_in_order(delays: np.ndarray, horizon: int) -> InFlight:
    """A file's long delays may come together, as in an outage, so their mean is not enough."""
    stride = 1 + len(delays) // SAMPLE
    waits = np.minimum(delays[::stride], horizon)
    waits = waits.reshape(len(waits), -1).max(axis=1)
    rounds = stride * np.arange(len(waits))

    def peak(counted: np.ndarray) -> float:
        begun, due = rounds[counted], np.sort((rounds + waits)[counted])
        return float(stride * (np.arange(len(begun)) - np.searchsorted(due, begun)).max(initial=0))

    late, in_time = waits > 0, rounds + waits < horizon - 1
    outstanding = of_independent_delays(waits, horizon).outstanding
    arriving = of_independent_delays(waits * in_time, horizon).arriving
    return InFlight(max(outstanding, peak(late)), max(arriving, peak(late & in_time)))
