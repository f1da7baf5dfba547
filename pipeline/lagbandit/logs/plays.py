"""A log of plays, as a reader has parsed it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lagbandit.logs.times import Times

RARE_ROWS = 30  # an arm is rare if it has fewer rows than this, and under a tenth of the largest arm's


@dataclass(frozen=True)
class Outcome:
    """What the numbers in a log's outcomes mean."""

    name: str  # of their column
    is_reward: bool  # whether a high one is good
    low: float = 0.0  # the range that is mapped to losses in [0, 1]
    high: float = 1.0
    is_event: bool = False  # whether only an outcome other than 0, such as a purchase, is ever reported

    @property
    def is_conversion(self) -> bool:
        """Whether only events are reported, and having none is the worst outcome."""
        return self.is_event and self.is_reward and self.low == 0

    def as_losses(self, outcomes: np.ndarray) -> np.ndarray:
        return (self.high - outcomes if self.is_reward else outcomes - self.low) / (self.high - self.low)

    def from_loss(self, loss: float) -> float:
        """Returns the outcome that has this loss."""
        width = self.high - self.low
        return self.high - loss * width if self.is_reward else self.low + loss * width


@dataclass(frozen=True)
class Plays:
    """Each array has an entry for each row, in the order of the actions, or else of the file."""

    arm_names: tuple[str, ...]
    arms: np.ndarray  # indices into `arm_names`
    outcome: Outcome
    outcomes: np.ndarray  # as the log has them, and NaN where one is not known yet
    is_pending: np.ndarray  # whether a row has no feedback, and so an outcome that could still change
    times: Times | None = None
    propensities: np.ndarray | None = None  # the probability with which each row's arm was chosen
    window: float | None = None  # the time within which an event had to come, if the user set one
    is_complete: bool = False  # whether the user says that every outcome has come

    @cached_property
    def rows(self) -> np.ndarray:
        """The number of rows of each arm."""
        return np.bincount(self.arms)

    @cached_property
    def rows_of_arms(self) -> list[np.ndarray]:
        """The indices of each arm's rows."""
        return split_by_arm(self.arms)

    @property
    def is_rare(self) -> np.ndarray:
        """Whether each arm has far too few rows to be compared with the others."""
        return self.rows < min(RARE_ROWS, self.rows.max() / 10)

    @cached_property
    def outcome_range(self) -> tuple[float, float]:
        """The least and the greatest outcome in the log or, if all are alike, the range that is allowed."""
        least, most = float(np.nanmin(self.outcomes)), float(np.nanmax(self.outcomes))
        return (least, most) if least < most else (self.outcome.low, self.outcome.high)

    @cached_property
    def usual_event(self) -> float:
        """The mean of the outcomes that are not 0."""
        events = self.outcomes[self.outcomes != 0]
        return float(events.mean()) if len(events) else self.outcome_range[1]

    @cached_property
    def moments(self) -> np.ndarray:
        """A rising number for each row. Rows whose order in time is not known have the same one.

        With no times, the order of the file stands in for them, unless it is sorted by arm or by outcome.
        """
        if self.times is not None:
            return self.times.actions
        is_high = self.outcomes > self.outcomes.mean()
        switches, in_random_order = np.count_nonzero(np.diff(is_high)), 2 * len(is_high) * is_high.var()
        is_sorted = np.count_nonzero(np.diff(self.arms)) < len(self.rows) or 3 * switches <= in_random_order
        return np.zeros(len(self.arms)) if is_sorted else np.arange(len(self.arms))

    def mean_by_arm(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Returns each arm's weighted mean of the rows' values, or 0 for an arm that has no weight."""
        totals = np.bincount(self.arms, weights)
        return np.bincount(self.arms, weights * values) / np.where(totals > 0, totals, 1)


def split_by_arm(arms: np.ndarray) -> list[np.ndarray]:
    """Returns the indices of each arm's rows, in their order."""
    return np.split(np.argsort(arms, kind="stable"), np.bincount(arms).cumsum()[:-1])


def blocks(moments: np.ndarray, size: int) -> np.ndarray:
    """Numbers the blocks of about `size` consecutive rows from 0. Rows of one moment stay together."""
    is_new_moment = np.append(True, np.diff(moments) > 0)
    first_of_moment = np.maximum.accumulate(np.where(is_new_moment, np.arange(len(moments)), 0))
    return np.append(0, np.diff(first_of_moment // size) > 0).cumsum()


def totals_by_block_and_arm(
    block: np.ndarray, arms: np.ndarray, arm_count: int, values: np.ndarray | None = None
) -> np.ndarray:
    """Returns a table of the sums of the rows' values, or of the numbers of rows."""
    size = (block.max() + 1) * arm_count
    return np.bincount(block * arm_count + arms, values, size).reshape(-1, arm_count)
