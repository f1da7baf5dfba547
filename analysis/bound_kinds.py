"""In what sense a bound is claimed: of mean regret, of most runs, or of the average over instances."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from lagbandit import validate
from lagbandit.errors import InputError

# Each measure of regret, and its name for a reader.
MEASURES = {
    "best_arm": "regret",
    "pseudo": "pseudo-regret",
    "best_policy": "regret against the best policy",
    "best_per_round": "regret against each round's best arm",
}


class BoundKind(NamedTuple):
    probability: float | None = None  # that one run meets the bound
    average: bool | None = None  # whether it bounds only the average over instances
    measure: str | None = None  # the one measure of regret that it is about

    @property
    def flags(self) -> list[str]:
        """As the command line spells it."""
        flags = [] if self.probability is None else [f"--probability={self.probability}"]
        return [*flags, "--average"] if self.average else flags


IN_EXPECTATION = BoundKind()


def kind_of_bounds(bounds: Collection[str], probability: float | None, average: bool) -> BoundKind:
    """The one sense of all the bounds that a command was given."""
    sense = read_bound_kind({"probability": probability, "average": average})
    if sense.flags and not bounds:
        raise InputError(f"{sense.flags[0]} says how to judge a --bound, and none is given.")
    return sense


def read_bound_kind(given: Mapping[str, object]) -> BoundKind:
    """From a study's claim or from the command line, checked."""
    probability, average, measure = (given.get(key) for key in BoundKind._fields)
    if average is not None:
        validate.flag("average", average)
    if measure is not None:
        measure = validate.choice("measure of regret", str(measure), MEASURES)
    if probability is None:
        return BoundKind(None, True if average else None, measure)
    chance = validate.number("probability", probability, 0, 1)
    if not 0.5 <= chance < 1:
        raise InputError(
            f"probability is the chance that a run meets the bound, 1 - delta, such as 0.95. "
            f"It must be at least 0.5 and below 1, not {chance:g}."
        )
    if average:
        raise InputError("A bound holds with a probability or on the average over instances, not both.")
    return BoundKind(chance, None, measure)
