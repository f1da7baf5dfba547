"""What a search found. Every ratio here was measured on seeds that the search never used."""

from dataclasses import dataclass, field
from math import log, nan
from typing import NamedTuple

import numpy as np
import polars as pl

from lagbandit.analysis import words
from lagbandit.analysis.results import Results
from lagbandit.analysis.scaling import SLACK


class Confirmed(NamedTuple):
    """One game, and its confirming run."""

    role: str
    horizon: int
    seeds: int
    regret: float  # the mean, or for a bound with a probability that quantile of the runs
    probability: float | None
    bound: float
    ratio: float | None  # None where the bound is not positive
    ratio_low: float | None
    ratio_high: float | None
    verdict: str
    reason: str
    exact: bool  # every seed has the same regret, as with a deterministic learner on a table
    description: str
    command: str  # that replays it

    @property
    def broken(self) -> bool:
        return self.verdict == "violated"

    @property
    def measured(self) -> str:
        regret = (
            f"a {words.percent(self.probability)} quantile of regret of" if self.probability else "regret"
        )
        sizes = f"{regret} {words.number(self.regret)} against {words.number(self.bound)}"
        ratio = words.estimate(
            self.ratio, *((None, None) if self.exact else (self.ratio_low, self.ratio_high))
        )
        return f"{sizes}, a ratio of {ratio}" if ratio else sizes

    @property
    def sample(self) -> str:
        return "the same for every seed" if self.exact else f"on {self.seeds:,} fresh seeds"


class Term(NamedTuple):
    name: str
    games: int
    closest: Confirmed  # to the bound without this term

    @property
    def sentence(self) -> str:
        if self.closest.broken:
            return f"{self.name}: needed. Without it, {self.closest.measured}."
        reached = f"the closest of {self.games:,} games reached {_ratio(self.closest)}"
        return f"{self.name}: not shown to be needed. Without it, {reached}."


class Portrait(NamedTuple):
    """A game as stretches of rounds. Each array has a row for each stretch."""

    ends: np.ndarray  # the last round
    losses: np.ndarray  # the least, the mean and the largest, for each arm
    delays: np.ndarray  # likewise
    probabilities: np.ndarray  # the mean, for each arm
    seeds: int


@dataclass(frozen=True)
class Findings:
    """`results` are those of the hardest game's confirming run, and `table` has a row for each game."""

    formula: str
    where: str
    games: int
    hardest: Confirmed
    results: Results
    simplest: Confirmed | None = None
    shortest: Confirmed | None = None
    ladder: list[Confirmed] = field(default_factory=list)  # by horizon
    terms: list[Term] = field(default_factory=list)
    portraits: dict[str, Portrait] = field(default_factory=dict, repr=False)  # by role
    page: str = ""

    def __repr__(self) -> str:
        return "\n".join([self.conclusion, self.hardest.description, *self.remarks])

    @property
    def found(self) -> bool:
        return self.hardest.broken

    @property
    def examples(self) -> list[Confirmed]:
        """The games worth describing."""
        needed = [term.closest for term in self.terms if term.closest.broken]
        return [self.hardest, *filter(None, [self.simplest, self.shortest]), *needed]

    @property
    def table(self) -> pl.DataFrame:
        rungs = [rung for rung in self.ladder if rung is not self.hardest]
        games = dict.fromkeys([*self.examples, *rungs, *(term.closest for term in self.terms)])
        return pl.DataFrame(list(games), Confirmed._fields, orient="row", infer_schema_length=None)

    @property
    def conclusion(self) -> str:
        return conclusion(self.hardest, self.games, self.where)

    @property
    def remarks(self) -> list[str]:
        remarks = [_growth(self.ladder)] if self.found else []
        if self.found:
            least = (self.shortest or self.hardest).horizon
            remarks.append(f"The least T found that still breaks it is {least:,}.")
        return [*remarks, *(term.sentence for term in self.terms)]


def conclusion(hardest: Confirmed, games: int, where: str) -> str:
    tried = words.counted(games, "game") + (f" with {where}" if where else "")
    fresh = f"{hardest.measured}, {hardest.sample}"
    if hardest.broken:
        return f"The bound is violated. The hardest of {tried} has {fresh}."
    caveats = {
        "vacuous": " No play at all could break the bound on that game.",
        "inconclusive": "" if hardest.exact else f" {hardest.reason}",
    }
    closest = f"the closest reached {_ratio(hardest)} ({fresh})"
    return f"Found no counterexample in {tried}; {closest}.{caveats.get(hardest.verdict, '')}"


def _ratio(game: Confirmed) -> str:
    return "no ratio" if game.ratio is None else f"{game.ratio:.2f}"


def _growth(ladder: list[Confirmed]) -> str:
    """From slopes of log ratio against log T, at the ends of the ratios' limits.

    A ratio that is still growing between the two longest games shows a wrong order.
    """
    rungs = [rung for rung in ladder if (rung.ratio_low or 0) > 0]
    if len(rungs) < 2:
        return "It could not be followed to other horizons, so the order of the bound is not tested."
    ratios = ", ".join(f"{words.number(rung.ratio)} at T = {rung.horizon:,}" for rung in rungs)
    *shorter, last = rungs

    def slope(rung: Confirmed, before: float | None, after: float | None) -> float:
        return log(after / before) / log(last.horizon / rung.horizon) if before and after else nan

    if slope(shorter[-1], shorter[-1].ratio_high, last.ratio_low) > SLACK:
        power = slope(shorter[-1], shorter[-1].ratio, last.ratio)
        return f"The order is wrong: the ratio grows like T^{power:.2f} ({ratios})."
    if any(slope(rung, rung.ratio_low, last.ratio_high) <= SLACK for rung in shorter):
        return (
            f"The constant is wrong, and the order is not shown to be: the ratio is {ratios}. "
            "A missing logarithm would look much the same."
        )
    return f"It is unclear whether the constant or the order is wrong: the ratio is {ratios}."
