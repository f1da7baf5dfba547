"""Ranks tuned learners by their regret on the same runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lagbandit.analysis.results import Results
from lagbandit.invocation import spelled

WORTHWHILE_GAIN, NEGLIGIBLE_COST = 0.1, 0.02  # as shares of a regret


@dataclass(frozen=True)
class TunedLearner:
    """A learner's name, with values for its parameters."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)  # those that are not its defaults
    knows: tuple[str, ...] = field(default=(), compare=False)  # the facts that it is told in advance
    # These three repeat what its class declares; see engine/contract.py.
    rate_parameter: str | None = field(default=None, compare=False)
    threshold_parameter: str | None = field(default=None, compare=False)
    assumes_fixed_means: bool = field(default=False, compare=False)
    summary: str = field(default="", compare=False)  # the first line of its docstring

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{key}={spelled(value)}" for key, value in self.settings.items())])

    @property
    def overrides(self) -> list[str]:
        settings = (f"learner.{key}={spelled(value)}" for key, value in self.settings.items())
        return [f"learner={self.name}", *settings]


UNIFORM = TunedLearner("uniform")


@dataclass(frozen=True)
class Score:
    """One learner's mean regret with its confidence interval, and how it compares with the leader's."""

    learner: TunedLearner
    regret: float
    low: float
    high: float
    behind_low: float  # confidence limits on its regret less the leader's, which hold for all at once
    behind_high: float
    ties: bool  # with the leader
    guarantee: float | None  # its theorem, if that promises less regret than uniform play has
    tuning: dict[str, float]  # the values that it gave its parameters, such as eta

    @property
    def clearly_behind(self) -> bool:
        """Whether the leader is shown to save a worthwhile share of this learner's regret."""
        return not self.ties and self.behind_low > WORTHWHILE_GAIN * abs(self.regret)

    @property
    def as_good(self) -> bool:
        """Whether this learner ties with the leader, or is shown to be behind by a negligible share."""
        return self.ties or self.behind_high <= NEGLIGIBLE_COST * abs(self.regret)


@dataclass(frozen=True)
class Ranking:
    """The learners' scores on one kind of losses."""

    losses: str  # in words
    runs: int
    scores: list[Score]  # the leader first. A learner that failed has no score.

    @property
    def best_learner(self) -> Score:
        """The score of the leading learner that is not uniform play."""
        return next(each for each in self.scores if each.learner != UNIFORM)

    def of(self, learner: TunedLearner) -> Score | None:
        """Returns the learner's score, or None if it failed or did not play."""
        return next((each for each in self.scores if each.learner == learner), None)


def ranked_scores(results: Results, learners: Mapping[str, TunedLearner]) -> list[Score]:
    """Returns the scores of the `learners`, which are given by cell, with the least regret first.

    Where there are several instances, the intervals take the instances as the sample, and not the seeds.
    """
    analysis = results.analysis
    comparison = (
        analysis.over_instances if results.summary["instance"].n_unique() > 1 else analysis.over_seeds
    )
    behind = pl.col("difference_low", "difference_high").fill_null(0.0)
    useful = pl.when(pl.col("theorem") < pl.col("uniform_regret")).then("theorem")
    rows = (
        comparison.standings.select("cell", "regret_mean", "regret_low", "regret_high", behind, "ties")
        .join(results.summary.select("cell", useful), on="cell")
        .sort("regret_mean", "cell")
    )
    tunings = {
        row.pop("cell"): {
            name.removeprefix("tuned."): value for name, value in row.items() if value is not None
        }
        for row in results.summary.select("cell", r"^tuned\..*$").to_dicts()
    }
    rows = rows.with_columns(pl.Series("tuning", [tunings[cell] for cell in rows["cell"]], pl.Object))
    return [Score(learners[cell], *numbers) for cell, *numbers in rows.iter_rows()]
