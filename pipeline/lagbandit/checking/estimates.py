"""The bias of the estimates that a learner shows through its optional method `estimates()`."""

import numpy as np

from lagbandit.checking.descent import Descent, delays_for, neutral_loss
from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import Subject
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
            return _judge(descent.plays[list(means)].ravel(), np.ravel(list(means.values())))
    return Finding(Status.VACUOUS, "It gave no two arms a probability, or no loss changed its estimates.")


def _mean_estimate(descent: Descent, s: int) -> np.ndarray:
    """For each arm, what a loss of 1 in round `s` adds to its sum, on average over the arm played."""
    mean = np.zeros(2)
    for arm in (0, 1):
        one, none = (descent.replay(s, arm, loss).estimates() for loss in (1.0, 0.0))
        mean += descent.plays[s, arm] * (one - none)
    return mean


def _judge(probabilities: np.ndarray, means: np.ndarray) -> Finding:
    if np.abs(means - 1).max() < TOLERANCE:
        return Finding(Status.PASSED, f"Unbiased, down to a probability of {probabilities.min():.1g}.")
    worst = np.abs(means - 1).argmax()
    bias = f"A loss of 1, on an arm of probability {probabilities[worst]:.2g}, has a mean estimate of "
    bias += f"{means[worst]:.3g}"
    if means.min() > 0:
        gammas = probabilities / means - probabilities
        if 0 < gammas.max() < min(DRIFT * gammas.min(), 0.5):
            return Finding(Status.PASSED, f"{bias}: implicit exploration, with gamma = {gammas.mean():.2g}.")
    return Finding(Status.FAILED, f"{bias}.")
