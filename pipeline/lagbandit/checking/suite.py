"""The checks that need nothing but the learner, and how any are run."""

from collections.abc import Callable

from lagbandit.checking import (
    arms,
    arrivals,
    estimates,
    exact,
    extremes,
    long_delays,
    order,
    restarts,
    seeds,
    weights,
)
from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import Crash, Declined, Subject

Check = Callable[[Subject], Finding]

CHECKS: dict[str, Check] = {
    "seeds": seeds.check,
    "probabilities": extremes.check,
    "arrivals": arrivals.check,
    "order": order.check,
    "arms": arms.check,
    "weights": weights.check,
    "long_delays": long_delays.check,
    "estimates": estimates.check,
    "restarts": restarts.check,
    "exact": exact.check,
}


def findings(subject: Subject, checks: dict[str, Check]) -> dict[str, Finding]:
    """Raises `Declined` if the learner refuses every game, as it does for a bad parameter."""
    found, refusals = dict[str, Finding](), []
    for name, check in checks.items():
        if "seeds" in found and found["seeds"].status == Status.FAILED:
            found[name] = Finding(Status.SKIPPED, "It needs a learner that passes `seeds`.")
            continue
        try:
            found[name] = check(subject)
        except Crash as crash:
            found[name] = Finding(Status.FAILED, str(crash))
        except Declined as refusal:
            found[name] = Finding(Status.SKIPPED, f"It refused the game: {refusal}")
            refusals.append(refusal)
    if refusals and all(finding.status == Status.SKIPPED for finding in found.values()):
        raise refusals[0]
    return found
