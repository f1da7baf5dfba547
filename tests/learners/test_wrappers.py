"""Skipping, BOLD and QPM-D with a chosen base, and wrappers that users write."""

from math import log, sqrt

import numpy as np
import pytest

import lagbandit
from lagbandit import InputError
from lagbandit.compiled import ExponentialWeights, Guarantee, Learner, NotApplicable
from support.games import play, random_game
from support.internals import (
    Game,
    Iid,
    Simulation,
    Skipper,
    SkipperDoubling,
    class_of,
    guarantee,
    knowledge_of,
    loss_generators,
)

slow = pytest.mark.slow
WRAPPERS = ["skipper", "bold", "qpm_d"]


def assert_same(first, second, columns=None):
    for column in columns or first:
        np.testing.assert_array_equal(first[column], second[column], err_msg=column)


class Through(Learner):
    def __init__(self, make):
        self.inner = make()

    def act(self, t):
        return self.inner.act(t)

    def learn(self, t, feedback):
        self.inner.learn(t, feedback)


class AnnouncedThrough(Through):
    feedback = "announced"

    def act(self, t, delay):
        return self.inner.act(t, delay)


class Impatient(Learner):
    def __init__(self, arms):
        self.weights, self.patience = ExponentialWeights(arms, 0.1), 3

    def act(self, t):
        return self.weights.play()

    def learn(self, t, feedback):
        self.weights.charge(feedback.arm, feedback.loss / feedback.probability)


@pytest.mark.parametrize(
    ("through", "inner", "params", "facts"),
    [
        (Through, Skipper, {"beta": 3}, (3, 300, 0)),
        pytest.param(Through, Impatient, {}, (3,), marks=slow),
        pytest.param(AnnouncedThrough, SkipperDoubling, {}, (3,), marks=slow),
    ],
)
def test_a_wrapper_that_passes_calls_on_has_the_traces_of_its_base(through, inner, params, facts):
    drawn = random_game(0, 3, 300, 8, 0.1)
    alone = play(inner, *drawn, **params)
    assert alone["skipped"][0, -1] > 100
    assert_same(alone, play(through, *drawn, make=lambda: inner(*facts, **params)))


def spy(model="timestamped"):
    """A plain learner that plays the arms in turn. Each instance notes what it is given."""

    class Spy:
        feedback, instances = model, []

        def __init__(self, arms, max_delay, step=1):
            self.arms, self.max_delay, self.step, self.seen = arms, max_delay, step, []
            self.instances.append(self)

        def act(self, t, *shown):
            self.seen.append(t)
            return t * self.step % self.arms

        def learn(self, t, feedback):
            self.seen.append((t, *(np.asarray(value).tolist() for value in feedback)))

    return Spy


def spied(wrapper, base, losses, delays, **params):
    play(wrapper, losses, delays, range(1), base=base, **params)
    return [each for each in base.instances if each.seen]


@slow
def test_skippers_base_hears_only_of_delays_up_to_beta():
    losses, delays = random_game(1, 3, 60, 8)
    (base,) = spied("skipper", spy(), losses, delays, beta=4, **{"base.step": 2})
    heard = sorted((s + d, s, 2 * s % 3) for s, d in enumerate(delays, 1) if d <= 4 and s + d < 60)
    assert [event[:3] for event in base.seen if isinstance(event, tuple)] == heard
    assert base.max_delay == 4


def test_each_of_bolds_copies_plays_an_undelayed_game(monkeypatch):
    monkeypatch.setattr(loss_generators, "BLOCK_ENTRIES", 30)
    losses = random_game(2, 3, 40, 0)[0]
    copies = spied("bold", spy(), losses, np.full(40, 3))
    for first, copy in enumerate(copies):
        expected = []
        for n, row in enumerate(losses[first::4], 1):
            expected += [n, (n, n, n % 3, row[n % 3], 1.0)]
        assert (copy.seen, copy.max_delay) == (expected[:-1], 0)
    assert len(copies) == 4


def test_qpm_ds_base_takes_each_arms_losses_in_order_of_arrival():
    losses, delays = np.arange(1, 13)[:, None] / [16, 16], [3, 1, 0, 5, 2, 0, 0, 0, 0, 0, 0, 0]
    (base,) = spied("qpm_d", spy(), losses, delays)
    # Arm 1 fills rounds 1 to 3, whose losses arrive in the order 2, 3, 1. Arm 0 fills 4 to 6: 6, 5, 4.
    taken = [(event[2], event[3] * 16) for event in base.seen if isinstance(event, tuple)]
    assert taken[:5] == [(1, 2), (0, 6), (1, 3), (0, 5), (1, 1)]
    assert base.seen[:4:2] == [1, 2]


@slow
@pytest.mark.parametrize(
    ("wrapper", "model"),
    [("qpm_d", "announced"), ("qpm_d", "anonymous"), ("bold", "full"), ("bold", "advice")],
)
def test_with_no_delay_a_base_of_any_model_is_given_what_it_would_be_alone(wrapper, model):
    drawn, alone = random_game(3, 3, 20, 0), spy(model)
    play(alone, *drawn, range(1))
    assert spied(wrapper, spy(model), *drawn)[0].seen == alone.instances[-1].seen


@slow
def test_with_no_delay_qpm_d_picks_the_arms_of_a_random_base():
    drawn = random_game(4, 3, 500, 0)
    assert_same(play("qpm_d", *drawn, base="dada_exp3_ix"), play("dada_exp3_ix", *drawn), ["realised_regret"])


@slow
def test_bold_round_anytime_exp3_is_the_default_bold(monkeypatch):
    monkeypatch.setattr(loss_generators, "BLOCK_ENTRIES", 100)
    drawn = random_game(5, 3, 400, 12, 0.05)
    expected = play("bold", *drawn, range(40))["regret"]
    assert play("bold", *drawn, range(40), base="dada_exp3")["regret"] == pytest.approx(expected, abs=1e-9)
    assert lagbandit.bounds("bold", *drawn, base="dada_exp3") == pytest.approx(
        lagbandit.bounds("bold", *drawn)
    )


def test_bolds_copies_have_their_own_random_numbers():
    class Drawing(spy()):
        def __init__(self, arms, rng):
            super().__init__(arms, 0)
            self.drawn = rng.random()

    assert len({each.drawn for each in spied("bold", Drawing, np.zeros((9, 2)), np.full(9, 4))}) == 5


@pytest.mark.parametrize("wrapper", [pytest.param("skipper", marks=slow), "bold", "qpm_d"])
def test_a_fault_in_the_base_is_named(wrapper):
    class Raises(spy()):
        def act(self, t):
            raise KeyError("lost")

    class Invalid(spy()):
        def act(self, t):
            return [0.7, 0.7]

    with pytest.raises(InputError, match="seed 0, round 1: KeyError: 'lost'"):
        play(wrapper, np.zeros((9, 2)), np.full(9, 2), base=Raises)
    with pytest.raises(InputError, match="probabilities"):
        play(wrapper, np.zeros((9, 2)), np.full(9, 2), base=Invalid)


def theorem(wrapper, base, delay, stochastic=False, **params):
    losses = Iid(2, [0.25, 0.75]) if stochastic else lambda _: np.tile([0.25, 0.75], (100, 1))
    cls = class_of(wrapper, {"base": base})
    return guarantee(Simulation(wrapper, cls, Game(2, 100, losses, np.full(100, delay)), params), "theorem")


class Promising(spy()):
    def theorem(self, game):
        return 7 + game.total_delay


def test_a_wrapper_builds_on_its_bases_bound():
    assert theorem("skipper", Promising, 1, beta=1).value == 7 + 99
    assert theorem("bold", Promising, 4).value == 5 * 7
    assert theorem("qpm_d", Promising, 4, stochastic=True).value == 7 + 0.5 * 4
    skipping = theorem("skipper", "exp3", 3, beta=2, **{"base.eta": 0.1})  # the last three delays are 2, 1, 0
    assert skipping.value == pytest.approx(97 + log(2) / 0.1 + 0.1 * (100 + 3))
    assert theorem("bold", "zimmert_seldin", 4).value == pytest.approx(4 * sqrt(5 * 2 * 100))


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_has_no_bound_if_its_base_has_none(wrapper):
    class Declining(spy()):
        def theorem(self, game):
            raise NotApplicable("The base's own reason.")

    for base, reason in ((spy(), "`theorem`"), (Declining, "The base's own reason.")):
        bound = theorem(wrapper, base, 1, stochastic=True)
        assert bound.value is None
        assert reason in bound.reason


class PromisingOneRun(spy()):
    def theorem(self, game):
        return Guarantee(7, probability=0.9)


@pytest.mark.parametrize(
    ("wrapper", "covered", "change"),
    [
        ("skipper", {"base": Promising, "beta": 1}, {"beta": 0.5}),
        ("qpm_d", {"base": Promising, "stochastic": True}, {"stochastic": False}),
        ("bold", {"base": "exp3"}, {"base": "exp3_second_order"}),  # which is tuned to all the losses
        ("bold", {"base": Promising}, {"base": PromisingOneRun}),
    ],
)
def test_a_wrapper_claims_no_bound_that_does_not_follow(wrapper, covered, change):
    assert theorem(wrapper, delay=1, **covered).value > 0
    refused = theorem(wrapper, delay=1, **covered | change)
    assert refused.value is None and refused.reason


def test_a_wrapper_must_know_what_it_tells_its_base():
    assert knowledge_of(class_of("bold", {"base": "delayed_exp3"})) == ["horizon"]
    assert "stability_span" in knowledge_of(class_of("skipper", {"base": "delayed_exp3"}))


@pytest.mark.parametrize(
    ("wrapper", "params", "message"),
    [
        ("skipper", {"base": "dexp3"}, "skipper.*unstamped"),
        ("bold", {"base": "patient"}, "bold"),
        ("qpm_d", {"base": "delayed_hedge"}, "qpm_d.*full"),
        ("bold", {"base": "exp3", "scale": 2}, "learner.base.scale"),
        ("qpm_d", {"base": "thomson"}, "'thompson'"),
        ("qpm_d", {"base": "exp3", "base.etta": 1}, "'base.eta'"),
    ],
)
def test_a_base_that_cannot_be_served_is_refused(wrapper, params, message):
    with pytest.raises(InputError, match=message):
        lagbandit.simulate(wrapper, np.zeros((9, 2)), np.full(9, 2), **params)
