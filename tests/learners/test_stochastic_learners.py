"""What the shared table cannot reach: eliminations, windows, contexts, and the assumptions of the bounds."""

import numpy as np
import pytest

from support import reference
from support.games import play, random_game
from support.internals import (
    ArmLaws,
    Conversions,
    Fixed,
    Game,
    Geometric,
    Iid,
    Mixture,
    Pareto,
    PythonWorld,
    Rounds,
    Simulation,
    World,
    class_of,
    guarantee,
    loss_generators,
)


@pytest.mark.parametrize(
    ("name", "params"),
    [pytest.param("elimination", {}, marks=pytest.mark.slow), ("opse", {}), ("odaaf", {"mean_delay": 0.5})],
)
def test_eliminates_when_the_reference_does(name, params):
    rng = np.random.default_rng(0)
    losses, delays = rng.random((700, 3)) / 50 + [0.98, 0, 0.3], rng.integers(0, 4, 700)
    arms = reference.run(name, losses, delays, **params).arms
    assert 0 not in arms[-100:]
    paid = play(name, losses, delays, range(1), **params)["realised_regret"][0] + losses.cumsum(axis=0).min(
        axis=1
    )
    assert paid == pytest.approx(losses[range(700), arms].cumsum())


@pytest.mark.parametrize("name", ["conversion_klucb", "conversion_thompson", "dada_exp3_ix", "bold", "qpm_d"])
def test_what_is_pending_survives_the_end_of_a_block(name, monkeypatch):
    rng = np.random.default_rng(1)
    losses, delays = rng.random((400, 3)), rng.geometric(0.1, 400)
    whole = play(name, losses, delays)["regret"]
    monkeypatch.setattr(loss_generators, "BLOCK_ENTRIES", 9)
    assert np.array_equal(play(name, losses, delays)["regret"], whole)


def assert_plays_like_the_reference(name, params, history, contexts, **declared):
    class Shown(World):
        def rounds(self, t, played):
            return Rounds(history.losses[t - 1 :], contexts=contexts[t - 1 :])

    world = type("Shown", (Shown,), declared)
    environment = PythonWorld("shown", lambda seed: world(), history.K, history.T, random=False)
    traces = (
        Simulation(name, class_of(name), Game(history.K, history.T, environment, history.delays), params)
        .play(range(1))
        .traces
    )
    paid = history.losses[range(history.T), history.arms].sum()
    expected = (history.probabilities * history.losses).sum()
    assert traces["regret"] - traces["realised_regret"] == pytest.approx([expected - paid])


@pytest.mark.slow
@pytest.mark.parametrize("params", [{}, {"bins": "log", "split": True, "warm_up": 0}])
def test_the_histogram_follows_its_reference_through_new_cuts(params):
    losses, delays = random_game(2, 3, 200, 9)
    contexts = np.random.default_rng(3).random((200, 2)).round(1)  # some lie on the edge, at 1
    history = reference.run("histogram", losses, delays, contexts=contexts, **params)
    assert_plays_like_the_reference("histogram", params, history, contexts, context_size=2)


@pytest.mark.slow
def test_exp4_follows_its_reference_with_random_policies():
    rng, (losses, delays) = np.random.default_rng(4), random_game(5, 3, 100, 9)
    policies, contexts = rng.dirichlet(np.ones(3), (5, 4)), rng.integers(0, 4, 100)
    history = reference.run("exp4", losses, delays, advice=lambda t: policies[:, contexts[t - 1]])
    assert_plays_like_the_reference("exp4", {}, history, contexts, policies=policies, measure="best_policy")


LOSSY = Mixture(Fixed(0), Fixed(np.inf), 0.5)
BY_LOSS = ArmLaws((Fixed(0), Fixed(9)), (Fixed(9), Fixed(0)))
FIVE = [Fixed(5)] * 2
LIGHT_TAILS = [Pareto(1, 1, 1)] * 2


def theorem_of(name, world=None, laws=FIVE, delay=5, **params):
    game = Game(2, 100, world or Iid(2), np.full(100, delay), laws=laws)
    return guarantee(Simulation(name, class_of(name), game, params), "theorem")


@pytest.mark.parametrize(
    ("name", "covered", "change"),
    [
        ("delayed_ucb", {}, {"laws": BY_LOSS}),
        ("qpm_d", {}, {"laws": BY_LOSS}),
        ("elimination", {}, {"laws": BY_LOSS}),
        ("elimination", {}, {"laws": None}),
        ("opse", {}, {"laws": [LOSSY] * 2}),
        ("odaaf", {"laws": [Geometric(5)] * 2, "mean_delay": 6}, {"mean_delay": 4}),
        ("odaaf", {"laws": None, "mean_delay": 2}, {"mean_delay": 1}),
        ("conversion_ucb", {"world": Conversions(2, [0.5, 0.1])}, {"world": Conversions(2, [0.5, 0])}),
        ("conversion_ucb", {"world": Conversions(2, window=5)}, {"world": Conversions(2, window=4)}),
        ("patient", {"world": Conversions(2), "laws": LIGHT_TAILS}, {"laws": [Pareto(1, 0.3, 1)] * 2}),
        ("patient", {"world": Conversions(2), "laws": LIGHT_TAILS}, {"world": Conversions(2, window=4)}),
        ("exp3_ix", {"world": lambda _: np.zeros((100, 2)), "laws": None, "delay": 0}, {"delay": 5}),
    ],
)
def test_breaking_one_assumption_leaves_a_reason_in_place_of_the_bound(name, covered, change):
    assert theorem_of(name, **covered).value > 0
    refused = theorem_of(name, **covered | change)
    assert refused.value is None and refused.reason
