"""Bounds that hold with a probability. In a made-up sweep a run's realised regret is twice its regret."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lagbandit import InputError
from support.internals import Claim, analyse, quantile_ranks, share_limits, typed_claims
from support.made_up_sweeps import cell, claim, sweep


def runs(above, seeds, **fields):
    """A cell whose theorem, 1000 with probability 0.95, this many runs exceed."""
    return cell([600] * above + [100] * (seeds - above), **{"theorem_probability": 0.95} | fields)


def verdict(*cells, bound="theorem", **about):
    return analyse(sweep(*cells, **about)).verdicts.filter(bound=bound).row(0, named=True)


@pytest.mark.parametrize(
    ("above", "seeds", "expected"),
    [
        (0, 2, "unrefuted"),
        (0, 80, "unrefuted"),
        (0, 100, "holds"),
        (20, 1000, "holds"),
        (35, 1000, "unrefuted"),
        (50, 1000, "inconclusive"),
        (80, 1000, "violated"),
        (2, 2, "violated"),
        (0, 1, "inconclusive"),
    ],
)
def test_the_share_of_runs_above_decides(above, seeds, expected):
    row = verdict(runs(above, seeds))
    assert (row["verdict"], row["runs_above"], row["share"]) == (expected, above, above / seeds)
    exact = stats.binomtest(above, seeds).proportion_ci(0.9, "exact")
    assert row["share_low"] <= exact.low and exact.high <= row["share_high"]  # which allow only one look


def test_a_bound_can_hold_on_the_mean_and_fail_with_a_probability():
    stored = sweep(runs(200, 1000))
    on_mean, on_runs = (
        analyse(stored, typed_claims("mine=1000", probability))
        .verdicts.filter(bound="mine")
        .row(0, named=True)
        for probability in (None, 0.95)
    )
    assert (on_mean["verdict"], on_mean["estimate"], on_mean["share"]) == ("holds", 200, None)
    assert (on_runs["verdict"], on_runs["estimate"], on_runs["ratio"]) == ("violated", 1200, 1.2)


def test_too_few_seeds_are_told_how_many_it_takes():
    needed = verdict(runs(0, 64))["runs_needed"]
    assert [verdict(runs(0, seeds))["verdict"] for seeds in (needed, 3 * needed // 4)] == [
        "holds",
        "unrefuted",
    ]


def test_a_vacuous_or_missing_bound_is_not_evidence():
    assert verdict(runs(0, 1000, theorem=5000))["verdict"] == "vacuous"
    assert verdict(runs(0, 1000, theorem=None))["verdict"] == "not_applicable"


def test_pseudo_regret_leaves_out_the_noise_of_the_losses():
    assert verdict(runs(200, 1000, measure="pseudo"))["runs_above"] == 0


def test_claims_of_two_probabilities_on_one_cell():
    claims = [claim("1000", "often", probability=0.7), claim("1000", "nearly always", probability=0.99)]
    verdicts = analyse(sweep(runs(200, 1000, claims=claims))).verdicts.drop_nulls("formula")
    assert verdicts.filter(kind="bound")["verdict"].to_list() == ["holds", "violated"]


@given(st.integers(1, 400), st.floats(0.5, 0.999), st.floats(1e-6, 0.2))
@pytest.mark.slow
def test_the_quantiles_limits_agree_with_the_shares(seeds, probability, tail):
    above = np.arange(seeds + 1)
    low, high = share_limits(above, seeds, tail)
    _, lower, upper = quantile_ranks(seeds, probability, tail)
    clear = (abs(low - (1 - probability)) > 1e-9) & (abs(high - (1 - probability)) > 1e-9)
    first_above = seeds - above  # its place among the sorted runs
    assert ((low > 1 - probability) == (first_above <= (-1 if lower is None else lower)))[clear].all()
    assert ((high <= 1 - probability) == (first_above > (seeds if upper is None else upper)))[clear].all()


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"probability": 0.05}, "probability.*0.5"),
        ({"probability": 95}, "probability.*95"),
        ({"probability": 1}, "probability"),
        ({"probability": 0.9, "average": True}, "probability.*average"),
        ({"average": "instances"}, "average"),
        ({"measure": "psuedo"}, "pseudo"),
    ],
)
def test_a_miswritten_kind_of_bound_is_refused(written, message):
    with pytest.raises(InputError, match=message):
        Claim("mine", "T", **written)
