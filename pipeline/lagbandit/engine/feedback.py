"""The messages that a learner's `learn` receives. feedback_models.py says which model sends which."""

from typing import NamedTuple

import numpy as np

from lagbandit.jit.lanes import Vector


class Stamped(NamedTuple):
    """A round and its loss. The learner could have noted the arm and its probability when it played."""

    round: int
    arm: Vector
    loss: Vector
    probability: Vector


class Unstamped(NamedTuple):
    """An arm and its loss, without the round in which the arm was played."""

    arm: Vector
    loss: Vector


class Anonymous(NamedTuple):
    """The arm that the learner has just played, and the sum of the losses that arrive in this round."""

    arm: Vector
    total: Vector


class Full(NamedTuple):
    """A round and the loss of every arm in that round."""

    round: int
    losses: np.ndarray


class Conversion(NamedTuple):
    """A round that earned a reward, which is 1 minus its loss. Rounds with no reward send no message."""

    round: int
    arm: Vector
    reward: Vector


class Contextual(NamedTuple):
    """The fields of `Stamped`, and the context that the round was played in."""

    round: int
    arm: Vector
    loss: Vector
    probability: Vector
    context: np.ndarray


class Advised(NamedTuple):
    """The fields of `Stamped`, and each policy's distribution over the arms in that round."""

    round: int
    arm: Vector
    loss: Vector
    probability: Vector
    advice: np.ndarray
