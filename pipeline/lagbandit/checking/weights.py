"""Reads a learner's importance weights from its plays alone.

With two arms, a small loss on one moves the play one way, and on the other arm the other way. The rate and
the regulariser scale both moves alike, so their ratio is the ratio of the two weights. It is measured at
each rung of a descent, and compared with what each of the rules below would give.
"""

from collections.abc import Callable, Sequence
from math import isclose, log
from typing import NamedTuple

import numpy as np

from lagbandit.checking.descent import Descent, delays_for, neutral_loss
from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import FORCING, Subject

STEP = 0.2  # of the arm's probability: the small loss
# How far the measured ratios may lie from a rule's, as the log of a factor.
EXACT, CLOSE, FAR = 0.02, 0.1, log(3)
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
    if reason := exemption(subject):
        return Finding(Status.SKIPPED, reason)
    if subject.feedback in ("full", "anonymous"):
        return Finding(Status.SKIPPED, f"With {subject.feedback} feedback no loss belongs to the arm played.")
    if (neutral := neutral_loss(subject)) is None:
        return Finding(Status.SKIPPED, "It does not return probabilities that follow from summed estimates.")
    for delay in delays_for(subject):
        descent = Descent(subject, neutral, delay)
        if readings := [reading for s in descent.rungs() if (reading := _read(descent, s))]:
            return _judge(descent, readings)
    return Finding(
        Status.VACUOUS, "Its play did not move in proportion to a small loss, so shows no weights."
    )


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
    if sound.error > FAR:
        return Finding(Status.FAILED, f"Its estimates are biased. {evidence}")
    if clip := _clip(descent):
        return Finding(Status.FAILED, clip)
    if sound.error > CLOSE:
        return Finding(Status.INCONCLUSIVE, f"Its weights follow no rule that is known here. {evidence}")
    least = min(reading.played[0] for reading in readings)
    delay = f"a delay of {descent.delay}" if descent.delay else "no delay"
    return Finding(Status.PASSED, f"{sound.words}. Tried down to p = {least:.1g}, with {delay}.")


def _read(descent: Descent, s: int) -> Reading | None:
    """The ratio of the weights in round `s`, if the play answers a small loss smoothly and on that alone."""
    slopes, calm = [], []
    for arm in (0, 1):
        step = STEP * descent.plays[s, arm] * (-1 if descent.neutral == 1 else 1)
        plays = np.array([descent.answer(s, arm, descent.neutral + part * step) for part in (0, 0.5, 1)])
        if plays.min() <= 0:
            return None
        none, half, whole = np.log(plays[:, 1 - arm] / plays[:, arm])
        if abs(whole - none) < 1e-10 or abs(whole - 2 * half + none) > 0.03 * abs(whole - none):
            return None
        slopes.append((4 * half - whole - 3 * none) / step)  # exact for a parabola
        calm.append(none)
    if abs(sum(calm)) > 1e-6 or slopes[0] * slopes[1] <= 0:
        return None
    return Reading(descent.plays[s], descent.plays[s + descent.delay], slopes[0] / slopes[1])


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


def _clip(descent: Descent) -> str | None:
    """A clipped estimate makes two large losses give one play, though more of them would move it further."""
    largest, large = (0.0, 0.1) if descent.neutral == 1 else (1.0, 0.9)

    def then(s: int, loss: float) -> float:
        """The lesser probability, once another loss has followed the largest."""
        run = descent.replay(s, 0, largest)
        plays = [run.step(np.full(2, loss), FORCING[0]) for _ in range(descent.delay + 2)]
        return plays[-1].min()

    for s in descent.rungs():
        one, other, none = (descent.answer(s, 0, loss).min() for loss in (largest, large, descent.neutral))
        flat = isclose(one, other, rel_tol=1e-7) and not isclose(one, none, rel_tol=1e-4)
        if flat and one > 0 and not isclose(then(s, largest), then(s, descent.neutral), rel_tol=1e-4):
            return (
                f"It clips its estimates: on an arm played with probability {descent.plays[s, 0]:.2g}, the "
                f"losses {large:g} and {largest:g} lead to the same play."
            )
    return None
