"""One learner, its settings and its threshold, in words that need no theory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from shlex import join
from typing import Any, Literal, NamedTuple

import polars as pl

from lagbandit.analysis.formatting import estimate, number, percent
from lagbandit.analysis.profile.contest import MATERIAL, Ranking, Score, TunedLearner
from lagbandit.analysis.profile.origin import DataSource
from lagbandit.analysis.report.tables.table import Listing

UNIFORM = TunedLearner("uniform")

# These learners take each arm's outcomes to follow one law for ever.
STEADY = (
    *("thompson", "delayed_ucb", "qpm_d", "elimination", "opse", "odaaf"),
    *("conversion_ucb", "conversion_klucb", "patient"),
)
FACTS = {
    "horizon": "the number of rounds",
    "total_delay": "the sum of all delays",
    "max_delay": "the longest delay",
    "stability_span": "the most outcomes that arrive during one wait",
    "squared_loss": "the sum of the squared losses",
    "delay_law": "how the waits are distributed",
    "conversion_window": "the window",
}

# The learner's own setting; a wait past which outcomes add little; the longest wait; a mere description.
Kind = Literal["own", "enough", "longest", "unneeded"]


class Threshold(NamedTuple):
    rounds: int
    share: float  # of the outcomes that come at all, those that come by then
    kind: Kind


def chosen(contest: Ranking, origin: DataSource) -> TunedLearner:
    """The leader, if it beats uniform play clearly on losses in which the arms are known to differ."""
    uniform = contest.of(UNIFORM)
    if uniform and uniform.clearly_behind and not origin.arms_may_be_alike:
        return contest.standings[0].entrant
    return UNIFORM


@dataclass(frozen=True, repr=False)
class Recommendation:
    origin: DataSource
    contest: Ranking  # on the profile's own losses, which decides
    checks: list[Ranking]  # on other kinds of made-up losses
    wait: Threshold
    confidence: float

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"{topic}: {text}" for topic, text in self.reasons.items())])

    @cached_property
    def entrant(self) -> TunedLearner:
        return chosen(self.contest, self.origin)

    @property
    def learner(self) -> str:
        return self.entrant.name

    @property
    def settings(self) -> dict[str, Any]:
        return self.entrant.settings

    @property
    def beats_uniform(self) -> bool:
        return self.entrant != UNIFORM

    @property
    def regret(self) -> float:
        return self._standing(self.entrant).regret

    @property
    def ties(self) -> list[str]:
        """The other learners that cannot be told from the recommended one."""
        if not self.beats_uniform:
            return []
        return [each.entrant.label for each in self.contest.standings[1:] if each.ties]

    @property
    def threshold(self) -> int:
        return self.wait.rounds

    @property
    def threshold_time(self) -> float | None:
        """In seconds if the log has dates, and otherwise in its own unit."""
        return self.threshold * self.origin.pace.gap if self.origin.pace else None

    @property
    def headline(self) -> str:
        lead = f"Recommendation, on {'made-up losses' if self.origin.made_up else 'your own outcomes'}:"
        if not self.beats_uniform:
            return f"{lead} nothing beats uniform play clearly, so choose arms at random."
        wait = self.origin.wait(self.threshold)
        return f"{lead} use {self.entrant.label}, and wait up to {wait} for each {self._outcome}."

    @property
    def reasons(self) -> dict[str, str]:
        reasons = {
            "Settings": self._settings(),
            "Window" if self.origin.conversions else "Threshold": self._threshold(),
            "Gain": self._gain(),
            "How sure": " ".join(self._sureness()),
            "Other losses": " ".join(map(self._check, self.checks)),
            "Guarantee": self._guarantee(),
        }
        return {topic: text for topic, text in reasons.items() if text}

    @cached_property
    def table(self) -> Listing:
        rows = [
            {
                "learner": each.entrant.label,
                "losses": contest.losses,
                "regret": each.regret,
                "regret_low": each.low,
                "regret_high": each.high,
                "place": _place(each, contest),
                "runs": contest.runs,
            }
            for contest in (self.contest, *self.checks)
            for each in contest.standings
        ]
        note = (
            "The leading learners, each as tuned for those losses, on runs that the tuning never saw. "
            f"Intervals and ties are at {percent(self.confidence)} confidence."
        )
        return Listing("profile_finalists", "After tuning", pl.DataFrame(rows), note)

    @property
    def _outcome(self) -> str:
        return "conversion" if self.origin.conversions else "outcome"

    def _standing(self, entrant: TunedLearner) -> Score:
        standing = self.contest.of(entrant)
        assert standing is not None
        return standing

    def _settings(self) -> str:
        if not self.beats_uniform:
            return ""
        sentences = [join(self.entrant.overrides) + ("." if self.settings else ", at its defaults.")]
        if "scale" in self.settings:
            sentences.append("scale multiplies the learning rate that its theory gives.")
        if needs := [FACTS[fact] for fact in self.entrant.knows if fact in FACTS]:
            sentences.append(f"It must be told in advance {' and '.join(needs)}.")
        return " ".join(sentences)

    def _threshold(self) -> str:
        rounds, share, kind = self.wait
        arrive = f"Of the {self._outcome}s that come, {share:.0%} come within {self.origin.wait(rounds)}."
        if kind == "unneeded":
            return f"Uniform play needs none. {arrive}"
        advice = {
            "own": "The learner ignores the later ones.",
            "enough": "Use the later ones if you can, but dropping them made no clear difference.",
            "longest": "Use them all.",
        }
        return f"{arrive} {advice[kind]} A round is one action."

    def _gain(self) -> str:
        best = next(each for each in self.contest.standings if each.entrant != UNIFORM)
        uniform = self._standing(UNIFORM)
        subject = "It" if self.beats_uniform else f"The best learner, {best.entrant.label},"
        return (
            f"{subject} has a regret of {estimate(best.regret, best.low, best.high)}, and choosing at random "
            f"has {number(uniform.regret)}. Regret is the total loss beyond that of the best arm."
        )

    def _sureness(self) -> Iterator[str]:
        runs = f"On {self.contest.runs:,} fresh runs, at {percent(self.confidence)} confidence,"
        if self.ties:
            yield f"{runs} it is a tie with {' and '.join(self.ties)}. Any of these will do."
        elif self.beats_uniform:
            second = self.contest.standings[1]
            yield f"{runs} it beats the next best, {second.entrant.label} ({number(second.regret)})."
        elif not self._standing(UNIFORM).clearly_behind:
            yield f"{runs} no learner is shown to save {percent(MATERIAL)} of the regret of uniform play."
        if self.origin.made_up:
            yield "The losses are made up, so yours may rank the learners differently."
        elif self.origin.arms:
            yield self.origin.best_arm
        else:
            yield "Tuning and confirmation used the same table of losses, and the next one may differ."

    def _check(self, contest: Ranking) -> str:
        own, best = contest.of(self.entrant), contest.standings[0]
        if own is None:
            return f"With {contest.losses}, it failed."
        if own.ties:
            return f"With {contest.losses}, nothing did clearly better."
        regrets = f"{number(best.regret)} against {number(own.regret)}"
        if best.regret < 0:
            regrets += " (a regret below 0 beats every single arm)"
        return f"With {contest.losses}, {best.entrant.label} did better: {regrets}."

    def _guarantee(self) -> str:
        if not self.beats_uniform:
            return ""
        guarantee = self._standing(self.entrant).guarantee
        if guarantee is None:
            text = "None that says anything here. The advice rests on simulation alone."
        else:
            text = f"A theorem limits its regret on these losses to {number(guarantee)}."
        if self.learner in STEADY or self.settings.get("base") in STEADY:
            text += (
                " The learner assumes that the arms stay as good as they are. If they change, or someone "
                "plays against it, it can do worse than choosing at random."
            )
        return text


def _place(standing: Score, contest: Ranking) -> str:
    if not standing.ties:
        return "behind"
    return "tied" if sum(each.ties for each in contest.standings) > 1 else "best"
