"""Reads a learner's importance weights from its plays alone.

The ratio of two arms' weights is measured at each rung of a descent, and compared with what each of the rules
below would give. Only a close match with a faulty rule fails. Ratios that match no rule prove nothing, since
a rate that follows the losses shifts them too.
"""

from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from lagbandit.checking import clipping
from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.forced import neutral_loss
from lagbandit.checking.probe import Subject
from lagbandit.checking.rare_arm_path import Descent, delays_for

# How far the measured ratios may lie from a rule's, as the log of a factor.
EXACT, CLOSE = 0.02, 0.1
CONSTANTS = np.geomspace(1e-12, 1, 5000)


class Rule(NamedTuple):
    """A weight from the probability at play time, that at arrival, and a constant that is fitted."""

    weight: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    words: str


UNBIASED = Rule(lambda p, late, c: 1 / p, "It divides a loss by its arm's probability p at play time")
IMPLICIT = Rule(lambda p, late, c: 1 / (p + c), "It explores implicitly: it divides a loss by p + {c:.2g}")
UNWEIGHTED = Rule(lambda p, late, c: p**0, "It does not divide a loss by its arm's probability")
FAULTY = (
    UNWEIGHTED,
    Rule(
        lambda p, late, c: 1 / (late + c),
        "It divides a loss by its arm's probability at arrival, not at play time",
    ),
    Rule(lambda p, late, c: 1 / np.maximum(p, c), "It clips its importance weights at about {inverse:.3g}"),
    Rule(lambda p, late, c: p**-0.5, "It divides a loss by the square root of its arm's probability"),
    Rule(lambda p, late, c: (p + c) ** -2, "Its estimates are biased: it divides by the probability twice"),
    Rule(lambda p, late, c: p, "Its estimates are biased: it multiplies a loss by its arm's probability"),
    Rule(lambda p, late, c: 1 / (1 - p), "Its estimates are biased: it divides by another arm's probability"),
)


class Reading(NamedTuple):
    played: np.ndarray  # the probabilities when the round was played
    late: np.ndarray  # and when it arrived
    ratio: float  # the first arm's weight over the second's

    @property
    def share(self) -> float:
        """That ratio, over what an unbiased estimate gives."""
        return self.ratio * self.played[0] / self.played[1]


class Fit(NamedTuple):
    error: float
    words: str


def check(subject: Subject) -> Finding:
    if reason := obstacle(subject):
        return Finding(Status.SKIPPED, reason)
    for delay in delays_for(subject):
        descent = Descent(subject, neutral_loss(subject) or 0.0, delay)
        ratios = {s: ratio for s in descent.rungs() if (ratio := descent.weight_ratio(s))}
        if readings := [Reading(descent.plays[s], descent.plays[s + delay], ratios[s]) for s in ratios]:
            return _judge(descent, readings)
    return Finding(
        Status.VACUOUS, "Its play did not move in proportion to a small loss, so shows no weights."
    )


def obstacle(subject: Subject) -> str | None:
    """Why the learner's weights cannot be read from its plays, if they cannot."""
    if reason := exemption(subject):
        return reason
    if subject.feedback in ("full", "anonymous"):
        return f"With {subject.feedback} feedback no loss belongs to the arm played."
    if neutral_loss(subject) is None:
        return "It does not return probabilities that follow from summed estimates."
    return None


def exemption(subject: Subject) -> str | None:
    reason = getattr(subject.layers[-1], "biased", None)
    return f"It is biased on purpose: {reason}" if isinstance(reason, str) else None


def _judge(descent: Descent, readings: list[Reading]) -> Finding:
    sound, faulty = _best_fit([UNBIASED, IMPLICIT], readings), _best_fit(FAULTY, readings)
    unweighted = _fit(UNWEIGHTED, readings)
    worst = max(readings, key=lambda reading: abs(log(reading.share)))
    evidence = (
        f"An arm played with probability {worst.played[0]:.2g} got {worst.share:.3g} times its due weight."
    )

    if _fit(UNBIASED, [each._replace(ratio=1.0) for each in readings]).error < 2 * CLOSE:
        return Finding(Status.VACUOUS, "Its probabilities stayed too even to show any weights.")
    if unweighted.error < EXACT:
        return Finding(Status.FAILED, f"{unweighted.words}. {evidence}")
    if descent.subject.feedback == "unstamped":
        return Finding(
            Status.PASSED, "It weights its losses. Unstamped feedback allows no unbiased estimate."
        )
    if sound.error > EXACT and faulty.error < min(sound.error / 4, CLOSE):
        return Finding(Status.FAILED, f"{faulty.words}. {evidence}")
    if clip := clipping.evidence(descent):
        return Finding(Status.FAILED, clip)
    if sound.error > CLOSE:
        return Finding(Status.INCONCLUSIVE, f"Its weights follow no rule that is known here. {evidence}")
    least = min(reading.played[0] for reading in readings)
    delay = f"a delay of {descent.delay}" if descent.delay else "no delay"
    return Finding(Status.PASSED, f"{sound.words}. Tried down to p = {least:.1g}, with {delay}.")


def _fit(rule: Rule, readings: list[Reading]) -> Fit:
    played, late, ratios = map(np.array, zip(*readings, strict=True))
    weights = rule.weight(played[None], late[None], CONSTANTS[:, None, None])  # by constant, reading and arm
    errors = np.abs(np.log(weights[..., 0] / weights[..., 1] / ratios)).max(axis=1)
    c = CONSTANTS[errors.argmin()]
    return Fit(float(errors.min()), rule.words.format(c=c, inverse=1 / c))


def _best_fit(rules: Sequence[Rule], readings: list[Reading]) -> Fit:
    """The first rule that fits about as well as any."""
    fits = [_fit(rule, readings) for rule in rules]
    return next(fit for fit in fits if fit.error <= 2 * min(fits).error + EXACT / 10)
