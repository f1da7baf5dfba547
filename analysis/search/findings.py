"""What a search found, and its conclusion in words. Every ratio here was measured on fresh seeds."""

from dataclasses import dataclass, field
from math import floor, inf, log10
from typing import NamedTuple

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import GUARANTEES_IN_WORDS, ORDERS
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.results import Results
from lagbandit.analysis.search import behaviour
from lagbandit.analysis.search.behaviour import GameSummary
from lagbandit.analysis.search.changes import Change, on_changes
from lagbandit.analysis.search.confirmed import Confirmed
from lagbandit.analysis.search.growth import Growth

BUDGET_HINT = "The key `budget` sets the seconds that more seeds may take."

FEW_GAMES = 1000  # a search of fewer often misses a counterexample that a full one finds


class Term(NamedTuple):
    """The search against a bound without one of its terms."""

    name: str
    games: int  # that were judged
    closest: Confirmed  # to the bound without this term

    @property
    def sentence(self) -> str:
        if self.closest.broken:
            return f"{self.name}: needed. Without it, {self.closest.measured}."
        if self.closest.looks_broken:
            return f"{self.name}: looks needed, which is not confirmed. Without it, {self.closest.measured}."
        reached = f"the closest of {self.games:,} games reached {self.closest.reached}"
        return f"{self.name}: not shown to be needed. Without it, {reached}."


@dataclass(repr=False)
class Evidence:
    """The confirmed games, and what they show. It lacks `hardest` only if a `failure` came first."""

    formula: str
    where: str
    is_order: bool  # whether the bound is an order of growth, so that the question is its constant
    games: int = 0  # that were judged at the given size
    hardest: Confirmed | None = None  # at the given size
    growths: list[Growth] = field(default_factory=list)
    simplest: Confirmed | None = None
    shortest: Confirmed | None = None
    terms: list[Term] = field(default_factory=list)
    changes: list[Change] | None = None  # to the main game, if that is a counterexample
    failure: Confirmed | None = None
    claim: str = ""  # the name of the lemma, if `formula` is one
    other_claims: list["Evidence"] = field(default_factory=list)  # of the same command

    def __repr__(self) -> str:
        return "\n".join([self.conclusion, self.main.description, *self.fragility, *self.remarks])

    @property
    def subject(self) -> str:
        """The bound or the claim, as the subject of a sentence."""
        if self.claim:
            name = "" if self.claim == "claim" else f"{shortened(self.claim, 60)}, "
            return f"The claim {name}{shortened(self.formula, 100)}{',' * bool(name)}"
        return GUARANTEES_IN_WORDS.get(self.formula) or f"The bound {shortened(self.formula, 100)}"

    @property
    def claim_in_words(self) -> str:
        return "the claim" if self.claim == "claim" else self.claim

    @property
    def fragility(self) -> list[str]:
        """Sentences on whether a small change undoes the counterexample."""
        return [] if self.changes is None else on_changes(self.changes)

    @property
    def found(self) -> bool:
        """Whether a game is confirmed to break the bound."""
        return any(game.broken for game in self._by_size)

    @property
    def failed(self) -> bool:
        return self.failure is not None

    @property
    def constant(self) -> float | None:
        """For a bound that is an order, the constant factor that it is shown to need."""
        if not self.is_order or self.failure:
            return None
        return max(game.least_ratio for game in self._by_size)

    @property
    def main(self) -> Confirmed:
        """The game that the conclusion rests on."""
        games = self._by_size
        if self.failure:
            return self.failure
        if self.is_order:
            return max(games, key=lambda game: game.least_ratio)
        suspects = sorted(
            (game for game in games if game.looks_broken), key=lambda game: game.seconds_needed or inf
        )
        suspects += [game for game in games if game.has_bad_value]
        return next(filter(lambda game: game.broken, games), (suspects or games)[0])

    @property
    def examples(self) -> list[Confirmed]:
        """The games worth describing."""
        breaks = (next((game for game in growth.games if game.broken), None) for growth in self.growths)
        needed = [term.closest for term in self.terms if term.closest.broken]
        games = [self.main, *breaks, self.hardest, self.simplest, self.shortest, *needed]
        return list(dict.fromkeys(filter(None, games)))

    @property
    def games_by_size(self) -> list[Confirmed]:
        """The games worth describing, and then the hardest at each other size."""
        return list(dict.fromkeys([*self.examples, *self._by_size]))

    @property
    def table(self) -> pl.DataFrame:
        games = dict.fromkeys([*self.games_by_size, *(term.closest for term in self.terms)])
        return pl.DataFrame(list(games), Confirmed._fields, orient="row", infer_schema_length=None)

    @property
    def conclusion(self) -> str:
        """The answer, which names the learner, the bound and the size of the game."""
        main, hardest, learner = self.main, self.hardest, shortened(self.main.learner, 60)
        if self.failure or not hardest:
            return f"The search stopped at a game that fails for {learner}, at {main.size}. {main.reason}"
        tried = formatting.counted(self.games, "game") + (f" with {self.where}" if self.where else "")
        among = "One of" if self.claim else "The hardest of"
        which = f"{among} {tried}, at {main.size}," if main is hardest else f"A game at {main.size}"
        has = f"{which} has {main.measured}, {main.sample}."
        if self.is_order:
            order = ORDERS["rate"] if self.formula == "rate" else "the oracle bound's order"
            return f"For {learner} to stay below {order}, {_least_constant(hardest, main)} {has}"
        if main.broken:
            larger = "" if main is hardest else " at a larger size"
            return f"{self.subject} is violated{larger} by {learner}. {has}"
        if main.looks_broken:
            doubt = f"{self.subject} looks broken for {learner}, but that is not confirmed."
            return f"{doubt} {has} {main.reason} {BUDGET_HINT}"
        if main.has_bad_value:
            return f"{self.subject} cannot be judged for {learner} on a game at {main.size}. {main.reason}"
        against = self.claim_in_words or self.subject[0].lower() + self.subject[1:]
        none = f"Found no counterexample to {against} for {learner}, in {tried} at {main.size}."
        if self.claim:
            return f"{none} The closest has {main.measured}."
        caveats = {
            "vacuous": " No play at all could break the bound on that game.",
            "inconclusive": f" {main.reason}",
        }
        return f"{none} The closest has {main.measured}, {main.sample}.{caveats.get(main.verdict, '')}"

    @property
    def remarks(self) -> list[str]:
        """The sentences that follow the conclusion: on larger sizes, shorter games and the terms."""
        growing_first = sorted(self.growths, key=lambda growth: not growth.law)
        remarks = [growth.sentence(self.is_order) for growth in growing_first]
        if 1 < self.games < FEW_GAMES and not (self.found or self.failed):
            remarks.insert(0, "So few games are weak evidence. A larger --trials may find a harder one.")
        if (
            self.found
            and any(len(growth.games) > 1 for growth in self.growths)
            and not self.claim
            and not any(each.law or each.warming_up for each in self.growths)
        ):
            remarks.append(f"A larger constant may be enough{f' while {self.where}' if self.where else ''}.")
        if self.hardest and self.hardest.broken:
            if self.failure:
                remarks.insert(0, "Before that, the bound was found to be violated.")
            if self.simplest:
                remarks.append(f"A simpler game has {self.simplest.measured}. {self.simplest.description}")
            if self.shortest:
                remarks.append(f"The least T found that still breaks it is {self.shortest.horizon:,}.")
        elif not self.growths and not self.failure:
            remarks.append("The bound names neither T nor K, so it was not followed to larger games.")
        return [
            *remarks,
            *(term.sentence for term in self.terms),
            *(claim.summary for claim in self.other_claims),
        ]

    @property
    def summary(self) -> str:
        """The conclusion, and the game that it rests on if that is bad news."""
        is_bad = self.found or self.failed or self.main.looks_broken or self.main.has_bad_value
        return f"{self.conclusion} {self.main.description}" if is_bad else self.conclusion

    @property
    def _by_size(self) -> list[Confirmed]:
        """The hardest game at each size, from the cheapest to play."""
        larger = [game for growth in self.growths for game in growth.games[1:]]
        return [*filter(None, [self.hardest]), *sorted(larger, key=lambda game: game.arms * game.horizon)]


@dataclass(repr=False, kw_only=True)
class Findings(Evidence):
    """The result of `worst-case`. `results` are those of the `main` game's confirming run."""

    results: Results
    summaries: dict[str, GameSummary] = field(default_factory=dict)  # by role
    lemma_results: dict[str, tuple[str, Results]] = field(default_factory=dict)  # likewise, with its name
    page: str = ""

    @property
    def behaviour(self) -> list[str]:
        """Sentences on what the learner did on the main game."""
        main, summary = self.main, self.summaries.get(self.main.role)
        if self.failure or (main.lemma and not (summary and main.round)):
            return []
        if summary is None:
            return behaviour.in_any_world(self.results)
        if main.round:
            return behaviour.before_round(summary, main.round)
        return behaviour.on_a_table(summary, has_switches=bool(self.results.summary["switches"].max()))


def _least_constant(hardest: Confirmed, main: Confirmed) -> str:
    """Returns a clause on the constant needed at the given size, and at a larger one if that needs more."""
    if main.least_ratio <= 0:
        return "no positive constant is shown to be needed."
    needs = {_rounded_down(game.least_ratio): game for game in (main, hardest) if game.least_ratio > 0}
    sizes = (f"at least {constant} at {game.size}" for constant, game in reversed(needs.items()))
    return f"the constant must be {', and '.join(sizes)}."


def _rounded_down(value: float) -> str:
    """Returns the value rounded down to two significant digits, or to a whole number if that has more."""
    places = max(1 - floor(log10(value)), 0)
    return f"{floor(value * 10**places) / 10**places:,.{places}f}"
