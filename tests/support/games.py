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
# Every built-in learner with its default parameters, and some with others.
LEARNERS = [(name, {}) for name in NAMES] + [
    ("anonymous", {"regulariser": "tsallis"}),
    ("conversion_thompson", {"wait": 3}),
    ("delayed_exp3", {"cap": "max_delay"}),
    ("delayed_exp3", {"eta": 0.1, "cap": "none"}),
    ("fixed_share", {"alpha": 0.02}),
    ("skipper", {"beta": 3}),
    ("skipper", {"beta": 2.5, "eta": 0.01}),
]


def label(value):
    """Returns a test's id for a dict of parameters."""
    return ",".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, dict) else None


def game(losses, delays):
    """Returns the game with these losses and delays, which records every round."""
    losses = np.asarray(losses, float)
    return Game(losses.shape[1], len(losses), lambda _: losses, delays, checkpoints=len(losses))


def random_game(seed, arms, horizon, longest, never=0.0):
    """Returns random losses and delays. Each feedback is lost with probability `never`."""
    rng = np.random.default_rng(seed)
    delays = np.where(rng.random(horizon) < never, 10**6, rng.integers(0, longest + 1, horizon))
    return rng.random((horizon, arms)), delays


def games(longest_game=90):
    """Returns a Hypothesis strategy for the losses and delays of small games."""
    sizes = st.sampled_from([2, 3, 6, 19]), st.integers(3, longest_game), st.sampled_from([0, 1, 4, 25])
    return st.builds(random_game, st.integers(0, 10**6), *sizes, st.sampled_from([0, 0, 0.1]))


def play(learner, losses, delays, seeds=range(3), audit=False, **params):
    """Plays a learner, and returns each column of its traces as an array of seeds x rounds."""
    cls = class_of(learner, params)
    played = Simulation(cls.__name__, cls, game(losses, delays), params, audit=audit).play(seeds)
    columns = {name: column.reshape(len(seeds), -1) for name, column in played.traces.items()}
    return columns | {"restart_rounds": played.restart_rounds}
