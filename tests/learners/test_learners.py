"""Tests that run on every learner in conf/learner/, and small cases worked out on paper."""

from math import e, exp, log, sqrt

import numpy as np
import pytest
from hypothesis import example, given, settings

import lagbandit
from support import reference
from support.games import LEARNERS, game, games, label, play, random_game
from support.internals import class_of, loss_generators, parameters_of, simulation

# Each class takes seconds to compile, so these are left to the slow tests.
SLOW = ("conversion_thompson", "conversion_ucb", "elimination", "exp3_ix", "exp4", "histogram", "patient")
every_learner = pytest.mark.parametrize(
    ("name", "params"),
    [pytest.param(name, params, marks=pytest.mark.slow if name in SLOW else ()) for name, params in LEARNERS],
    ids=label,
)


def scaled(name, scale):
    return {"scale": scale} if "scale" in parameters_of(class_of(name)) else {}


@every_learner
@settings(max_examples=6)
@given(games(50))
@example(random_game(1, 2, 260, 4))
@example(random_game(2, 3, 80, 25, 0.1))
@example(random_game(3, 19, 25, 1))
def test_picks_the_same_arms_as_the_reference(name, params, drawn):
    losses, delays = drawn
    history = reference.run(name, losses, delays, seed=2, **params)
    traces = play(name, losses, delays, **params)
    best = losses.cumsum(axis=0).min(axis=1)
    # No two losses are equal, so equal realised losses mean equal arms.
    realised = losses[range(len(losses)), history.arms].cumsum()
    assert traces["realised_regret"][2] == pytest.approx(realised - best, abs=1e-9)
    probabilities = np.array(history.probabilities)
    assert traces["regret"][2] == pytest.approx(
        (probabilities * losses).sum(axis=1).cumsum() - best, abs=1e-8
    )
    leaders = losses.cumsum(axis=0).argmin(axis=1)
    assert traces["best_arm_probability"][2] == pytest.approx(
        probabilities[range(len(losses)), leaders], abs=1e-9
    )
    assert traces["outstanding"][2].tolist() == [len(history.outstanding(t)) for t in history.d]


@every_learner
def test_probabilities_are_valid_in_every_round(name, params, monkeypatch):
    monkeypatch.setattr(simulation, "is_built_in", lambda _: False)  # so the loop checks them, as a plug-in's
    losses, delays = random_game(4, 6, 3000, 4)
    scale = scaled(name, 300)
    assert np.isfinite(play(name, losses.round(), delays, range(32), **params, **scale)["regret"]).all()


@every_learner
def test_a_seed_depends_neither_on_its_neighbours_nor_on_blocks(name, params, monkeypatch):
    losses, delays = random_game(5, 6, 1500, 9)
    scale = scaled(name, 30)
    together = play(name, losses, delays, range(70), **params, **scale)
    monkeypatch.setattr(loss_generators, "BLOCK_ENTRIES", 500)
    apart = play(name, losses, delays, range(63, 66), **params, **scale)
    for column in ("regret", "realised_regret", "best_arm_probability", "skipped"):
        assert np.array_equal(together[column][63:66], apart[column])


@every_learner
@pytest.mark.parametrize("longest", [0, 6])
def test_learns_the_best_arm_and_meets_each_bound_that_it_states(name, params, longest):
    losses, delays = random_game(6, 3, 30_000, longest)
    losses = (losses < [0.1, 0.9, 0.9]).astype(float)
    regret = lagbandit.simulate(name, losses, delays, seeds=32, **params)["regret"].mean()
    of_uniform_play = losses.mean(axis=1).sum() - losses.sum(axis=0).min()
    if name == "uniform":
        assert regret == pytest.approx(of_uniform_play)
    else:
        assert regret < 0.9 * of_uniform_play
    bounds = lagbandit.bounds(name, losses, delays, **params)
    ascending = [regret, *(bounds[bound] for bound in ("sharp", "theorem") if bound in bounds)]
    assert ascending == sorted(ascending)


@pytest.mark.parametrize(
    ("name", "params", "undelayed", "its_params"),
    [
        ("delayed_exp3", {"eta": 0.2}, "exp3", {"eta": 0.2}),
        ("skipper", {"beta": 1 / (4 * e * 0.2)}, "exp3", {"eta": 0.2}),
        ("fixed_delay_exp3", {"gamma": 0.5}, "exp3", {"eta": 0.5 / (3 * e)}),
        ("anonymous", {}, "exp3", {}),
        ("bold", {}, "dada_exp3", {}),
        ("dada_exp3_skipping", {}, "dada_exp3", {}),
        ("zimmert_seldin_skipping", {}, "zimmert_seldin", {}),
    ],
)
def test_reduces_to_its_form_without_delay(name, params, undelayed, its_params):
    losses, delays = random_game(7, 3, 100, 0)
    expected = play(undelayed, losses, delays, **its_params)["regret"]
    assert play(name, losses, delays, **params)["regret"] == pytest.approx(expected, abs=1e-9)


def test_delayed_exp3_without_delay_is_exp3_to_the_bit():
    losses, delays = random_game(8, 4, 5000, 0)
    assert lagbandit.simulate("delayed_exp3", losses, delays, eta=0.1).equals(
        lagbandit.simulate("exp3", losses, delays, eta=0.1)
    )


def logistic(x):
    return 1 / (1 + exp(-x))


L = log(2)


@pytest.mark.parametrize(
    ("name", "params", "p"),
    [
        # K = 2, T = 3, delays (1, 1, 0): D = 2, d_max = 1, N = 1, sigma = (0, 1, 1). In round 1 the second
        # arm was played, with probability 1/2 and loss 1, so in round 3 its summed estimate is 2.
        ("uniform", {}, 0.5),
        ("exp3", {}, logistic(2 * sqrt(2 * L / 6))),
        ("exp3_second_order", {}, logistic(2 * sqrt(2 * L / 3))),
        ("delayed_exp3", {}, logistic(2 / (2 * e))),
        ("delayed_exp3", {"cap": "max_delay"}, logistic(2 / (4 * e))),
        ("delayed_exp3", {"cap": "none"}, logistic(2 * sqrt(L / (3 * e + 2)))),
        ("skipper", {"beta": 1}, logistic(2 / (4 * e))),
        ("skipper", {}, 0.5),  # beta = 0.62
        ("skipper_doubling", {}, 0.5),  # beta < 1
        ("fixed_delay_exp3", {}, logistic(2 / (4 * e))),  # gamma = 1
        ("dada_exp3", {}, logistic(2 * sqrt(L / (6 + 2)))),
        ("dada_exp3_skipping", {}, logistic(2 * sqrt(L / (6 + 2)))),
        ("bold", {}, logistic(2 * sqrt(L / (2 * 2)))),  # the first copy's second round
        ("delayed_hedge", {}, logistic(sqrt(L / (3 / 8 + 2 / 4)))),
        ("dexp3", {}, logistic(1 / 2 - 1 / 5)),  # the estimate is clipped
    ],
    ids=label,
)
def test_three_rounds_worked_on_paper(name, params, p):
    traces = play(name, [[0, 1]] * 3, [1, 1, 0], range(32), **params)
    second_arm_first = traces["realised_regret"][:, 0] == 1
    assert second_arm_first.any()
    assert traces["best_arm_probability"][second_arm_first] == pytest.approx(
        np.tile([0.5, 0.5, p], (second_arm_first.sum(), 1))
    )


def test_three_rounds_of_ftrl_meet_its_optimality_condition():
    traces = play("zimmert_seldin", [[0, 1]] * 3, [1, 1, 0], range(32))
    p = traces["best_arm_probability"][traces["realised_regret"][:, 0] == 1, 2][0]
    a, b = sqrt(3), sqrt(2 * 2 / L)
    assert -a / sqrt(p) + b * log(p) == pytest.approx(2 - a / sqrt(1 - p) + b * log(1 - p))


def test_doubling_on_the_total_delay_counts_only_what_has_arrived(unreported):
    """The first guess is KT = 200. With d = 10, the 21st arrival passes it, in round 31."""
    line = "run learner=delayed_exp3_doubling arms=2 horizon=100 delays.d=10,99 seeds=2 out=out"
    assert unreported(line).status == 0
    results = lagbandit.load("out")
    assert results.summary.select("total_delay", "record.guess").rows() == [(945, 1600), (4950, 200)]
    restarts = play("delayed_exp3_doubling", np.zeros((100, 2)), np.full(100, 10))["restart_rounds"]
    assert list(restarts) == [32, 52, 92]


def test_an_adversary_breaks_ucb():
    losses, delays = np.zeros((60, 2)), np.full(60, 3)
    for t in range(60):  # it is deterministic, so its next arm is known and can be given the loss
        losses[t, reference.run("delayed_ucb", losses[: t + 1], delays[: t + 1]).arms[t]] = 1
    assert play("delayed_ucb", losses, delays)["regret"][0, -1] >= 30


@given(games(400))
def test_no_probability_more_than_doubles_under_the_cap(drawn):
    assert (play("delayed_exp3", *drawn, audit=True, eta=1.0)["max_growth"] <= 2).all()


def test_the_audit_measures_growth_and_a_large_rate_breaks_the_lemma():
    losses, delays = random_game(9, 3, 60, 12)
    history = reference.run("delayed_exp3", losses, delays, eta=0.5, cap="none")
    p = history.probabilities
    growth = max((p[t + d - 1] / p[t - 1]).max() for t, d in history.d.items())
    measured = play("delayed_exp3", losses, delays, audit=True, eta=0.5, cap="none")["max_growth"]
    assert measured[0, -1] == pytest.approx(growth)
    assert growth > e
    assert game(losses, delays).stability_span == history.N
