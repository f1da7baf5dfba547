"""What is known about one sequence of delays, and what that suggests."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import polars as pl

from lagbandit.analysis.report.tables import Table
from lagbandit.analysis.words import SYMBOLS, number


@dataclass(frozen=True)
class Profile:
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
    losses: str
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

    @property
    def simulated(self) -> bool:
        return "regret_mean" in self.learners.columns and self.learners["regret_mean"].is_not_null().any()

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
    def table(self) -> Table:
        rows = [
            {
                "name": row["name"],
                "learner": row["learner"],
                "must_know": _needs(row),
                "guarantee": row["theorem"],
                **{
                    name.removesuffix("_mean"): value
                    for name, value in row.items()
                    if name.startswith("regret")
                },
                "note": row.get("error")
                or row["reason"]
                or "vacuous" * (row["theorem"] >= self.worst_regret),
            }
            for row in self.learners.iter_rows(named=True)
        ]
        frame = pl.DataFrame(rows, infer_schema_length=None)
        note = f"A guarantee holds for any losses; vacuous means no play on losses={self.losses} breaks it."
        if self.simulated:
            note += (
                f" Regret is the mean of {self.learners['seeds'].max()!s} seeds on them, with its interval."
            )
        ordered = frame.sort(
            "regret" if self.simulated else "guarantee", nulls_last=True, maintain_order=True
        )
        return Table("profile_learners", "Learners on these delays", ordered, note, hidden=("name",))

    @property
    def advice(self) -> list[str]:
        frame, lines = self.table.frame, []
        if self.simulated:
            blind = frame.filter(pl.col("must_know") == "nothing", pl.col("guarantee").is_not_null())
            for what, of in (
                ("Least regret", frame),
                ("Least with a guarantee and no advance knowledge", blind),
            ):
                lines += [
                    f"{what}: {row['learner']} ({number(row['regret'])})." for row in of.head(1).to_dicts()
                ]
        for row in frame.drop_nulls("guarantee").sort("guarantee").head(1).to_dicts():
            lines.append(f"Best guarantee: {row['learner']} ({number(row['guarantee'])}).")
        skips = self._share(self.beta_skipped)
        return [*lines, f"Skipper's guarantee is best at learner.beta={self.beta}, which skips {skips}."]

    def _share(self, rounds: int) -> str:
        return f"{rounds:,} rounds ({rounds / self.horizon:.2%})"


def _needs(row: dict) -> str:
    needs = [SYMBOLS.get(fact, fact) for fact in row["knows"]]
    return ", ".join(needs + ["d_t in advance"] * (row["feedback"] == "announced")) or "nothing"
