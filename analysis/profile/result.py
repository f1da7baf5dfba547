"""The result of `profile`: what the log says, the statistics of its delays, and the advice that follows."""

from dataclasses import dataclass

import polars as pl

from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.delay_summary import DelaySummary
from lagbandit.analysis.profile.log_findings import ARMS
from lagbandit.analysis.profile.recommendation import Recommendation
from lagbandit.analysis.profile.untuned import Untuned
from lagbandit.analysis.profile.waiting import Waiting


@dataclass(frozen=True, repr=False)
class Profile:
    """A profile has as many of its parts as the data allow. See docs/reference/profile.md."""

    command: list[str]
    source: DataSource
    waiting: Waiting | None = None
    delays: DelaySummary | None = None
    untuned: Untuned | None = None
    recommendation: Recommendation | None = None  # if there is none, `headline` says why

    def __repr__(self) -> str:
        reasons = (f"{topic}: {text}" for topic, text in (self.log_reasons | self.reasons).items())
        return "\n".join(filter(None, [self.warning, self.verdict, self.headline, *reasons]))

    def __getattr__(self, name: str) -> float:
        """Gives the statistics of the delays that the page shows, such as `total_delay`."""
        if name not in DelaySummary.GAME_FACTS or self.delays is None:
            raise AttributeError(f"This profile has no '{name}'.")
        return getattr(self.delays, name)

    @property
    def arms(self) -> pl.DataFrame:
        """A row for each arm of the log of plays, and none if there is no such log."""
        return self.source.log.arms if self.source.log else pl.DataFrame(schema=ARMS)

    @property
    def best_arm(self) -> str | None:
        """The name of the best arm in the log of plays, or None if the log cannot tell."""
        return self.source.log.best_arm if self.source.log else None

    @property
    def verdict(self) -> str:
        """What the log of plays says about its best arm, or an empty string if there is no such log."""
        return self.source.log.verdict if self.source.log else ""

    @property
    def log_reasons(self) -> dict[str, str]:
        """The paragraphs that explain the verdict, by topic."""
        return self.source.log.reasons if self.source.log else {}

    @property
    def question(self) -> str | None:
        """What must be answered before anything can be recommended."""
        obstacle = self.source.obstacle
        return obstacle.headline if obstacle and obstacle.is_question else None

    @property
    def warning(self) -> str:
        return self.source.warning if self.simulated else ""

    @property
    def headline(self) -> str:
        if self.recommendation:
            return self.recommendation.headline
        if self.source.obstacle:
            return self.source.obstacle.headline
        if self.simulated or self.failures:
            return "Nothing is recommended, since no learner could be compared with uniform play."
        return "Nothing is recommended without a simulation."

    @property
    def reasons(self) -> dict[str, str]:
        """The paragraphs that explain the headline, by topic."""
        reasons = {}
        if self.recommendation:
            reasons = self.recommendation.reasons
        elif self.source.obstacle:
            reasons = dict(self.source.obstacle.ways_on)
        elif self.delays and not (self.simulated or self.failures or self.delays.only_events):
            best = (
                f"learner.beta={self.delays.beta}, which skips {self.delays.share(self.delays.beta_skipped)}"
            )
            reasons = {"Theory": f"Skipper's guarantee is best at {best}."}
        more = {"Failed": self.failures, "Assumed": self.source.assumed, "Your data": self.source.notes}
        return reasons | {topic: " ".join(sentences) for topic, sentences in more.items() if sentences}

    @property
    def simulated(self) -> bool:
        return self.untuned is not None and self.untuned.simulated

    @property
    def failures(self) -> list[str]:
        return self.untuned.failures if self.untuned else []

    @property
    def statistics(self) -> dict[str, str]:
        """The statistics of the delays as text, by name."""
        waits = {"Waits": self.waiting.quantiles_in_words} if self.waiting else {}
        return waits | (self.delays.statistics if self.delays else {})
