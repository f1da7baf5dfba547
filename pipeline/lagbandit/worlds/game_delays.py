"""A game's delays, checked and clipped, with what follows from them alone."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lagbandit.errors import InputError
from lagbandit.worlds import delay_statistics
from lagbandit.worlds.delay_laws import ArmLaws, Law
from lagbandit.worlds.loss_generators import spans


class GameDelays:
    """T delays, or T x K. Games that differ only in their losses may share one of these."""

    def __init__(self, given: Any, arms: int, horizon: int, laws: Sequence[Law] | ArmLaws | None) -> None:
        clipped = _clipped(given, arms, horizon)
        self.arms, self.laws = arms, laws
        self.given = given if laws is None else None  # they stand in for the laws
        self.table = clipped if clipped.ndim == 2 else None
        self.by_round = clipped.max(axis=1) if clipped.ndim == 2 else clipped
        self.total, self.longest = int(self.by_round.sum(dtype=np.int64)), int(self.by_round.max())

    @cached_property
    def outstanding(self) -> np.ndarray:
        return delay_statistics.outstanding(self.by_round)

    @cached_property
    def max_outstanding(self) -> int:
        return int(self.outstanding.max())

    @cached_property
    def stability_span(self) -> int:
        return delay_statistics.stability_span(self.by_round, self.outstanding)

    @cached_property
    def longest_useful(self) -> int:
        return delay_statistics.longest_useful(self.by_round)

    @cached_property
    def thresholds(self) -> delay_statistics.Thresholds:
        return delay_statistics.Thresholds(self.by_round, self.arms)


def _clipped(delays: Any, arms: int, horizon: int) -> np.ndarray:
    """Returns each delay, checked and cut to T - t. Infinity is feedback that never comes."""
    given = np.asarray(delays)
    if given.shape not in ((horizon,), (horizon, arms)) or given.dtype.kind not in "iuf":
        found = f"{given.dtype} of shape {given.shape}"
        raise InputError(
            f"Delays must be {horizon:,} numbers, one for each round, or a table of them with a column for "
            f"each arm, not {found}."
        )
    clipped = np.empty_like(given, np.int32, order="C")
    for rows in spans(given[0].size, horizon):
        part = given[rows.start : rows.stop]
        check_delays(part, rows.start)
        left = np.arange(horizon - rows.start - 1, horizon - rows.stop - 1, -1, dtype=np.int32)
        np.minimum(part.T, left, out=clipped[rows.start : rows.stop].T, casting="unsafe")
    return clipped


def check_delays(delays: np.ndarray, rows_before: int) -> None:
    """Raises InputError at the first delay that is not a whole number, 0 or more, or infinity."""
    valid = (delays >= 0) & (delays == np.floor(delays)) if delays.dtype.kind == "f" else delays >= 0
    if not valid.all():
        place = np.unravel_index(valid.argmin(), valid.shape)
        raise InputError(
            f"The delay in row {rows_before + place[0] + 1} is {delays[place]}. A delay is a whole "
            "number of rounds, 0 or more, or infinity for feedback that never comes."
        )
