"""Learners at given settings, ranked on the same runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lagbandit.analysis.results import Results
from lagbandit.invocation import spelled

MATERIAL, NEGLIGIBLE = 0.1, 0.02  # as shares of a regret: a gain worth having, and a cost worth ignoring


@dataclass(frozen=True)
class TunedLearner:
    name: str
    settings: dict[str, Any] = field(default_factory=dict)  # those that are not its defaults
    knows: tuple[str, ...] = field(default=(), compare=False)  # the facts that it is told in advance

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{key}={spelled(value)}" for key, value in self.settings.items())])

    @property
    def overrides(self) -> list[str]:
        settings = (f"learner.{key}={spelled(value)}" for key, value in self.settings.items())
        return [f"learner={self.name}", *settings]


@dataclass(frozen=True)
class Score:
    entrant: TunedLearner
    regret: float
    low: float
    high: float
    behind_low: float  # limits on how much more regret it has than the leader, which hold for all at once
    behind_high: float
    ties: bool  # with the leader
    guarantee: float | None  # its theorem, if that promises less regret than uniform play has

    @property
    def clearly_behind(self) -> bool:
        return not self.ties and self.behind_low > MATERIAL * abs(self.regret)

    @property
    def as_good(self) -> bool:
        return self.ties or self.behind_high <= NEGLIGIBLE * abs(self.regret)


@dataclass(frozen=True)
class Ranking:
    losses: str  # in words
    runs: int
    standings: list[Score]  # the leader first. One that failed has none.

    def of(self, entrant: TunedLearner) -> Score | None:
        return next((each for each in self.standings if each.entrant == entrant), None)


def standings(results: Results, entrants: Mapping[str, TunedLearner]) -> list[Score]:
    """`entrants` are by cell. Where there are several instances, it is they that are the sample."""
    regrets = results.summary.drop_nulls("regret_mean").select("cell", "^regret_(mean|low|high)$")
    differences = results.paired
    if results.summary["instance"].n_unique() > 1:
        differences = results.averages
        regrets = differences.select(regrets.columns)
    useful = pl.when(pl.col("theorem") < pl.col("uniform_regret")).then("theorem")
    rows = (
        regrets.join(differences.select("cell", "^difference_(low|high)$", "ties"), on="cell", how="left")
        .with_columns(pl.col("^difference_.*$").fill_null(0.0), pl.col("ties").fill_null(True))
        .join(results.summary.select("cell", useful), on="cell")
        .sort("regret_mean", "cell")
    )
    return [Score(entrants[cell], *numbers) for cell, *numbers in rows.iter_rows()]
