"""Each bound against its formula, written out the slow way."""

from itertools import combinations
from math import e, log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagbandit
from support import reference
from support.games import game, games, play, random_game
from support.internals import UNSTATED, guarantee, simulation_of


def history_of(drawn):
    return reference.History(*drawn)


def m1(h, eta, skipped):
    kept = [t for t in h.d if t not in skipped]
    terms = (eta[t] * ((h.losses[t - 1] ** 2).sum() / 2 + len(set(h.outstanding(t)) - skipped)) for t in kept)
    return len(skipped) + h.L / eta[h.T] + sum(terms)


def least_skipping(h):
    ordered = sorted(h.d.values(), reverse=True)
    return min(j + sqrt(h.L * sum(ordered[j:])) for j in range(h.T + 1))


def test_the_stability_span_of_the_talks_example():
    assert game(np.zeros((6, 2)), [5, 1, 2, 1, 1, 0]).stability_span == 3


@given(games())
def test_delay_statistics(drawn):
    h, g = history_of(drawn), game(*drawn)
    assert (g.total_delay, g.max_delay, g.stability_span) == (h.D, h.d_max, h.N)
    assert g.stability_span <= 2 * g.max_delay
    assert g.outstanding.sum() == h.D
    assert g.oracle_rate <= 2 * g.rate + h.K * h.L + 1e-9


@given(games())
def test_the_oracle_rate_is_the_exact_infimum(drawn):
    h, g = history_of(drawn), game(*drawn)
    delays = np.array(list(h.d.values()))
    b = np.concatenate([np.geomspace(0.1, 200, 4000), delays[delays > 0], delays[delays > 0] - 1e-9])[:, None]
    objective = (delays > b).sum(1) + b[:, 0] * h.L + (h.K * h.T + (delays * (delays <= b)).sum(1)) / b[:, 0]
    assert objective.min() * (1 - 1e-6) <= g.oracle_rate - h.K * h.L <= objective.min() + 1e-9
    best = g.thresholds.best()
    assert g.thresholds.at(best.threshold) == (best.skipped, best.kept_delay)


@given(st.lists(st.integers(0, 8), min_size=1, max_size=8))
def test_the_cheapest_skipping_is_least_over_all_sets(delays):
    g = game(np.zeros((len(delays), 5)), delays)
    sets = (chosen for size in range(len(delays) + 1) for chosen in combinations(g.delays, size))
    least = min(len(chosen) + sqrt(log(5) * (g.total_delay - sum(chosen))) for chosen in sets)
    assert sum(g.thresholds.cheapest_skipping()) == pytest.approx(least)


@given(games(), st.sampled_from([1, 2, 4, 2.5]))
def test_skipper_and_its_bounds_agree_on_a_delay_equal_to_beta(drawn, beta):
    h, eta = history_of(drawn), 1 / (4 * e * beta)
    skipped = {t for t in h.d if h.d[t] > beta}
    bounds = lagbandit.bounds("skipper", *drawn, beta=beta)
    kept_delay = sum(h.d[t] for t in h.d.keys() - skipped)
    assert bounds["theorem"] == pytest.approx(
        len(skipped) + h.L / eta + eta * (e * h.K * h.T / 2 + kept_delay)
    )
    assert bounds["sharp"] == pytest.approx(m1(h, dict.fromkeys(h.d, eta), skipped))
    assert play("skipper", *drawn, beta=beta)["skipped"][0, -1] == len(skipped)


@given(games(), st.booleans())
def test_the_adaptive_learners(drawn, skipping):
    h, suffix = history_of(drawn), "_skipping" * skipping
    counted = list(reference.counters(h, skipping))
    totals, skipped = {t: total for t, total, _ in counted}, counted[-1][2]
    dada, ftrl = (lagbandit.bounds(name + suffix, *drawn) for name in ("dada_exp3", "zimmert_seldin"))

    assert dada["sharp"] == pytest.approx(m1(h, {t: sqrt(h.L / (t * h.K + totals[t])) for t in h.d}, skipped))
    b = {t: sqrt((1 if skipping else 2) * totals[t] / h.L) for t in h.d}
    waits = sum(len(set(h.outstanding(t)) - skipped) / b[t] for t in h.d if t not in skipped and b[t])
    tsallis = 2 * sqrt(h.T) * (sqrt(h.K) - 1) + sqrt(h.K) * sum(t**-0.5 for t in h.d)
    assert ftrl["sharp"] == pytest.approx(len(skipped) + tsallis + b[h.T] * h.L + waits)

    tail = 10 * max(2 * h.L, least_skipping(h))
    assert dada["theorem"] == pytest.approx(
        3 * sqrt(h.K * h.T * h.L) + tail if skipping else 3 * dada["rate"]
    )
    assert ftrl["theorem"] == pytest.approx(4 * sqrt(h.K * h.T) + (tail if skipping else sqrt(8 * h.D * h.L)))
    assert play("dada_exp3" + suffix, *drawn)["skipped"][0, -1] == len(skipped)


def test_the_other_theorems():
    losses, d = random_game(0, 4, 5000, 0)[0], 3
    K, T, L, D = 4, 5000, log(4), 3 * 5000 - 6

    def theorem(name, delay=d, **params):
        return lagbandit.bounds(name, losses, np.full(T, delay), **params)["theorem"]

    def wrapper(stability, base):
        rho = (1 / 7) * (6 / 7) ** 6
        return d + 2 * d + 7 / 4 * (3 * d + 2 * d * rho * stability * T + base / rho)

    assert theorem("fixed_delay_exp3") == pytest.approx(
        2 * d + 2 * sqrt(L * T * (2.15 * K + 3 * (d + 1))), rel=1e-4
    )
    assert theorem("bold") == pytest.approx(2 * sqrt((d + 1) * K * T * L))
    assert theorem("delayed_hedge") == pytest.approx(sqrt((T / 2 + D) * L))
    assert theorem("exp3_second_order", 0) == pytest.approx(sqrt(2 * L * (losses**2).sum()))
    eta, n = sqrt(d * L / (K * T)), T // 7
    assert theorem("anonymous") == pytest.approx(wrapper(eta, L / eta + eta * K * n / 2))
    assert theorem("anonymous", regulariser="tsallis") == pytest.approx(
        wrapper(2 * (1 + L) / sqrt(n / 2), 2 * sqrt(2 * K * n))
    )
    assert theorem("anonymous", regulariser="tsallis") <= 28 * sqrt((d + 1) * K * T)
    assert theorem("anonymous", 0, regulariser="tsallis") == pytest.approx(2 * sqrt(2 * K * T))


def theorem_of(name, delays, params):
    losses = random_game(0, 2, 20, 0)[0]
    return guarantee(simulation_of(name, losses, delays, params), "theorem")


@pytest.mark.parametrize(
    ("name", "delays", "params", "delays_that_it_covers"),
    [
        ("exp3", 1, {}, 0),
        ("fixed_delay_exp3", [3, 2] * 10, {}, 3),
        ("anonymous", 10, {}, 9),  # it needs T > 2 d_max
        ("skipper", 3, {"scale": 2}, 3),
    ],
)
def test_a_theorem_applies_only_where_its_assumptions_hold(name, delays, params, delays_that_it_covers):
    refused = theorem_of(name, delays, params)
    assert refused.value is None and refused.reason
    assert theorem_of(name, delays_that_it_covers, {}).value > 0


@pytest.mark.parametrize("name", ["dexp3", "delayed_ucb"])
def test_a_learner_with_no_theorem_for_a_table_gives_its_own_reason(name):
    bound = theorem_of(name, 0, {})
    assert bound.value is None
    assert bound.reason not in (None, UNSTATED["theorem"])
