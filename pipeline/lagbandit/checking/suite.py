"""Lists the checks that need nothing but the learner, and runs any set of checks."""

from collections.abc import Callable

from lagbandit.checking.checks import (
    estimate_bias,
    every_arm_learns,
    exact_regret,
    importance_weights,
    independent_seeds,
    long_delays,
    out_of_order_arrivals,
    restarts,
    simultaneous_arrivals,
    valid_probabilities,
)
from lagbandit.checking.harness import GameDeclined, LearnerCrash, LearnerUnderTest
from lagbandit.checking.result import CheckResult, Status

CheckFunction = Callable[[LearnerUnderTest], CheckResult]

CHECKS: dict[str, CheckFunction] = {
    "seeds": independent_seeds.check,
    "probabilities": valid_probabilities.check,
    "arrivals": simultaneous_arrivals.check,
    "order": out_of_order_arrivals.check,
    "arms": every_arm_learns.check,
    "weights": importance_weights.check,
    "long_delays": long_delays.check,
    "estimates": estimate_bias.check,
    "restarts": restarts.check,
    "exact": exact_regret.check,
}


def run_checks(learner: LearnerUnderTest, checks: dict[str, CheckFunction]) -> dict[str, CheckResult]:
    """Returns the result of each check, by name.

    Raises `GameDeclined` if the learner refuses every game, as it does for a bad parameter.
    """
    results, refusals = dict[str, CheckResult](), []
    for name, check in checks.items():
        if "seeds" in results and results["seeds"].status == Status.FAILED:
            results[name] = CheckResult(Status.SKIPPED, "It needs a learner that passes `seeds`.")
            continue
        try:
            results[name] = check(learner)
        except LearnerCrash as crash:
            results[name] = CheckResult(Status.FAILED, str(crash))
        except GameDeclined as refusal:
            results[name] = CheckResult(Status.SKIPPED, f"It refused the game: {refusal}")
            refusals.append(refusal)
    if refusals and all(result.status == Status.SKIPPED for result in results.values()):
        raise refusals[0]
    return results
