"""The statistics of one sequence of delays, in a size that does not grow with the game."""

from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from lagbandit.analysis.formatting import number


@dataclass(frozen=True)
class DelaySummary:
    """What the bounds use of the delays, and the curves that the figures draw."""

    GAME_FACTS: ClassVar = (
        "arms",
        "horizon",
        "total_delay",
        "max_delay",
        "stability_span",
        "rate",
        "oracle_rate",
    )

    arms: int
    horizon: int
    total_delay: int
    max_delay: int
    stability_span: int
    rate: float
    oracle_rate: float
    at_end: int  # the rounds before the last whose feedback comes too late to be used
    tail: pl.DataFrame  # delay, and the share of rounds that are later
    outstanding: pl.DataFrame  # t, and the least and most outstanding from there to the next row
    oracle: pl.DataFrame  # threshold, skipped, kept_delay, objective
    oracle_threshold: float
    oracle_skipped: int
    beta: float  # the threshold at which Skipper's theorem is least
    beta_skipped: int
    only_events: bool  # if so, a round with no event has a delay of 0, and the bounds say nothing
    arms_assumed: bool

    @property
    def statistics(self) -> dict[str, str]:
        """The statistics as text, by name."""
        statistics = {
            "Rounds T": f"{self.horizon:,}",
            "Arms K": f"{self.arms:,}" + (" (assumed)" if self.arms_assumed else ""),
            "Total delay D": f"{self.total_delay:,} (mean {number(self.total_delay / self.horizon)})",
            "Longest delay d_max": f"{self.max_delay:,}",
            "Rounds left waiting": self.share(self.at_end),
            "Most outstanding": f"{max(self.outstanding['most']):,}",
        }
        if self.only_events:
            return statistics
        skipped = self.share(self.oracle_skipped)
        return statistics | {
            "Stability span N": f"{self.stability_span:,}",
            "rate": f"{self.rate:,.1f}",
            "oracle_rate": f"{self.oracle_rate:,.1f}",
            "Oracle threshold": f"b = {number(self.oracle_threshold)}, which skips {skipped}",
        }

    def share(self, rounds: int) -> str:
        return f"{rounds:,} rounds ({rounds / self.horizon:.2%})"
