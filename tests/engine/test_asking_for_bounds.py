"""A learner's tuning and bounds are the same, however few instances are built to ask for them."""

import numpy as np
import pytest

from support.games import LEARNERS, game, label, random_game
from support.internals import (
    Fixed,
    Game,
    Iid,
    Simulation,
    class_of,
    guarantee,
    tuning,
    tuning_and_bounds,
)

TABLE = game(*random_game(0, 3, 60, 4))
STOCHASTIC = Game(3, 60, Iid(3), np.full(60, 2), laws=[Fixed(2)] * 3)


@pytest.mark.parametrize(("name", "params"), LEARNERS, ids=label)
def test_one_instance_of_a_built_in_learner_answers_as_three_would(name, params):
    for drawn in (TABLE, STOCHASTIC):
        simulation = Simulation(name, class_of(name, params), drawn, params)
        apart = tuning(simulation), guarantee(simulation, "theorem"), guarantee(simulation, "sharp")
        assert tuning_and_bounds(simulation) == apart


def test_a_built_in_learner_is_built_once(monkeypatch):
    built, build = [], Simulation.build
    monkeypatch.setattr(Simulation, "build", lambda self: built.append(self) or build(self))
    tuning_and_bounds(Simulation("exp3", class_of("exp3", {}), TABLE))
    assert len(built) == 1


def test_no_method_of_a_plug_in_sees_what_another_changed():
    class Counting:
        calls = 0

        def theorem(self, game=None):
            self.calls += 1
            return self.calls

        sharp = theorem

        def tuning(self):
            return {"calls": self.theorem()}

    tuned, theorem, sharp = tuning_and_bounds(Simulation("counting", Counting, TABLE))
    assert (tuned, theorem.value, sharp.value) == ({"calls": 1}, 1, 1)
