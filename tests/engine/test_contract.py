"""What a learner's class declares, and how the declarations are read."""

import pytest

from lagbandit.compiled import Guarantee, Learner, Terms
from support.games import NAMES
from support.internals import (
    FEEDBACK_DESCRIPTIONS,
    FEEDBACK_MODELS,
    PLAIN_COST,
    Contract,
    as_guarantee,
    class_of,
    parameters_of,
)


@pytest.mark.parametrize("bases", [(), (Learner,)], ids=["plain", "compiled"])
def test_both_kinds_of_learner_declare_in_the_same_way(bases):
    bare = Contract(type("Bare", bases, {}))
    assert (bare.feedback, bare.accepts, bare.biased, bare.methods) == ("timestamped", (), None, set())
    assert bare.compiled == bool(bases)

    members = {"feedback": "full", "cost": 3.0, "theorem": lambda self, game: 1, "estimates": [0, 0]}
    declared = Contract(type("Declared", bases, members))
    assert (declared.feedback, declared.methods) == ("full", {"theorem"})
    assert declared.cost == (3 if bases else PLAIN_COST)


@pytest.mark.parametrize("stated", [2.0, Terms(other=2.0), Guarantee(2.0), Guarantee(Terms(other=2.0))])
def test_every_form_of_a_bound_becomes_a_guarantee_with_terms(stated):
    guarantee = as_guarantee(stated)
    assert (guarantee.terms, guarantee.measure) == (Terms(other=2.0), "best_arm")


@pytest.mark.parametrize("name", NAMES)
def test_a_learner_takes_the_parameters_that_it_declares_for_tuning(name):
    contract = Contract(class_of(name))
    assert {contract.rate_parameter, contract.threshold_parameter} <= {None, *parameters_of(class_of(name))}


def test_a_wrapper_assumes_what_its_base_does_and_has_no_rate_beside_a_chosen_base():
    default, steady, adversarial = (
        Contract(class_of("skipper", {"base": base})) for base in (None, "thompson", "exp3")
    )
    assert [each.assumes_fixed_means for each in (default, steady, adversarial)] == [False, True, False]
    assert (default.rate_parameter, steady.rate_parameter) == ("scale", None)
    assert default.threshold_parameter == steady.threshold_parameter == "beta"


def test_the_report_describes_every_feedback_model():
    """The analysis may not import the engine, so it has its own copy of the descriptions."""
    assert {name: model.description for name, model in FEEDBACK_MODELS.items()} == FEEDBACK_DESCRIPTIONS
