"""The learners at the settings of their theory: what each must know, its guarantee and its regret."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from lagbandit.analysis.formatting import SYMBOLS
from lagbandit.analysis.report.tables.columns import numbers, texts
from lagbandit.analysis.report.tables.table import ReportTable


@dataclass(frozen=True)
class Untuned:
    """`learners` has a row for each cell. It has their regrets only after a simulation."""

    learners: pl.DataFrame
    losses: str  # the option's name
    worst_regret: float
    descriptions: dict[str, str]  # of each learner, by its name

    @property
    def simulated(self) -> bool:
        return "regret_mean" in self.learners.columns and self.learners["regret_mean"].is_not_null().any()

    @property
    def failures(self) -> list[str]:
        rows = self.learners.iter_rows(named=True)
        return [f"{row['learner']}: {row['error']}" for row in rows if row.get("error")]

    @cached_property
    def table(self) -> ReportTable:
        frame = pl.DataFrame(map(self._row, self.learners.iter_rows(named=True)), infer_schema_length=None)
        note = (
            "Each has the settings of its theory, or yours. A guarantee is its theorem's bound on regret; "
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


def _must_know(learner: dict[str, Any]) -> str:
    needs = [SYMBOLS.get(fact, fact.replace("_", " ")) for fact in learner["knows"]]
    if learner["feedback"] == "announced":
        needs.append("d_t in advance")
    return ", ".join(needs) or "nothing"
