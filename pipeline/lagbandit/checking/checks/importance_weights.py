"""The check `weights`: the importance weights, as measured from the plays alone, must be correct.

The ratio of two arms' weights is measured as the first arm gets rarer, and compared with what each of the
rules below would give. Only a close match with a faulty rule fails. Ratios that match no rule prove nothing,
since a rate that follows the losses shifts them too.
"""

from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from lagbandit.cell import layers_of
from lagbandit.checking import clipping
from lagbandit.checking.forced_run import neutral_loss
from lagbandit.checking.harness import LearnerUnderTest
from lagbandit.checking.rare_arm_run import RareArmRun, delays_to_try
from lagbandit.checking.result import CheckResult, Status
from lagbandit.engine.contract import Contract
from lagbandit.engine.feedback import Anonymous, Unstamped

# How far the measured ratios may lie from a rule's, as the log of a factor.
EXACT, CLOSE = 0.02, 0.1
CONSTANTS = np.geomspace(1e-12, 1, 5000)


class WeightRule(NamedTuple):
    """A weight as a function of the probability at play time, that at arrival, and a fitted constant."""

    weight: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    words: str


UNBIASED = WeightRule(lambda p, late, c: 1 / p, "It divides a loss by its arm's probability p at play time")
IMPLICIT = WeightRule(
    lambda p, late, c: 1 / (p + c), "It explores implicitly: it divides a loss by p + {c:.2g}"
)
UNWEIGHTED = WeightRule(lambda p, late, c: p**0, "It does not divide a loss by its arm's probability")
FAULTY = (
    UNWEIGHTED,
    WeightRule(
        lambda p, late, c: 1 / (late + c),
        "It divides a loss by its arm's probability at arrival, not at play time",
    ),
    WeightRule(
        lambda p, late, c: 1 / np.maximum(p, c), "It clips its importance weights at about {inverse:.3g}"
    ),
    WeightRule(lambda p, late, c: p**-0.5, "It divides a loss by the square root of its arm's probability"),
    WeightRule(
        lambda p, late, c: (p + c) ** -2, "Its estimates are biased: it divides by the probability twice"
    ),
    WeightRule(
        lambda p, late, c: p, "Its estimates are biased: it multiplies a loss by its arm's probability"
    ),
    WeightRule(
        lambda p, late, c: 1 / (1 - p), "Its estimates are biased: it divides by another arm's probability"
    ),
)


class Measurement(NamedTuple):
    """The measured ratio of the two arms' weights in one round."""

    played: np.ndarray  # the probabilities when the round was played
    late: np.ndarray  # and when it arrived
    ratio: float  # the first arm's weight over the second's

    @property
    def share(self) -> float:
        """The ratio, divided by the ratio of unbiased weights."""
        return self.ratio * self.played[0] / self.played[1]


class RuleFit(NamedTuple):
    """A rule's largest error at its best constant, and the rule in words."""

    error: float
    words: str


def check(learner: LearnerUnderTest) -> CheckResult:
    if reason := why_weights_are_hidden(learner):
        return CheckResult(Status.SKIPPED, reason)
    for delay in delays_to_try(learner):
        run = RareArmRun(learner, neutral_loss(learner) or 0.0, delay)
        ratios = {s: ratio for s in run.sampled_rounds() if (ratio := run.weight_ratio(s))}
        if measurements := [Measurement(run.plays[s], run.plays[s + delay], ratios[s]) for s in ratios]:
            return _judge(run, measurements)
    return CheckResult(
        Status.VACUOUS, "Its play did not move in proportion to a small loss, so shows no weights."
    )


def why_weights_are_hidden(learner: LearnerUnderTest) -> str | None:
    """Returns why the learner's weights cannot be measured from its plays, or None if they can."""
    if reason := declared_bias(learner):
        return reason
    if learner.feedback.shows_every_loss or learner.feedback.message is Anonymous:
        return f"With {learner.feedback.name} feedback no loss belongs to the arm played."
    if neutral_loss(learner) is None:
        return "It does not return probabilities that follow from summed estimates."
    return None


def declared_bias(learner: LearnerUnderTest) -> str | None:
    """Returns the reason that the learner, or its innermost base, gives for biased estimates, if any."""
    reason = Contract(layers_of(learner.cls)[-1]).biased
    return f"It is biased on purpose: {reason}" if isinstance(reason, str) else None


def _judge(run: RareArmRun, measurements: list[Measurement]) -> CheckResult:
    sound, faulty = _best_fit([UNBIASED, IMPLICIT], measurements), _best_fit(FAULTY, measurements)
    unweighted = _fit(UNWEIGHTED, measurements)
    worst = max(measurements, key=lambda each: abs(log(each.share)))
    evidence = (
        f"An arm played with probability {worst.played[0]:.2g} got {worst.share:.3g} times its due weight."
    )

    if _fit(UNBIASED, [each._replace(ratio=1.0) for each in measurements]).error < 2 * CLOSE:
        return CheckResult(Status.VACUOUS, "Its probabilities stayed too even to show any weights.")
    if unweighted.error < EXACT:
        return CheckResult(Status.FAILED, f"{unweighted.words}. {evidence}")
    if run.learner.feedback.message is Unstamped:
        return CheckResult(
            Status.PASSED, "It weights its losses. Unstamped feedback allows no unbiased estimate."
        )
    if sound.error > EXACT and faulty.error < min(sound.error / 4, CLOSE):
        return CheckResult(Status.FAILED, f"{faulty.words}. {evidence}")
    if clip := clipping.evidence(run):
        return CheckResult(Status.FAILED, clip)
    if sound.error > CLOSE:
        return CheckResult(Status.INCONCLUSIVE, f"Its weights follow no rule that is known here. {evidence}")
    least = min(each.played[0] for each in measurements)
    delay = f"a delay of {run.delay}" if run.delay else "no delay"
    return CheckResult(Status.PASSED, f"{sound.words}. Tried down to p = {least:.1g}, with {delay}.")


def _fit(rule: WeightRule, measurements: list[Measurement]) -> RuleFit:
    played, late, ratios = map(np.array, zip(*measurements, strict=True))
    weights = rule.weight(played[None], late[None], CONSTANTS[:, None, None])  # by constant, round and arm
    errors = np.abs(np.log(weights[..., 0] / weights[..., 1] / ratios)).max(axis=1)
    c = CONSTANTS[errors.argmin()]
    return RuleFit(float(errors.min()), rule.words.format(c=c, inverse=1 / c))


def _best_fit(rules: Sequence[WeightRule], measurements: list[Measurement]) -> RuleFit:
    """Returns the fit of the first rule that fits about as well as any."""
    fits = [_fit(rule, measurements) for rule in rules]
    return next(fit for fit in fits if fit.error <= 2 * min(fits).error + EXACT / 10)
