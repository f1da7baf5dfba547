"""The measures of regret, and the orders of growth that a theorem can prove of it."""

from typing import NamedTuple


class Measure(NamedTuple):
    name: str  # for a reader
    comparator: str  # what the learner is compared with
    never_negative: bool


MEASURES = {
    "best_arm": Measure("regret", "the best arm in hindsight", False),
    "best_sequence": Measure("switching regret", "the best sequence of arms with few switches", False),
    "pseudo": Measure("pseudo-regret", "the best mean", True),
    "best_policy": Measure("regret against the best policy", "the best policy of the class", False),
    "best_per_round": Measure("regret against each round's best arm", "each round's best arm", True),
}
MEASURE_NAMES = {key: measure.name for key, measure in MEASURES.items()}
NEVER_NEGATIVE = [key for key, measure in MEASURES.items() if measure.never_negative]

LOGARITHM = "ln(T)"  # the order of pseudo-regret
PROVABLE_ORDERS = ("rate", "oracle_rate", LOGARITHM)
