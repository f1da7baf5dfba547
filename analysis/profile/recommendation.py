"""Recommends one learner, its settings and its threshold, in words that need no theory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import polars as pl

from lagbandit.analysis.formatting import estimate, number, percent
from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.ranking import WORTHWHILE_GAIN, Ranking, Score, TunedLearner
from lagbandit.analysis.report.tables.columns import numbers, texts
from lagbandit.analysis.report.tables.table import ReportTable
from lagbandit.invocation import shell_words

UNIFORM = TunedLearner("uniform")

KNOWN_IN_WORDS = {
    "horizon": "the number of rounds",
    "total_delay": "the sum of all delays",
    "max_delay": "the longest delay",
    "stability_span": "the most outcomes that arrive during one wait",
    "squared_loss": "the sum of the squared losses",
    "delay_law": "how the waits are distributed",
    "conversion_window": "the window",
}

# "own" is the learner's own threshold, and "enough" a wait beyond which outcomes add little. "longest" is the
# longest wait in the data. "unneeded" only describes the data, since uniform play uses no feedback.
WaitKind = Literal["own", "enough", "longest", "unneeded"]


class WaitAdvice(NamedTuple):
    """How long to wait for an outcome, and why."""

    rounds: int
    share: float  # of the outcomes that come at all, those that come by then
    kind: WaitKind


def choose(ranking: Ranking, source: DataSource) -> TunedLearner:
    """Returns the leader if it clearly beats uniform play on arms that are known to differ, or `UNIFORM`."""
    uniform = ranking.of(UNIFORM)
    if uniform and uniform.clearly_behind and not source.arms_may_be_alike:
        return ranking.scores[0].learner
    return UNIFORM


@dataclass(frozen=True, repr=False)
class Recommendation:
    """The advice of a profile. docs/guide.md describes its public attributes."""

    source: DataSource
    ranking: Ranking  # on the profile's own losses, which decides
    other_rankings: list[Ranking]  # on other kinds of made-up losses
    wait: WaitAdvice
    confidence: float

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"{topic}: {text}" for topic, text in self.reasons.items())])

    @cached_property
    def choice(self) -> TunedLearner:
        return choose(self.ranking, self.source)

    @property
    def learner(self) -> str:
        return self.choice.name

    @property
    def settings(self) -> dict[str, Any]:
        return self.choice.settings

    @property
    def beats_uniform(self) -> bool:
        return self.choice != UNIFORM

    @property
    def regret(self) -> float:
        return self._score(self.choice).regret

    @property
    def ties(self) -> list[str]:
        """The other learners that cannot be told from the recommended one."""
        if not self.beats_uniform:
            return []
        return [each.learner.label for each in self.ranking.scores[1:] if each.ties]

    @property
    def threshold(self) -> int:
        return self.wait.rounds

    @property
    def threshold_time(self) -> float | None:
        """The threshold in seconds if the log has dates, and otherwise in the log's own unit."""
        return self.threshold * self.source.round_length.time if self.source.round_length else None

    @property
    def headline(self) -> str:
        lead = f"Recommendation, on {'made-up losses' if self.source.made_up else 'your own outcomes'}:"
        if not self.beats_uniform:
            return f"{lead} nothing beats uniform play clearly, so choose arms at random."
        wait = self.source.wait_in_words(self.threshold)
        return f"{lead} use {self.choice.label}, and wait up to {wait} for each {self._outcome}."

    @property
    def reasons(self) -> dict[str, str]:
        reasons = {
            "Settings": self._settings(),
            "Window" if self.source.conversions else "Threshold": self._threshold(),
            "Gain": self._gain(),
            "How sure": " ".join(self._how_sure()),
            "Other losses": " ".join(map(self._on_other_losses, self.other_rankings)),
            "Guarantee": self._guarantee(),
        }
        return {topic: text for topic, text in reasons.items() if text}

    @cached_property
    def table(self) -> ReportTable:
        rows = [
            {
                "learner": each.learner.label,
                "losses": ranking.losses,
                "regret": each.regret,
                "regret_low": each.low,
                "regret_high": each.high,
                "place": _place(each, ranking),
                "runs": ranking.runs,
            }
            for ranking in (self.ranking, *self.other_rankings)
            for each in ranking.scores
        ]
        note = (
            "The leading learners, each as tuned for those losses, on runs that the tuning never saw. "
            f"Intervals and ties are at {percent(self.confidence)} confidence."
        )
        columns = [
            *texts("learner", "losses"),
            *numbers("regret", limits=True),
            *texts("place"),
            *numbers("runs"),
        ]
        return ReportTable("profile_finalists", "After tuning", pl.DataFrame(rows), columns, note)

    @property
    def _outcome(self) -> str:
        return "conversion" if self.source.conversions else "outcome"

    def _score(self, learner: TunedLearner) -> Score:
        score = self.ranking.of(learner)
        assert score is not None
        return score

    def _settings(self) -> str:
        if not self.beats_uniform:
            return ""
        sentences = [shell_words(self.choice.overrides) + ("." if self.settings else ", at its defaults.")]
        if (rate := self.choice.rate_parameter) in self.settings:
            sentences.append(f"{rate} multiplies the learning rate that its theory gives.")
        if needs := [KNOWN_IN_WORDS[fact] for fact in self.choice.knows if fact in KNOWN_IN_WORDS]:
            sentences.append(f"It must be told in advance {' and '.join(needs)}.")
        return " ".join(sentences)

    def _threshold(self) -> str:
        rounds, share, kind = self.wait
        arrive = (
            f"Of the {self._outcome}s that come, {share:.0%} come within {self.source.wait_in_words(rounds)}."
        )
        if kind == "unneeded":
            return f"Uniform play needs none. {arrive}"
        advice = {
            "own": "The learner ignores the later ones.",
            "enough": "Use the later ones if you can, but dropping them made no clear difference.",
            "longest": "Use them all.",
        }
        return f"{arrive} {advice[kind]} A round is one action."

    def _gain(self) -> str:
        best = next(each for each in self.ranking.scores if each.learner != UNIFORM)
        uniform = self._score(UNIFORM)
        who = "It" if self.beats_uniform else f"The best learner, {best.learner.label},"
        return (
            f"{who} has a regret of {estimate(best.regret, best.low, best.high)}, and choosing at random "
            f"has {number(uniform.regret)}. Regret is the total loss beyond that of the best arm."
        )

    def _how_sure(self) -> Iterator[str]:
        runs = f"On {self.ranking.runs:,} fresh runs, at {percent(self.confidence)} confidence,"
        if self.ties:
            yield f"{runs} it is a tie with {' and '.join(self.ties)}. Any of these will do."
        elif self.beats_uniform:
            second = self.ranking.scores[1]
            yield f"{runs} it beats the next best, {second.learner.label} ({number(second.regret)})."
        elif not self._score(UNIFORM).clearly_behind:
            gain = percent(WORTHWHILE_GAIN)
            yield f"{runs} no learner is shown to save {gain} of the regret of uniform play."
        if self.source.made_up:
            yield "The losses are made up, so yours may rank the learners differently."
        elif self.source.arms:
            yield self.source.best_arm
        else:
            yield "Tuning and confirmation used the same table of losses, and the next one may differ."

    def _on_other_losses(self, ranking: Ranking) -> str:
        own, best = ranking.of(self.choice), ranking.scores[0]
        if own is None:
            return f"With {ranking.losses}, it failed."
        if own.ties:
            return f"With {ranking.losses}, nothing did clearly better."
        regrets = f"{number(best.regret)} against {number(own.regret)}"
        if best.regret < 0:
            regrets += " (a regret below 0 beats every single arm)"
        return f"With {ranking.losses}, {best.learner.label} did better: {regrets}."

    def _guarantee(self) -> str:
        if not self.beats_uniform:
            return ""
        guarantee = self._score(self.choice).guarantee
        if guarantee is None:
            text = "None that says anything here. The advice rests on simulation alone."
        else:
            text = f"A theorem limits its regret on these losses to {number(guarantee)}."
        if self.choice.assumes_fixed_means:
            text += (
                " The learner assumes that the arms stay as good as they are. If they change, or someone "
                "plays against it, it can do worse than choosing at random."
            )
        return text


def _place(score: Score, ranking: Ranking) -> str:
    if not score.ties:
        return "behind"
    return "tied" if sum(each.ties for each in ranking.scores) > 1 else "best"
