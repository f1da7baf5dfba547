import math
import re

import pytest

from lagbandit import InputError
from support.internals import analyse, exit_status, typed_claims
from support.made_up_sweeps import around, cell, claim, sweep


def verdict(*cells, bound="theorem", **about):
    return analyse(sweep(*cells, **about)).verdicts.filter(bound=bound).row(0, named=True)


@pytest.mark.parametrize(
    ("regrets", "theorem", "expected"),
    [
        (around(900, seeds=256), 1000, "holds"),
        (around(900), 1000, "unrefuted"),
        ([900] * 4, 1000, "unrefuted"),  # seeds that agree show nothing
        (around(1010), 1000, "inconclusive"),
        (around(1100), 1000, "violated"),
        (around(1001, 50), 1000, "inconclusive"),
        (around(999, 50), 1000, "inconclusive"),
        ([1], 1000, "inconclusive"),
        ([4000], 1000, "inconclusive"),
        (around(900), 5000, "vacuous"),
        ([1], 5000, "vacuous"),
        (around(6000), 5000, "violated"),  # impossible for correct code, so never hidden as vacuous
        (around(900), None, "not_applicable"),
    ],
)
def test_the_first_verdict_that_fits(regrets, theorem, expected):
    assert verdict(cell(regrets, theorem=theorem))["verdict"] == expected


@pytest.mark.parametrize(("regret", "expected"), [(0.1 + 0.2, "holds"), (0.3001, "violated")])
def test_one_run_is_exact_where_nothing_is_random(regret, expected):
    assert verdict(cell([regret], theorem=0.3, exact=True))["verdict"] == expected


def test_seeds_that_differ_are_never_exact():
    assert verdict(cell([1, 2], exact=True))["verdict"] == "unrefuted"


def test_an_unrefuted_bound_says_what_is_ruled_out_and_what_would_settle_it():
    row = verdict(cell([900] * 64, seed_seconds=0.5))
    assert 1 - row["share_high"] == pytest.approx((1 / 80) ** (1 / 64), abs=0.002)  # half the wealth, at 2.5%
    assert re.findall(r"1 in (\d+)", row["reason"]) == ["15", "41"]  # ruled out, and enough to break it
    assert row["seconds_needed"] == (row["runs_needed"] - 64) / 2
    sizes = row["runs_needed"], 3 * row["runs_needed"] // 4
    assert [verdict(cell([900] * seeds))["verdict"] for seeds in sizes] == ["holds", "unrefuted"]


def test_with_unbounded_losses_nothing_holds():
    unbounded = {"worst_regret": math.inf, "theorem": 1e6}
    row = verdict(cell(around(10, seeds=4096), **unbounded))
    assert (row["verdict"], row["upper"], row["runs_needed"]) == ("unrefuted", None, None)
    assert verdict(cell(around(1e7), **unbounded))["verdict"] == "violated"
    assert verdict(cell(around(1e7), least_regret=-math.inf, **unbounded))["verdict"] == "inconclusive"


def test_the_seeds_that_a_failed_cell_finished_give_no_verdict():
    row = verdict(cell(around(10, seeds=4096), seeds_wanted=8192, error="Boom"))
    assert (row["verdict"], row["outcome"], row["estimate"]) == ("inconclusive", "failed", None)


def test_a_bound_with_no_value_or_no_runs_has_a_reason():
    assert verdict(cell([1, 2], sharp=None, sharp_reason="D > 0"), bound="sharp")["reason"] == "D > 0"
    unplayed, failed = verdict(cell([], seeds_wanted=2)), verdict(cell([], seeds_wanted=2, error="Boom"))
    assert (unplayed["verdict"], unplayed["outcome"]) == ("inconclusive", "unfinished")
    assert unplayed["reason"] and unplayed["reason"] != failed["reason"]


@pytest.mark.parametrize(("bound", "ratio"), [("rate", 3.2), ("oracle_rate", 2), ("mine", 16)])
def test_orders_of_growth_get_only_a_ratio(bound, ratio):
    row = verdict(cell(around(1600), claims=[claim("sqrt(T)", kind="order")]), bound=bound)
    assert row["verdict"] == "ratio_only"
    assert row["ratio_low"] < row["ratio"] == pytest.approx(ratio) and row["ratio_high"] > ratio


def test_uniform_passes():
    assert [verdict(cell([1, 2], theorem=value))["uniform_passes"] for value in (4400, 4500)] == [False, True]


def test_cells_share_the_risk():
    one = cell(around(900, 50))
    alone, among = verdict(one), verdict(*[one] * 10)
    assert among["lower"] < alone["lower"] and among["upper"] > alone["upper"]
    assert verdict(one | {"claims": [claim("T/9"), claim("K", "other")]}, confidence=0.995)[
        "upper"
    ] == pytest.approx(among["upper"])
    assert verdict(one, confidence=0.995)["upper"] == pytest.approx(among["upper"])


def test_a_claim_covers_its_own_cells_and_an_extra_bound_covers_all():
    stored = sweep(cell([200], exact=True), cell([200], exact=True, claims=[claim("sqrt(T)")] * 2))
    added = (
        analyse(stored, typed_claims({"extra": "3*sqrt(T)"}))
        .verdicts.filter(kind="bound")
        .drop_nulls("formula")
    )
    assert added.select("cell", "bound", "value", "verdict").rows() == [
        ("c0", "extra", 300, "holds"),
        ("c1", "mine", 100, "violated"),
        ("c1", "extra", 300, "holds"),
    ]


@pytest.mark.parametrize("bounds", [{"theorem": "T"}, {"mine": "K"}, {"new": "gamma"}])
def test_bad_extra_bounds_are_refused_at_once(bounds):
    with pytest.raises(InputError):
        analyse(sweep(cell([1, 2], claims=[claim("T")])), typed_claims(bounds))


CONTROL = [claim("100", expect="violated")]
GROWTH_CONTROL = [claim("sqrt(T)", kind="order", expect="violated")]


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ([cell(around(600))], 0),
        ([cell(around(800))], 1),
        ([cell(around(800)), cell([], error="Boom")], 3),
        ([cell([], seeds_wanted=4)], 0),
        ([cell(around(600), claims=CONTROL)], 0),
        ([cell(around(50), claims=CONTROL)], 1),
        ([cell(around(100), claims=CONTROL)], 1),
        ([cell(around(50), claims=CONTROL, seeds_wanted=128)], 0),
        ([cell(around(800), claims=CONTROL)], 1),
        ([cell(around(600), claims=[claim("100"), *CONTROL])], 0),
        (
            [
                cell(around(T / 20), horizon=T, theorem=None, sharp=None, claims=GROWTH_CONTROL)
                for T in (100, 1000, 10_000)
            ],
            0,
        ),
        ([cell(around(T**0.5), horizon=T, claims=GROWTH_CONTROL) for T in (100, 1000, 10_000)], 1),
    ],
)
def test_exit_status(cells, status):
    assert exit_status.of_results(analyse(sweep(*cells))) == status
