"""A seed's results do not depend on how many seeds run beside it."""

import numpy as np
import pytest

from lagbandit import simulate
from lagbandit.compiled import Lanes, Learner, Table, exp, log, splat
from support.games import LEARNERS, game, label, random_game
from support.internals import LONG_GAME, NARROWEST, WIDTH, DoesNotCompile, Game, Iid, Simulation, class_of


def assert_same_bits(cls, played, params, widths=(1,)):
    lanes = Simulation("it", cls, played, params).play(range(WIDTH + 3)).traces
    for width in widths:
        narrow = Simulation("it", cls, played, params, width=width).play(range(WIDTH - 2, WIDTH + 3)).traces
        for name, column in narrow.items():
            assert column.tobytes() == lanes[name][-len(column) :].tobytes(), name


@pytest.mark.parametrize(
    ("name", "params"),
    [pytest.param(*each, marks=() if each[0] == "exp3" else pytest.mark.slow) for each in LEARNERS],
    ids=label,
)
def test_one_seed_at_a_time_gives_the_same_bits_as_lanes(name, params):
    if Simulation(name, class_of(name, params), game(*random_game(0, 3, 9, 1)), params).loop_width() == 1:
        pytest.skip("it never runs in lanes")
    for arms in (3, 19):  # on either side of the switch from masks to scalar steps
        assert_same_bits(class_of(name, params), game(*random_game(arms, arms, 700, 6, 0.02)), params)


@pytest.mark.parametrize("name", ["exp3", pytest.param("zimmert_seldin", marks=pytest.mark.slow)])
def test_few_seeds_on_a_long_game_run_in_narrow_lanes_with_the_same_bits(name):
    losses, delays = random_game(0, 10, LONG_GAME // 10, 6, 0.02)
    assert Simulation(name, class_of(name, {}), game(losses, delays)).grouping(5).width == NARROWEST
    few, many = (simulate(name, losses, delays, seeds=seeds, curves=True) for seeds in (5, WIDTH + 1))
    assert few.equals(many.head(few.height))


@pytest.mark.slow
def test_any_width_draws_the_same_losses_for_a_seed():
    played = Game(3, 500, Iid(3, [0.2, 0.5, 0.6]), np.full(500, 4), 9)
    assert_same_bits(class_of("exp3", {}), played, {}, widths=(1, 4))


class Released(Learner):
    """Written for lanes alone, and with the functions that take plain numbers too."""

    def __init__(self, arms, window=3):
        self.weights, self.paid, self.window = Table(arms, 1.0), Lanes(), window

    def act(self, t):
        self.weights[0] = exp(-self.paid / self.window) / log(t + 1)
        total = splat(0)
        for i in range(len(self.weights)):
            total += self.weights[i]
        return self.weights, total

    def learn(self, t, feedback):
        self.paid = abs(feedback.loss - self.paid / 2)


@pytest.mark.slow
def test_a_compiled_plug_in_runs_at_either_width():
    assert_same_bits(Released, game(*random_game(0, 3, 200, 4)), {"window": 2})


class Branching(Learner):
    one_seed = True

    def __init__(self, arms):
        self.weights, self.arm = Table(arms), 0

    def act(self, t):
        for i in range(len(self.weights)):
            self.weights[i] = 1 if i == self.arm else 0
        return self.weights, 1.0

    def learn(self, t, feedback):
        if feedback.loss > 0.5:
            self.arm = (int(feedback.arm) + 1) % len(self.weights)


@pytest.mark.slow
def test_only_a_learner_for_one_seed_may_branch_on_its_feedback():
    played = game(np.tile([1, 1, 0], (9, 1)), np.zeros(9))
    assert Simulation("it", Branching, played).play(range(3)).traces["regret"][-1] == 2
    with pytest.raises(DoesNotCompile, match="one_seed"):
        Simulation("it", type("InLanes", (Branching,), {"one_seed": False}), played).play(range(3))
