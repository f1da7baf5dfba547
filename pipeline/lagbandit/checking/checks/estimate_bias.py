"""The check `estimates`: the loss estimates that a learner shows in `estimates()` must be unbiased.

Correct learners may underestimate a loss, as implicit exploration does. So a mean estimate that is too low
fails only if it has no importance weight at all, or is clipped.
"""

from math import isclose

import numpy as np

from lagbandit.checking.checks.importance_weights import declared_bias
from lagbandit.checking.forced_run import neutral_loss
from lagbandit.checking.harness import LearnerUnderTest
from lagbandit.checking.rare_arm_run import RareArmRun, delays_to_try
from lagbandit.checking.result import CheckResult, Status
from lagbandit.engine.feedback import Anonymous

TOLERANCE = 1e-4  # single precision passes
DRIFT = 2.0  # how far a shrinking gamma may change during the run


def check(learner: LearnerUnderTest) -> CheckResult:
    if "estimates" not in learner.contract.methods:
        return CheckResult(Status.SKIPPED, "It has no method `estimates()`.")
    if reason := declared_bias(learner):
        return CheckResult(Status.SKIPPED, reason)
    if learner.feedback.message is Anonymous:
        return CheckResult(Status.SKIPPED, "With anonymous feedback no estimate belongs to one round.")
    for delay in delays_to_try(learner):
        run = RareArmRun(learner, neutral_loss(learner) or 0.0, delay)
        means = {s: mean for s in run.sampled_rounds() if (mean := _mean_estimate(run, s)).any()}
        if means:
            probabilities = np.ravel([run.plays[s] for s in means])
            clipped = any(_is_clipped(run, s) for s in means)
            return _judge(probabilities, np.ravel(list(means.values())), clipped)
    return CheckResult(Status.VACUOUS, "It gave no two arms a probability, or no loss changed its estimates.")


def _estimates(run: RareArmRun, s: int, arm: int, loss: float) -> np.ndarray:
    return run.replay({s: (arm, loss)})[0].estimates()


def _mean_estimate(run: RareArmRun, s: int) -> np.ndarray:
    """Returns what a loss of 1 in round `s` adds to each arm's sum, on average over the arm played."""
    mean = np.zeros(2)
    for arm in (0, 1):
        mean += run.plays[s][arm] * (_estimates(run, s, arm, 1) - _estimates(run, s, arm, 0))
    return mean


def _is_clipped(run: RareArmRun, s: int) -> bool:
    """Returns whether the rare arm's estimate is the same for the losses 0.9 and 1, or for 0 and 0.1."""
    none, small, large, one = (_estimates(run, s, 0, loss)[0] for loss in (0, 0.1, 0.9, 1))
    return one > none and (isclose(large, one, rel_tol=1e-12) or isclose(none, small, rel_tol=1e-12))


def _judge(probabilities: np.ndarray, means: np.ndarray, clipped: bool) -> CheckResult:
    if np.abs(means - 1).max() < TOLERANCE:
        return CheckResult(Status.PASSED, f"Unbiased, down to a probability of {probabilities.min():.1g}.")
    worst = np.abs(means - 1).argmax()
    bias = f"A loss of 1, on an arm of probability {probabilities[worst]:.2g}, has a mean estimate of "
    bias += f"{means[worst]:.3g}"
    if means.min() > 0:
        gammas = probabilities / means - probabilities
        if 0 < gammas.max() < min(DRIFT * gammas.min(), 0.5):
            return CheckResult(
                Status.PASSED, f"{bias}: implicit exploration, with gamma = {gammas.mean():.2g}."
            )
    if clipped:
        return CheckResult(Status.FAILED, f"{bias}: the estimate is clipped.")
    if np.abs(means / probabilities - 1).max() < TOLERANCE:
        return CheckResult(Status.FAILED, f"{bias}: the loss is not divided by its arm's probability.")
    if means[worst] > 1:
        return CheckResult(Status.FAILED, f"{bias}.")
    return CheckResult(Status.INCONCLUSIVE, f"{bias}. That is a bug, unless it is meant to underestimate.")
