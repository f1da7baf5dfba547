"""Checks on the parameters that several learners take."""

from lagbandit.compiled import validate


def given_or_tuned(name: str, given: float | None, tuned: float) -> float:
    """Returns the user's value for a positive parameter or, if there is none, the value from theory."""
    return tuned if given is None else validate.positive(f"learner.{name}", given)


def failure_probability(delta: float) -> float:
    """Returns `delta`, the probability that a bound on a single run fails, which must be in (0, 1]."""
    return validate.number("learner.delta", validate.positive("learner.delta", delta), 0, 1)
