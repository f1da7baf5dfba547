import math
import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lagbandit import InputError
from support.internals import analyse, expression, parser
from support.internals import parser_check as check
from support.made_up_sweeps import cell, claim, sweep

K, T, D = 10, 10**9, 10**17
PARAMETERS = {"delays.d": 7, "learner.eta": 0.5, "tuned.eta": 0.25, "learner.beta": "20"}
ROW = pl.DataFrame(
    {"arms": K, "horizon": T, "total_delay": D, "max_delay": 9, "stability_span": 4} | PARAMETERS
)


def value(formula):
    check(formula, PARAMETERS)
    return ROW.select(expression(formula)).item()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2*sqrt((K*T+D)*ln(K))", 2 * math.sqrt((K * T + D) * math.log(K))),
        ("T^(3/4)", T**0.75),
        ("2*K^2+1", 201),
        ("K**2/4", 25),
        ("-K^2", -100),
        ("2^3^2", 512),
        ("K^-1", 0.1),
        ("K--1", 11),
        ("D*T*T", 1e35),
        ("log(e) + log2(8) + log10(K)", 5),
        ("min(K, N, d_max) + MAX(1, 2)", 6),
        ("d + D/T", 1e8 + 7),
        ("1/eta + learner.eta + beta", 24.5),
        ("  1.5e3 +\n pow(K, 2) − 2·π", 1600 - 2 * math.pi),
        ("1e-3*K + 1.e2 + .5", 100.51),
        ("K/0", None),
        ("max(1, sqrt(-1))", None),
        ("min(ln(-1), 1)", None),
    ],
)
def test_formulas_mean_what_they_do_on_paper(formula, expected):
    assert value(formula) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        ("sqrt(KT)", "'K*T'"),
        ("sqrt(t)", "'T'"),
        ("dmax", "'d_max'"),
        ("sqr(T)", "'sqrt'"),
        *((formula, "2*sqrt(K*T)") for formula in ["2T", "4e*T", "K T", "K(T+1)", "(K)(T)"]),  # an example
        ("0x10 + K", "'0x10'"),
        ("sqrt(T", "'('"),
        ("", "''"),
        ("0,5*T", "'(0, 5 * T)'"),
        ("T//2", "'T // 2'"),
        ("max(T)", ": max "),
        ("log(T, 2)", ": log "),
        ("mean(T)", "'mean'"),
        ("sum(T, K)", ": sum "),
        ("sum(sum(Delta))", " sum "),
        ("ln(T)/Delta", "Delta_min"),
        ("(select max(T) from cells)", "2*sqrt(K*T)"),
        ("T > 1", "'>'"),
        ("√T", "'√'"),
        ("T # note", "'#'"),
        ("K + T.real", "'T.real'"),
        ("K + True", "'True'"),
        ("__import__('os')", "'''"),
        pytest.param("9" * 400, "float", id="overflow"),
        pytest.param("T+" * 300 + "T", str(parser.LENGTH), id="too long"),
    ],
)
def test_anything_else_is_refused_with_its_cause_or_its_remedy(formula, named):
    with pytest.raises(InputError, match=re.escape(named)):
        check(formula, PARAMETERS)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*"KTde2.,()+-*/^ ", "min(", "ln(", "0.5", "tuned"]), max_size=7).map("".join)
)
def test_any_text_is_a_number_or_a_refusal(formula):
    try:
        found = value(formula)
    except InputError:
        return
    assert found is None or math.isfinite(found)


def test_a_cell_without_a_value_says_why():
    claims = [claim("min(T, T/gap)")]
    cells = (
        cell([1, 2], claims=claims, losses_params={"gap": 4}),
        cell([1, 2], claims=claims),
        cell([1, 2], claims=claims, losses_params={"gap": "wide"}),
        cell([1, 2], claims=claims, losses_params={"gap": 4}, delays_params={"gap": 5}),
        cell([1, 2], claims=[claim("T/gap")], losses_params={"gap": 0}),
    )
    verdicts = analyse(sweep(*cells)).verdicts.filter(bound="mine")
    assert verdicts["value"].to_list() == [2500, None, None, None, None]
    assert verdicts["verdict"].to_list() == ["unrefuted"] + ["not_applicable"] * 4
    assert verdicts["reason"][1:4].str.contains("gap").all()
    assert "gap" not in verdicts["reason"][4]  # it has a gap, and divides by zero


@pytest.mark.parametrize(
    ("formula", "rests"),
    [
        ("K*T", {}),
        ("1 + K + T", {"1": "K + T", "K": "1 + T", "T": "1 + K"}),
        ("2*sqrt((K*T+D)*ln(K))", {"K * T": "2 * sqrt(D * ln(K))", "D": "2 * sqrt(K * T * ln(K))"}),
    ],
)
def test_each_term_of_each_sum_can_be_removed(formula, rests):
    assert dict(parser.without_each_term(formula)) == rests


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("D <= 10*T", [True, False]),
        ("0 < D ≤ 5 or T == 3", [True, True]),
        ("D > 0 and eta < 1", [False, False]),
    ],
)
def test_a_condition_compares(text, met):
    rows = pl.DataFrame({"total_delay": [5, 50], "horizon": [2, 3]})
    assert rows.select(parser.condition(text)).to_series().to_list() == met


@pytest.mark.parametrize("text", ["D", "D = 3", "D in T", "not D"])
def test_a_condition_must_be_a_comparison(text):
    with pytest.raises(InputError, match="<="):
        parser.condition(text)
