"""Where a profile's losses came from, what was assumed about them, and what stands in the way of advice."""

from dataclasses import dataclass
from typing import NamedTuple

from lagbandit.analysis.profile.log_findings import LogFindings


class Obstacle(NamedTuple):
    """Why nothing can be simulated."""

    headline: str
    ways_on: dict[str, str]  # paragraphs, by topic
    is_question: bool  # whether an answer would remove it, with no more data


@dataclass(frozen=True)
class DataSource:
    """Where a profile's losses came from, and what the user's files showed."""

    losses: str  # the option's name
    made_up: bool
    conversions: bool = False  # whether only successes are reported
    log: LogFindings | None = None  # of a log of plays
    notes: tuple[str, ...] = ()  # what was clipped, dropped or rescaled
    assumed: tuple[str, ...] = ()  # what neither the user nor a file has said
    obstacle: Obstacle | None = None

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
    def silence_is_reported(self) -> bool:
        """Whether the learner is told of an outcome of 0 once no event can come, as where only deaths do."""
        return self.log is not None and self.log.outcome.is_event and not self.log.outcome.is_conversion

    @property
    def arms_may_be_alike(self) -> bool:
        return self.log is not None and not self.log.comparison.arms_differ
