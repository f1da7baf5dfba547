"""The times in a log: when each action was taken, and how long its feedback took."""

from dataclasses import dataclass
from functools import cached_property
from math import isclose

import numpy as np

SECONDS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class Times:
    """Each array has an entry for each row, in the order of the actions. Times count from the first one."""

    actions: np.ndarray
    waits: np.ndarray | None  # until the feedback, and NaN if none came. None if the log has no such column.
    delays: np.ndarray | None  # the same in rounds. After the last action, rounds go on at the mean rate.
    round_length: float  # the mean time between actions
    end: float  # when the log was exported, and infinity if no more feedback can come
    unit_seconds: float | None  # the seconds in the unit of these times, if that is known

    @cached_property
    def ages(self) -> np.ndarray:
        """How long each row has had to get its feedback."""
        return np.maximum(self.end - self.actions, 0)

    def omits_pending_rows(self) -> bool:
        """Returns whether the log seems to hold only those actions whose feedback came before its export.

        In a whole log, some feedback comes after the last action. The waits say how much to expect.
        """
        if self.waits is None or self.end == np.inf:
            return False
        left = self.actions[-1] - self.actions
        longer_waits = len(left) - np.searchsorted(np.sort(self.waits), left, "right")
        expected = longer_waits.sum() / len(left)
        return bool(expected > 10 and 4 * np.sum(self.waits > left) < expected)

    def in_words(self, time: float) -> str:
        """Returns a length of time to three digits, such as `2 days` or `68.9 hours`."""
        if self.unit_seconds is None:
            return f"{_three_digits(time)} time unit" + ("" if time == 1 else "s")
        for unit, seconds in SECONDS.items():
            count = time * self.unit_seconds / seconds
            if count >= 3 or (count >= 1 and isclose(count, round(count))) or unit == "second":
                break
        return f"{_three_digits(count)} {unit}" + ("" if isclose(count, 1) else "s")


def _three_digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
