"""Where a profile's losses and delays came from, and what a reader must know about them."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lagbandit.analysis.formatting import counted, number

SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


class RoundLength(NamedTuple):
    """The time that one round of a log takes."""

    time: float  # the mean time between a log's actions
    unit: str  # "seconds", or "" where its times are bare numbers

    def in_words(self, rounds: int) -> str:
        time = rounds * self.time
        if not self.unit:
            return f"{number(time)} in the log's unit of time"
        unit = next((unit for unit, seconds in SECONDS.items() if time >= 2 * seconds), "seconds")
        return f"{number(time / SECONDS[unit])} {unit}"


@dataclass(frozen=True)
class DataSource:
    """Where a profile's losses came from, and what the user's files showed."""

    losses: str  # the option's name
    made_up: bool
    conversions: bool = False  # whether only successes are reported
    round_length: RoundLength | None = None
    arms: tuple[str, ...] = ()  # of a log of plays
    possibly_best: tuple[str, ...] = ()  # those of them that may be the best
    notes: tuple[str, ...] = ()  # what was clipped, dropped or assumed
    unexplained_silence: float | None = None  # the share of rows with no feedback, if that needs an answer

    @property
    def warning(self) -> str:
        """The warning that the losses are made up, or an empty string."""
        if not self.made_up:
            return ""
        return (
            f"The losses are made up (losses={self.losses}), so no regret here is a forecast of yours. "
            "To use your own outcomes, give losses=log or losses=file."
        )

    @property
    def arms_may_be_alike(self) -> bool:
        return bool(self.arms) and len(self.possibly_best) == len(self.arms)

    @property
    def best_arm(self) -> str:
        """A sentence on which arm is best in the log of plays, or an empty string if there is no log."""
        if not self.arms:
            return ""
        if len(self.possibly_best) == 1:
            return f"In the log, '{self.possibly_best[0]}' is the best arm by more than sampling error."
        return (
            f"The log cannot tell which arm is best: {len(self.possibly_best):,} of its {len(self.arms):,} "
            "arms are within sampling error of the top. The simulation takes their averages for the truth, "
            "so some or all of a learner's gain there may be luck."
        )

    def wait_in_words(self, rounds: int) -> str:
        time = (
            f" (about {self.round_length.in_words(rounds)})"
            if self.round_length and self.round_length.time
            else ""
        )
        return counted(rounds, "round") + time


def possibly_best_arms(arms: np.ndarray, losses: np.ndarray, confidence: float) -> np.ndarray:
    """Returns the arms that these plays cannot rule out. They include the best, at about this confidence.

    An arm with few rows may show no spread by chance, so none is taken to have less than the whole log.
    """
    counts = np.bincount(arms)
    means = np.bincount(arms, losses) / counts
    variances = np.maximum(np.bincount(arms, losses**2) / counts - means**2, losses.var()) / counts
    critical_value = NormalDist().inv_cdf(1 - (1 - confidence) / (len(counts) * (len(counts) - 1)))
    best = means.argmin()
    return np.flatnonzero(means - means[best] <= critical_value * np.sqrt(variances + variances[best]))
