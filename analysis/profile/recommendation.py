"""Recommends one learner, its settings and its threshold, in words that need no theory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import polars as pl

from lagbandit.analysis.formatting import estimate, number, percent
from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.next_step import next_step
from lagbandit.analysis.profile.ranking import UNIFORM, WORTHWHILE_GAIN, Ranking, Score, TunedLearner
from lagbandit.analysis.profile.waiting import Waiting
from lagbandit.analysis.report.tables.columns import computed, numbers, texts
from lagbandit.analysis.report.tables.table import ReportTable
from lagbandit.invocation import shell_words

KNOWN_IN_WORDS = {
    "horizon": "the number of rounds",
    "total_delay": "the sum of all delays",
    "max_delay": "the longest delay",
    "stability_span": "the most outcomes that arrive during one wait",
    "squared_loss": "the sum of the squared losses",
    "delay_law": "the law of the waits, which tables/profile_law.csv writes out",
    "conversion_window": "the window",
}

# "own" is the learner's own threshold, and "enough" a wait beyond which outcomes add little. "longest" is the
# longest wait in the data, and "timeout" that wait where silence is an outcome. "unneeded" only describes the
# data, since uniform play uses no feedback.
WaitKind = Literal["own", "enough", "longest", "timeout", "unneeded"]
WAIT_IN_WORDS = {
    "own": "The learner ignores any that is later.",
    "enough": "Use the later ones if you can, but dropping them made no clear difference.",
    "longest": "Use them all.",
    "timeout": "After that, take it that nothing will happen.",
    "unneeded": "Uniform play needs no limit.",
}


class WaitAdvice(NamedTuple):
    """How long to wait for an outcome, and why."""

    rounds: int
    kind: WaitKind


def choose(ranking: Ranking, source: DataSource) -> TunedLearner:
    """Returns the leader if it clearly beats uniform play on arms that are known to differ, or `UNIFORM`."""
    uniform = ranking.of(UNIFORM)
    if uniform and uniform.clearly_behind and not source.arms_may_be_alike:
        return ranking.scores[0].learner
    return UNIFORM


@dataclass(frozen=True, repr=False)
class Recommendation:
    """The advice of a profile. docs/reference/profile.md describes its public attributes."""

    source: DataSource
    waiting: Waiting
    ranking: Ranking  # on the profile's own losses, which decides
    other_rankings: list[Ranking]  # on other kinds of made-up losses
    changing: Ranking | None  # the one of those with changing arms, if that case gets a choice of its own
    undelayed: Ranking | None  # of the leading learner, tuned again with no delay
    wait: WaitAdvice
    confidence: float
    horizon: int
    best_loss: float  # the total of the best arm
    law: pl.DataFrame | None  # of the delays, if a learner must be told it: `rounds` and `share`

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
        return self.waiting.time_of(self.threshold)

    @property
    def if_arms_change(self) -> TunedLearner | None:
        """The choice for arms that change, if the profile's own losses are our steady ones."""
        return choose(self.changing, self.source) if self.changing else None

    @property
    def headline(self) -> str:
        lead = f"Recommendation, on {'made-up losses' if self.source.made_up else 'your own outcomes'}:"
        if self.beats_uniform:
            wait = self.waiting.in_words(self.threshold)
            advice = f"use {self.choice.label}, and wait up to {wait} for each {self._outcome}."
        elif self.source.arms_may_be_alike:
            advice = "choose arms at random, since the log does not show that they differ."
        else:
            advice = "nothing beats uniform play clearly, so choose arms at random."
        if (other := self.if_arms_change) is None:
            return f"{lead} {advice}"
        then = "choose at random" if other == UNIFORM else f"use {other.label}"
        change = f"If the best arm changes once, as in one game that we made up, {then}."
        risk = (
            " On other changes it can do worse than choosing at random." if other.assumes_fixed_means else ""
        )
        return f"{lead} if the arms stay as they are, {advice} {change}{risk}"

    @property
    def reasons(self) -> dict[str, str]:
        reasons = {
            "Settings": self._settings(),
            "Window" if self.source.conversions else "Threshold": self._threshold(),
            "Gain": self._gain(),
            "Cost of delay": self._cost_of_delay(),
            "How sure": " ".join(self._how_sure()),
            "Other losses": " ".join(map(self._on_other_losses, self.other_rankings)),
            "Guarantee": self._guarantee(),
        }
        return {topic: text for topic, text in reasons.items() if text}

    @property
    def next_steps(self) -> dict[str, dict[str, str]]:
        """The instructions for running each recommended learner, under a heading."""
        scores = [self._score(self.choice)]
        if self.changing and self.if_arms_change != self.choice:
            scores += [each for each in self.changing.scores if each.learner == self.if_arms_change]
        return {f"What to build for {each.learner.label}": next_step(each, self.source) for each in scores}

    @cached_property
    def tables(self) -> list[ReportTable]:
        """The table of the tuned learners, followed by the law of the waits if a recommended one needs it."""
        recommended = filter(None, [self.choice, self.if_arms_change])
        if self.law is None or not any("delay_law" in each.knows for each in recommended):
            return [self._finalists()]
        times = self.waiting.times
        law = self.law.with_columns(
            time=pl.Series(map(self.waiting.time_of, self.law["rounds"]), dtype=pl.Float64)
        )
        columns = [
            *numbers("rounds"),
            computed("share that comes within it", lambda row: f"{row['share']:.1%}", "number"),
        ]
        if times is not None:
            columns.insert(1, computed("time", lambda row: times.in_words(row["time"]), "number"))
        note = "For each wait, the share of the conversions that come within it. The learner is told this."
        return [self._finalists(), ReportTable("profile_law", "The law of the waits", law, columns, note)]

    def _finalists(self) -> ReportTable:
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
        text = (
            f"{self.waiting.arrival_in_words(self.threshold, self._outcome)} {WAIT_IN_WORDS[self.wait.kind]}"
        )
        if self.source.conversions and self.wait.kind == "own":
            text += (
                " A much shorter wait might learn sooner, but would be unfair to an arm that converts slowly."
            )
        return f"{text} A round is one action."

    def _gain(self) -> str:
        best, uniform = self.ranking.best_learner, self._score(UNIFORM)
        who = "It" if self.beats_uniform else f"The best learner, {best.learner.label},"
        regrets = (
            f"{who} has a regret of {estimate(best.regret, best.low, best.high)}, and choosing at random "
            f"has {number(uniform.regret)}. Regret is the total loss beyond that of the best single arm"
            + (", so one below 0 beats them all." if best.regret < 0 else ".")
        )
        if self.source.log is None or not self.beats_uniform:
            return regrets
        outcome = self.source.log.outcome
        own, random = (
            self.horizon * outcome.from_loss((self.best_loss + each.regret) / self.horizon)
            for each in (best, uniform)
        )
        if abs(own - random) >= 10:
            own, random = round(own), round(random)
        return (
            f"In {self.horizon:,} actions, {self.source.log.total} is about {number(own)} with it, against "
            f"{number(random)} with arms chosen at random: {number(abs(own - random))} "
            f"{'more' if outcome.is_reward else 'less'}. {regrets}"
        )

    def _cost_of_delay(self) -> str:
        if self.undelayed is None or len(self.undelayed.scores) < 2:
            return ""
        late, prompt = self.ranking.best_learner, self.undelayed.best_learner
        cost = f"about {number(late.regret - prompt.regret)}" if late.low > prompt.high else "nothing clear"
        return (
            f"If every {self._outcome} came at once, {late.learner.name} would have a regret of "
            f"{estimate(prompt.regret, prompt.low, prompt.high)}. So the delays cost it {cost}."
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
        elif self.source.log:
            yield (
                "The simulation draws each arm's outcomes from its rows, "
                "as if the log's means were the true ones."
            )
            if self.source.log.best_arm is None and not self.source.log.comparison.best_arm_changes:
                yield "Some or all of a learner's gain there may come from an arm that was only lucky."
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
            text = "No theorem gives a useful bound here. The advice rests on simulation alone."
        else:
            text = f"A theorem limits its regret on these losses to {number(guarantee)}."
        if self.choice.assumes_fixed_means and self.source.log and self.source.log.changes:
            text += (
                " The learner was made for arms that stay the same. It did best on the changes in this log, "
                "but on others it can do worse than choosing at random."
            )
        elif self.choice.assumes_fixed_means:
            text += (
                " The learner assumes that the arms stay as good as they are. If they change, or someone "
                "plays against it, it can do worse than choosing at random."
            )
        return text


def _place(score: Score, ranking: Ranking) -> str:
    if not score.ties:
        return "behind"
    return "tied" if sum(each.ties for each in ranking.scores) > 1 else "best"
