"""One loss table and one delay sequence, checked, with the facts that follow from them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from math import log, sqrt
from typing import Any

import numpy as np

from lagbandit.errors import InputError
from lagbandit.problems import delay_statistics
from lagbandit.problems.loss_statistics import LossStatistics
from lagbandit.problems.losses import spans

KEPT_ENTRIES = 1 << 23  # a larger table is generated again for each pass, never held
Losses = Callable[["Game"], np.ndarray | Iterable[np.ndarray]]


class Game:
    """`losses(game)` gives the table, whole or in blocks, and gives the same one at every call."""

    def __init__(self, arms: int, horizon: int, losses: Losses, delays: Any, checkpoints: int = 1) -> None:
        self.arms, self.horizon, self._losses = arms, horizon, losses
        self.delays = clip(delays, horizon)
        self.total_delay, self.max_delay = int(self.delays.sum(dtype=np.int64)), int(self.delays.max())
        self.checkpoints = log_spaced(horizon, checkpoints)

    @cached_property
    def outstanding(self) -> np.ndarray:
        return delay_statistics.outstanding(self.delays)

    @cached_property
    def stability_span(self) -> int:
        return delay_statistics.stability_span(self.delays, self.outstanding)

    @cached_property
    def longest_useful_delay(self) -> int:
        return delay_statistics.longest_useful(self.delays)

    @cached_property
    def thresholds(self) -> delay_statistics.Thresholds:
        return delay_statistics.Thresholds(self.delays, self.arms)

    @cached_property
    def losses(self) -> LossStatistics:
        return LossStatistics(self.blocks(), self.arms, self.checkpoints)

    @cached_property
    def squared_loss(self) -> float:
        return float(self.losses.squares.sum())

    @property
    def rate(self) -> float:
        return sqrt((self.arms * self.horizon + self.total_delay) * log(self.arms))

    @cached_property
    def oracle_rate(self) -> float:
        return self.thresholds.best().objective + self.arms * log(self.arms)

    def blocks(self) -> Iterable[np.ndarray]:
        return self._table if self.arms * self.horizon <= KEPT_ENTRIES else self._stream()

    @cached_property
    def _table(self) -> list[np.ndarray]:
        return list(self._stream())

    def _stream(self) -> Iterator[np.ndarray]:
        given, rounds = self._losses(self), 0
        streamed = isinstance(given, Iterator)  # its blocks are copied, since it may refill one array
        for chunk in map(np.asarray, given if streamed else [given]):
            if chunk.ndim != 2 or chunk.shape[1] != self.arms or chunk.dtype.kind not in "biuf":
                found = f"{chunk.dtype} of shape {chunk.shape}"
                raise InputError(
                    f"Losses must be numbers with a column for each of {self.arms} arms, not {found}."
                )
            rounds += len(chunk)
            if rounds > self.horizon:
                break
            for rows in spans(self.arms, len(chunk)):
                yield np.array(chunk[rows.start : rows.stop], np.float64, order="C", copy=streamed or None)
        if rounds != self.horizon:
            raise InputError(f"The losses have {rounds:,} rows, but the horizon is {self.horizon:,}.")


def clip(delays: Any, horizon: int) -> np.ndarray:
    """Each delay, checked and cut to T - t. Infinity is feedback that never comes."""
    given = np.asarray(delays)
    if given.shape != (horizon,) or given.dtype.kind not in "iuf":
        found = f"{given.dtype} of shape {given.shape}"
        raise InputError(f"Delays must be {horizon:,} numbers, one for each round, not {found}.")
    clipped = np.empty(horizon, np.int32)
    for rows in spans(1, horizon):
        part = given[rows.start : rows.stop]
        valid = (part >= 0) & (part == np.floor(part)) if given.dtype.kind == "f" else part >= 0
        if not valid.all():
            raise InputError(
                f"The delay in row {rows[valid.argmin()] + 1} is {part[valid.argmin()]}. A delay is a whole "
                "number of rounds, 0 or more, or infinity for feedback that never comes."
            )
        clipped[rows.start : rows.stop] = np.minimum(
            part, np.arange(horizon - rows.start - 1, -1 + horizon - rows.stop, -1)
        )
    return clipped


def log_spaced(horizon: int, count: int) -> np.ndarray:
    """`count` distinct rounds that end with T, or every round if there are no more than that."""
    rounds = [0]
    for left in range(min(count, horizon), 1, -1):
        last = rounds[-1]
        rounds.append(
            min(max(last + 1, round(last * (horizon / max(last, 1)) ** (1 / left))), horizon - left + 1)
        )
    return np.array([*rounds[1:], horizon])
