"""The bias of the estimates that a learner shows through its optional method `estimates()`.

Correct learners may underestimate a loss, as implicit exploration does. So a mean estimate that is too low
fails only if it has no importance weight at all, or is clipped.
"""

from math import isclose

import numpy as np

from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.forced import neutral_loss
from lagbandit.checking.probe import Subject
from lagbandit.checking.rare_arm_path import Descent, delays_for
from lagbandit.checking.weights import exemption

TOLERANCE = 1e-4  # single precision passes
DRIFT = 2.0  # how far a shrinking gamma may change during the descent


def check(subject: Subject) -> Finding:
    if not callable(getattr(subject.cls, "estimates", None)):
        return Finding(Status.SKIPPED, "It has no method `estimates()`.")
    if reason := exemption(subject):
        return Finding(Status.SKIPPED, reason)
    if subject.feedback == "anonymous":
        return Finding(Status.SKIPPED, "With anonymous feedback no estimate belongs to one round.")
    for delay in delays_for(subject):
        descent = Descent(subject, neutral_loss(subject) or 0.0, delay)
        means = {s: mean for s in descent.rungs() if (mean := _mean_estimate(descent, s)).any()}
        if means:
            probabilities = np.ravel([descent.plays[s] for s in means])
            clipped = any(_is_clipped(descent, s) for s in means)
            return _judge(probabilities, np.ravel(list(means.values())), clipped)
    return Finding(Status.VACUOUS, "It gave no two arms a probability, or no loss changed its estimates.")


def _estimates(descent: Descent, s: int, arm: int, loss: float) -> np.ndarray:
    return descent.replay({s: (arm, loss)})[0].estimates()


def _mean_estimate(descent: Descent, s: int) -> np.ndarray:
    """For each arm, what a loss of 1 in round `s` adds to its sum, on average over the arm played."""
    mean = np.zeros(2)
    for arm in (0, 1):
        mean += descent.plays[s][arm] * (_estimates(descent, s, arm, 1) - _estimates(descent, s, arm, 0))
    return mean


def _is_clipped(descent: Descent, s: int) -> bool:
    """Whether the rare arm's estimate is the same for the losses 0.9 and 1, or else for 0 and 0.1."""
    none, small, large, one = (_estimates(descent, s, 0, loss)[0] for loss in (0, 0.1, 0.9, 1))
    return one > none and (isclose(large, one, rel_tol=1e-12) or isclose(none, small, rel_tol=1e-12))


def _judge(probabilities: np.ndarray, means: np.ndarray, clipped: bool) -> Finding:
    if np.abs(means - 1).max() < TOLERANCE:
        return Finding(Status.PASSED, f"Unbiased, down to a probability of {probabilities.min():.1g}.")
    worst = np.abs(means - 1).argmax()
    bias = f"A loss of 1, on an arm of probability {probabilities[worst]:.2g}, has a mean estimate of "
    bias += f"{means[worst]:.3g}"
    if means.min() > 0:
        gammas = probabilities / means - probabilities
        if 0 < gammas.max() < min(DRIFT * gammas.min(), 0.5):
            return Finding(Status.PASSED, f"{bias}: implicit exploration, with gamma = {gammas.mean():.2g}.")
    if clipped:
        return Finding(Status.FAILED, f"{bias}: the estimate is clipped.")
    if np.abs(means / probabilities - 1).max() < TOLERANCE:
        return Finding(Status.FAILED, f"{bias}: the loss is not divided by its arm's probability.")
    if means[worst] > 1:
        return Finding(Status.FAILED, f"{bias}.")
    return Finding(Status.INCONCLUSIVE, f"{bias}. That is a bug, unless it is meant to underestimate.")
