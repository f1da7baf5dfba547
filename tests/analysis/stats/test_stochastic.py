"""Gaps and delay laws in formulas, growth against ln T, averages over instances, and single runs."""

from math import inf, log

import numpy as np
import polars as pl
import pytest

from support.internals import MEASURES, ONE_DRAW, analyse, more_seeds, parser, typed_claims
from support.made_up_sweeps import around, cell, claim, sweep

FIVE = {
    "measure": "pseudo",
    "means": [0.7, 0.5, 0.3, 0.5, 0.7],
    "gaps": [0.4, 0.2, 0.0, 0.2, 0.4],
    "mean_delay": 40.0,
    "delay_quantiles": [*map(float, range(1, 100)), inf],
}
SINGLE = {"single_run": True, "exact": True, "drawn_table": True, "measure": "best_arm"}
HORIZONS = [2**12, 2**16, 2**20]


def judged(formula, *cells, **kind):
    return analyse(sweep(*cells), typed_claims({"mine": formula}, **kind)).verdicts.filter(bound="mine")


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("sum(8*ln(T)/Delta + 3.5*Delta)", 1302.573394),  # Theorem 7 of Joulani et al., computed elsewhere
        ("ln(T)*sum(Δ/kl(mu, mu_star))", 75.18477103),
        ("sum(1) + 10*Delta_min + 100*Delta_max", 46),
        ("quantile(0.5) + mean_delay", 90),
        ("quantile(0.07)", 7),
        ("quantile(0.071)", None),  # older results hold only the hundredths
        ("sum(Delta*quantile(1 - Delta/4))", 0.8 * 90 + 0.4 * 95),
        ("quantile(1)", None),
        ("quantile(0)", None),
        ("quantile(1.5)", None),
        ("sum(1/(Delta - 0.2))", None),
    ],
)
def test_formulas_read_the_gaps_and_the_delay_law(formula, value):
    rows = judged(formula, cell([1, 2]), cell([1, 2], horizon=50_000, **FIVE))
    assert rows["value"].to_list() == [None, value and pytest.approx(value)]
    assert "losses=iid" in rows["reason"][0]
    # The search reads a game's facts alone, and a table's have no gaps.
    for facts, expected in [(FIVE, rows["value"][1]), ({}, None), ({"gaps": None, "means": None}, None)]:
        row = pl.DataFrame({name: [fact] for name, fact in (facts | {"horizon": 50_000}).items()})
        assert row.select(parser.expression(formula)).item() == expected


def test_each_cell_sums_its_own_arms():
    tied = cell([1], reported_share=0.25, **FIVE | {"means": [0.5, 0.5], "gaps": [0.0, 0.0]})
    other = cell([1], reported_share=0.5, **FIVE)
    assert judged("tau + sum(tau/Delta)", tied, other)["value"].to_list() == [0.25, 8]


def test_lai_and_robbins_curve_is_computed_and_never_judged():
    results = analyse(sweep(cell(around(47), horizon=50_000, **FIVE), cell([1, 2])))
    assert results.summary["lai_robbins"].to_list() == [pytest.approx(75.18477103 / log(50_000)), None]
    assert results.summary["measure"].to_list() == ["pseudo", "best_arm"]
    assert set(results.verdicts["bound"]) == {"rate", "oracle_rate", "theorem", "sharp", "ln(T)"}


def test_a_claim_applies_only_to_the_measure_that_it_names():
    claims = [claim("100", measure="pseudo")]
    stored = sweep(cell(around(200), claims=claims, **FIVE), cell(around(200), claims=claims))
    rows = analyse(stored).verdicts.filter(bound="mine")
    assert rows["verdict"].to_list() == ["violated", "not_applicable"]
    assert MEASURES["pseudo"].name in rows["reason"][1]


@pytest.mark.parametrize(
    ("bounds", "expected", "value"),
    [
        ([800, 4000] * 32, "holds", 2400),
        ([100] * 1023 + [1e9], "violated", 100 + 4900 / 1024),  # a bound says no more than the ceiling does
        ([100] * 8, "inconclusive", 100),  # a rare run might yet have a large bound
        ([5000, 7000], "unrefuted", 5000),  # or a small one
        ([5000, 7000] * 32, "vacuous", 6000),
        ([4000] * 1023 + [-1], "unrefuted", 4000 - 4001 / 1024),  # no play can meet the last
        ([4000] * 60 + [-1e6] * 4, "violated", -58_750),
    ],
)
def test_each_run_meets_its_own_bound(bounds, expected, value):
    stored = sweep(cell([900] * len(bounds), runs={"theorem": bounds, "total_delay": bounds}))
    rows = analyse(stored, typed_claims({"mine": "D"})).verdicts.filter(
        pl.col("bound").is_in(["theorem", "mine"])
    )
    assert rows.select("verdict", "value").rows() == [(expected, pytest.approx(value))] * 2


def test_a_bound_with_a_probability_counts_the_runs_above_their_own_bounds():
    regrets = np.arange(1.0, 201)
    own = cell(regrets, runs={"total_delay": regrets + np.where(regrets <= 3, -1, 1)}, **FIVE)
    row = judged("D", own, probability=0.9).row(named=True)
    assert (row["runs_above"], row["verdict"]) == (3, "holds")


def growth(regret, spread=0.1, **fields):
    cells = (
        cell(around(regret(T), spread, seed=T), horizon=T, theorem=None, **FIVE | fields) for T in HORIZONS
    )
    return analyse(sweep(*cells)).scaling


@pytest.mark.parametrize(
    ("regret", "expected", "slope"),
    [
        (lambda T: 30 * log(T), "tracks", 0),
        (lambda T: 30 * log(T) - 200, "tracks", 0),  # its ratio to ln T has a slope of 0.17
        (lambda T: 30 * log(T) + 5000, "tracks", 0),
        (lambda T: min(T / 100, 300), "tracks", -1),
        (lambda T: 100 * T**0.1, "outgrows", 0.1),  # and this one's has 0.01
        (lambda T: 5000 + T**0.5, "outgrows", 0.5),
        (lambda T: 3 * log(T) ** 2, "inconclusive", 0.09),  # its slope is still falling
        (lambda T: 300 * T**0.05, "inconclusive", 0.05),
    ],
)
def test_a_logarithm_is_told_from_a_small_power(regret, expected, slope):
    row = growth(regret).filter(bound="ln(T)").row(0, named=True)
    assert (row["method"], row["verdict"]) == ("increments", expected)
    assert row["slope_low"] <= row["slope"] <= row["slope_high"]
    assert row["slope"] == pytest.approx(slope, abs=0.005)


def test_noise_leaves_a_logarithm_inconclusive():
    assert (
        growth(lambda T: 1000 + log(T), spread=50).filter(bound="ln(T)")["verdict"].item() == "inconclusive"
    )


@pytest.mark.parametrize("measure", ["best_arm", pytest.param(None, id="format 1")])
def test_any_logarithmic_formula_is_judged_by_increments(measure):
    claims = [claim("5 + 7*ln(2*T)", "log", "order"), claim("sqrt(T)", "root", "order")]
    fits = growth(lambda T: 100 * T**0.1, claims=claims, measure=measure)
    assert fits.filter(bound="log").select("method", "verdict").row(0) == ("increments", "outgrows")
    assert fits.filter(bound="root")["method"].item() == "ratio"


def test_the_limits_of_the_gains_slope_cover_the_truth():
    rng = np.random.default_rng(0)
    cells = [
        cell(regrets, horizon=T, root_seed=index, **FIVE)
        for index in range(300)
        for T, regrets in zip(HORIZONS, rng.gamma(8, 10, (3, 64)).cumsum(axis=0), strict=True)
    ]
    fits = analyse(sweep(*cells, confidence=1 - 0.1 * 300)).scaling.filter(bound="ln(T)")  # 10% for each
    assert 0.05 < (fits["slope_low"] > 0).mean() < 0.15 and 0.05 < (fits["slope_high"] < 0).mean() < 0.15


def instances(means, **fields):
    return [cell([mean] * 4, instance=index, **SINGLE | fields) for index, mean in enumerate(means)]


@pytest.mark.parametrize(
    ("bound", "expected"), [(80, "violated"), (101, "inconclusive"), (120, "unrefuted"), (2000, "holds")]
)
def test_a_claim_is_judged_on_the_average_over_instances(bound, expected):
    cells = instances(around(100, 20), measure="pseudo")
    row = judged(str(bound), *cells, cells[0], average=True).row(named=True)
    assert (row["verdict"], row["instances"], row["instance"]) == (expected, 64, None)
    assert row["lower"] < row["estimate"] == pytest.approx(100) and row["upper"] > 100


def test_an_average_pairs_each_instance_with_its_own_bound():
    sizes, same_losses = around(2000, 600, 256), {"random_losses": False}
    cells = [cell([size - 200], instance=index, rate=size, **same_losses) for index, size in enumerate(sizes)]
    assert judged("rate", *cells, average=True)["verdict"].item() == "holds"
    assert judged("rate", cells[0], average=True)["verdict"].item() == "inconclusive"


def test_an_average_is_not_vacuous_because_the_instances_that_were_drawn_are():
    easy = [cell([50, 50], instance=index, worst_regret=100.0) for index in range(2)]
    assert judged("150", *easy, average=True)["verdict"].item() == "unrefuted"
    assert judged("T", *easy, average=True)["verdict"].item() == "vacuous"


def test_an_average_ignores_the_seeds_that_came_on_demand():
    cells = [cell([10, 10, 4000], first_seeds=2), cell([20, 20], instance=1)]
    assert judged("100", *cells, average=True)["estimate"].item() == 15


def test_learners_are_compared_on_the_average_instance_by_instance():
    hardness = around(1000, 300)
    worse, better = instances(hardness + around(10, 5, seed=1), learner="a"), instances(hardness, learner="b")
    first, second = analyse(sweep(*worse, *better, cell([1, 2], arms=3))).averages.rows(named=True)
    assert (first["rank"], first["reference_learner"], first["instances"]) == (2, "b", 64)
    assert 8 < first["difference_low"] < first["difference"] == pytest.approx(10)
    assert first["regret_low"] < second["regret_mean"] < first["regret_high"]
    assert (second["rank"], second["difference"]) == (1, None)
    assert analyse(sweep(cell([1, 2]))).averages.is_empty()


def test_a_single_run_gets_no_interval_and_its_verdict_names_the_draw():
    cells = [
        cell([factor * T**0.5] * 64, horizon=T, rate=T**0.5, learner=name, theorem=4000, sharp=10, **SINGLE)
        for name, factor in [("a", 1), ("b", 2)]
        for T in HORIZONS
    ]
    results = analyse(stored := sweep(*cells))
    assert results.summary["single_run"].all() and not results.summary["few_seeds"].any()
    for table in (results.summary, results.scaling, results.paired, results.leaderboard):
        limits = table.select(pl.col("^.*(_low|_high|_se|lower|upper)$"))
        assert limits.width and not limits.count().sum_horizontal().item()
    outcomes = results.verdicts.filter(kind="bound").select("bound", "verdict").unique().sort("bound")
    assert outcomes.rows() == [("sharp", "violated"), ("theorem", "holds")]
    assert results.verdicts.filter(kind="bound")["reason"].str.ends_with(ONE_DRAW).all()
    assert set(results.scaling["verdict"]) == {"inconclusive"}
    assert more_seeds(stored, 0.01, 4096) == {}


def test_a_deterministic_learner_on_a_given_table_is_exact():
    results = analyse(sweep(cell([900] * 64, **SINGLE | {"drawn_table": False})))
    assert results.summary.select("single_run", "regret_low").row(0) == (False, 900)
    assert results.verdicts.filter(bound="theorem")["verdict"].item() == "holds"
