"""Small games, and every round's trace of a learner on them."""

from importlib.resources import files

import numpy as np
from hypothesis import strategies as st

from lagbandit.engine.simulation import Simulation
from lagbandit.running.in_memory import class_of
from lagbandit.worlds.game import Game

NAMES = sorted(
    file.name.removesuffix(".yaml") for file in files("lagbandit.conf").joinpath("learner").iterdir()
)
# Every built-in learner joins this table by having a config file.
LEARNERS = [(name, {}) for name in NAMES] + [
    ("anonymous", {"regulariser": "tsallis"}),
    ("delayed_exp3", {"cap": "max_delay"}),
    ("delayed_exp3", {"eta": 0.1, "cap": "none"}),
    ("skipper", {"beta": 3}),
    ("skipper", {"beta": 2.5, "eta": 0.01}),
]


def label(value):
    return ",".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, dict) else None


def game(losses, delays):
    losses = np.asarray(losses, float)
    return Game(losses.shape[1], len(losses), lambda _: losses, delays, checkpoints=len(losses))


def random_game(seed, arms, horizon, longest, never=0.0):
    rng = np.random.default_rng(seed)
    delays = np.where(rng.random(horizon) < never, 10**6, rng.integers(0, longest + 1, horizon))
    return rng.random((horizon, arms)), delays


def games(longest_game=90):
    sizes = st.sampled_from([2, 3, 6, 19]), st.integers(3, longest_game), st.sampled_from([0, 1, 4, 25])
    return st.builds(random_game, st.integers(0, 10**6), *sizes, st.sampled_from([0, 0, 0.1]))


def play(learner, losses, delays, seeds=range(3), audit=False, **params):
    """Each trace column as a seeds x rounds array."""
    cls = class_of(learner, params)
    played = Simulation(cls.__name__, cls, game(losses, delays), params, audit=audit).play(seeds)
    columns = {name: column.reshape(len(seeds), -1) for name, column in played.traces.items()}
    return columns | {"restart_rounds": played.restart_rounds}
