"""The result of `profile`: the statistics of one sequence of delays, and the advice that follows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import polars as pl

from lagbandit.analysis.formatting import SYMBOLS, number
from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.recommendation import Recommendation
from lagbandit.analysis.report.tables.columns import numbers, texts
from lagbandit.analysis.report.tables.table import ReportTable

SILENCE_ANSWERS = {
    "A failure": "If only successes are ever reported, as with purchases or clicks, add --silence=failure "
    '(in Python, silence="failure"). That gives a window, and compares the learners made for conversions.',
    "Lost": "If those rows had outcomes, good or bad, that never reached you, add --silence=lost.",
}


@dataclass(frozen=True, repr=False)
class Profile:
    """The statistics of the delays, each learner's guarantee and regret, and the recommendation."""

    GAME_FACTS: ClassVar = (
        "arms",
        "horizon",
        "total_delay",
        "max_delay",
        "stability_span",
        "rate",
        "oracle_rate",
    )

    command: list[str]
    source: DataSource
    recommendation: Recommendation | None  # if there is none, `headline` says why
    arms: int
    horizon: int
    total_delay: int
    max_delay: int
    stability_span: int
    rate: float
    oracle_rate: float
    worst_regret: float
    at_end: int  # the rounds before the last whose feedback comes too late to be used
    quantiles: dict[str, int]
    tail: pl.DataFrame  # delay, and the share of rounds that are later
    outstanding: pl.DataFrame  # t, and the least and most outstanding from there to the next row
    oracle: pl.DataFrame  # threshold, skipped, kept_delay, objective
    oracle_threshold: float
    oracle_skipped: int
    beta: float  # the threshold at which Skipper's theorem is least
    beta_skipped: int
    learners: pl.DataFrame

    def __repr__(self) -> str:
        reasons = (f"{topic}: {text}" for topic, text in self.reasons.items())
        return "\n".join([self.source.warning, self.headline, *reasons]).strip()

    @property
    def losses(self) -> str:
        return self.source.losses

    @property
    def question(self) -> str | None:
        """What must be answered before anything can be recommended."""
        if (share := self.source.unexplained_silence) is None:
            return None
        return f"{share:.1%} of the rows have no feedback. Is that silence a failure, or lost feedback?"

    @property
    def headline(self) -> str:
        if self.recommendation:
            return self.recommendation.headline
        if self.question:
            return self.question
        if self.simulated or self.failures:
            return "Nothing is recommended, since no learner could be compared with uniform play."
        return "Nothing is recommended without a simulation."

    @property
    def reasons(self) -> dict[str, str]:
        """The paragraphs that explain the headline, by topic."""
        if self.recommendation:
            reasons = self.recommendation.reasons
        elif self.question:
            reasons = dict(SILENCE_ANSWERS)
        elif self.simulated or self.failures or self.source.conversions:
            reasons = {}
        else:
            best = f"learner.beta={self.beta}, which skips {self._share(self.beta_skipped)}"
            reasons = {"Theory": f"Skipper's guarantee is best at {best}."}
        if self.failures:
            reasons["Failed"] = " ".join(self.failures)
        if self.source.notes:
            reasons["Your data"] = " ".join(self.source.notes)
        return reasons

    @property
    def simulated(self) -> bool:
        return "regret_mean" in self.learners.columns and self.learners["regret_mean"].is_not_null().any()

    @property
    def failures(self) -> list[str]:
        rows = self.learners.iter_rows(named=True)
        return [f"{row['learner']}: {row['error']}" for row in rows if row.get("error")]

    @property
    def statistics(self) -> dict[str, str]:
        quantiles = ", ".join(f"{share} within {delay:,}" for share, delay in self.quantiles.items())
        skipped = self._share(self.oracle_skipped)
        return {
            "Rounds T, arms K": f"{self.horizon:,}, {self.arms:,}",
            "Total delay D": f"{self.total_delay:,} (mean {number(self.total_delay / self.horizon)})",
            "Longest delay d_max": f"{self.max_delay:,}",
            "Stability span N": f"{self.stability_span:,}",
            "Delays": quantiles,
            "Too late to be used": self._share(self.at_end),
            "Most outstanding": f"{max(self.outstanding['most']):,}",
            "rate": f"{self.rate:,.1f}",
            "oracle_rate": f"{self.oracle_rate:,.1f}",
            "Oracle threshold": f"b = {number(self.oracle_threshold)}, which skips {skipped}",
        }

    @cached_property
    def table(self) -> ReportTable:
        """The learners before tuning, each with its guarantee and its regret."""
        frame = pl.DataFrame(map(self._row, self.learners.iter_rows(named=True)), infer_schema_length=None)
        note = (
            "Each has the settings of its theory, or yours. A guarantee is its theorem's limit on regret; "
            f"vacuous means that no play on losses={self.losses} could break it."
        )
        if self.simulated:
            seeds = self.learners["seeds"].max()
            note += f" Least regret comes first, as the mean of {seeds!s} seeds with its interval."
        order = "regret" if self.simulated else "guarantee"
        ordered = frame.sort(order, nulls_last=True, maintain_order=True)
        regret = numbers("regret", limits=True) if "regret" in frame else []
        columns = [*texts("learner", "must_know"), *numbers("guarantee"), *regret, *texts("note")]
        return ReportTable("profile_learners", "Before tuning", ordered, columns, note)

    def _row(self, learner: dict[str, Any]) -> dict[str, Any]:
        regrets = {
            name.removesuffix("_mean"): value for name, value in learner.items() if name.startswith("regret")
        }
        return {
            "name": learner["name"],
            "learner": learner["learner"],
            "must_know": _must_know(learner),
            "guarantee": learner["theorem"],
            **regrets,
            "note": self._note(learner),
        }

    def _note(self, learner: dict[str, Any]) -> str:
        if problem := learner.get("error") or learner["reason"]:
            return problem
        return "vacuous" if learner["theorem"] >= self.worst_regret else ""

    def _share(self, rounds: int) -> str:
        return f"{rounds:,} rounds ({rounds / self.horizon:.2%})"


def _must_know(learner: dict[str, Any]) -> str:
    needs = [SYMBOLS.get(fact, fact.replace("_", " ")) for fact in learner["knows"]]
    if learner["feedback"] == "announced":
        needs.append("d_t in advance")
    return ", ".join(needs) or "nothing"
