"""The times in a log: when each action was taken, and how long its feedback took."""

from dataclasses import dataclass
from functools import cached_property
from math import isclose

import numpy as np

STRAYS = 2  # so many times may be mistyped, and do not set the start or the end of a log
STRAY_SHARE = 0.02  # nor does this share of the feedback, if it comes after a long gap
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
        """Returns whether the log seems to hold only those actions whose feedback came before its export."""
        if self.waits is None or self.end == np.inf:
            return False
        return is_cut_off(self.actions[-1] - self.actions, self.waits)

    def in_words(self, time: float) -> str:
        """Returns a length of time to three digits, such as `2 days` or `68.9 hours`."""
        if self.unit_seconds is None:
            return f"{_three_digits(time)} time unit" + ("" if time == 1 else "s")
        for unit, seconds in SECONDS.items():
            count = time * self.unit_seconds / seconds
            if count >= 3 or (count >= 1 and isclose(count, round(count))) or unit == "second":
                break
        return f"{_three_digits(count)} {unit}" + ("" if isclose(count, 1) else "s")


def is_cut_off(time_left: np.ndarray, waits: np.ndarray) -> bool:
    """Returns whether far less feedback comes after the last action than these waits would bring.

    Each row has the time from its action to the last one, and its wait or NaN.
    """
    came = np.sort(waits[~np.isnan(waits)])
    expected = (len(came) - np.searchsorted(came, time_left, "right")).sum() / max(len(waits), 1)
    return bool(expected > 10 and 4 * np.sum(waits > time_left) < expected)


def end_of_log(actions: np.ndarray, waits: np.ndarray, last_action: float) -> float:
    """Returns the latest time at which the log was surely still being written.

    A few mistyped times must not set it, or every row would seem old enough to have its outcome.
    """
    feedback = actions + waits
    later = np.sort(feedback[feedback > last_action])
    if is_cut_off(last_action - actions, waits):
        return last_action
    times = np.append(last_action, later)
    is_few = np.arange(len(later), 0, -1) <= np.sum(~np.isnan(waits)) * STRAY_SHARE
    stands_apart = is_few & (np.diff(times) > (times[:-1] - actions[min(STRAYS, len(actions) - 1)]) / 2)
    kept = np.unique(later[: stands_apart.argmax() if stands_apart.any() else None].round(6))
    return float(kept[-STRAYS - 1]) if len(kept) > STRAYS else last_action


def _three_digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
