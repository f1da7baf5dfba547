"""What the user's files hold: a log of plays, recorded delays, and the clock times of either."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lagbandit.analysis.profile.waiting import Waiting
from lagbandit.cell import Problem
from lagbandit.logs.evidence import Evidence
from lagbandit.logs.times import Times
from lagbandit.logs.waits import OLD_ENOUGH, Waits
from lagbandit.worlds.draw import Files
from lagbandit.worlds.from_files import NEVER, DelayColumn, FileData
from lagbandit.worlds.play_log import PlayLog


@dataclass(frozen=True)
class RecordedData:
    """The files of one problem, by their group."""

    files: dict[str, FileData]

    @classmethod
    def of(cls, problem: Problem, files: Files) -> Self:
        keys = [("losses", problem.losses.content), ("delays", problem.delays.content)]
        return cls({group: files[group, content] for group, content in keys if (group, content) in files})

    @property
    def plays(self) -> PlayLog | None:
        losses = self.files.get("losses")
        return losses if isinstance(losses, PlayLog) else None

    @property
    def evidence(self) -> Evidence | None:
        return self.plays.evidence if self.plays else None

    @property
    def plays_have_delays(self) -> bool:
        return self.plays is not None and self.plays.sets_delays

    @property
    def times(self) -> Times | None:
        """The times of the log that gives the delays, or else those of the log of plays."""
        return next((data.times for data in reversed(self.files.values()) if data.times), None)

    @cached_property
    def delays(self) -> np.ndarray | None:
        """The delay of each row, in rounds, and NaN if its feedback has not come."""
        if self.times is not None and self.times.delays is not None:
            return self.times.delays
        column = self.files.get("delays")
        return np.where(column.rows < NEVER, column.rows, np.nan) if isinstance(column, DelayColumn) else None

    @property
    def silent_share(self) -> float:
        """The share of the rows that have no feedback."""
        return 0.0 if self.delays is None else float(np.isnan(self.delays).mean())

    @cached_property
    def waits(self) -> Waits | None:
        """The waits of all rows together, in clock time."""
        times, evidence = self.times, self.evidence if self.plays_have_delays else None
        if times is None or times.waits is None:
            return None
        if evidence and evidence.plays.window is not None:
            return Waits.observed(times.waits[evidence.censoring.is_old_enough])
        if times.end == np.inf or not self.silent_share:
            return Waits.observed(times.waits)
        return Waits.censored(times.waits, times.ages)

    @cached_property
    def is_old_enough(self) -> np.ndarray:
        """Whether each row of `delays` has had time to get its feedback."""
        assert self.delays is not None
        if self.evidence and self.plays_have_delays:
            return self.evidence.censoring.is_old_enough
        if self.waits is None or self.times is None or not self.silent_share:
            return np.ones(len(self.delays), bool)
        ages = self.times.ages
        return ages >= min(self.waits.quantile(OLD_ENOUGH), np.median(ages))

    @cached_property
    def is_settled(self) -> np.ndarray:
        """Whether each row is old enough and has feedback. The young ones would favour short waits."""
        assert self.delays is not None
        return self.is_old_enough & ~np.isnan(self.delays)

    @cached_property
    def slowest_arm(self) -> int | None:
        """In a log of plays with delays, the arm whose feedback takes the longest."""
        if not self.evidence or not self.plays_have_delays:
            return None
        longest = np.array(
            [waits.quantile(0.9) if waits.total else -1 for waits in self.evidence.censoring.waits]
        )
        return int(np.where(self.evidence.plays.is_rare, -1, longest).argmax())

    def delays_of_slowest_arm(self) -> np.ndarray:
        """Returns the delays of that arm's outcomes, without those of its young rows."""
        assert self.evidence is not None and self.delays is not None
        return self.delays[self.is_settled & (self.evidence.plays.arms == self.slowest_arm)]

    def waiting(self) -> Waiting | None:
        """Returns how long the recorded outcomes take, or None if no feedback is recorded."""
        if self.delays is None or not self.is_settled.any() or (self.waits and not self.waits.total):
            return None
        slowest = None
        if (
            self.evidence
            and (arm := self.slowest_arm) is not None
            and self.evidence.censoring.waits[arm].total
        ):
            slowest = self.evidence.plays.arm_names[arm], self.evidence.censoring.waits[arm]
        clock = self.times.waits if self.times else None
        clock_waits = None if clock is None else np.sort(clock[self.is_settled])
        return Waiting(self.delays[self.is_settled], self.times, clock_waits, self.waits, slowest)
