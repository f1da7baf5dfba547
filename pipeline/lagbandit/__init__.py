"""Test regret bounds for adversarial bandits with delayed feedback.

The public names are those below, those of `lagbandit.compiled`, the command line and its config keys.
"""

from lagbandit.api import bounds, load, simulate
from lagbandit.errors import InputError
from lagbandit.problems.world import Rounds, World

__all__ = ["InputError", "Rounds", "World", "bounds", "load", "simulate"]
