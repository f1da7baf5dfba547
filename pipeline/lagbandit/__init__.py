"""Test regret bounds for bandits with delayed feedback.

The public names are those below, those of `lagbandit.compiled` and `lagbandit.plain`, the command line and
its config keys.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lagbandit.api import bounds, check, load, profile, run, simulate, worst_case
from lagbandit.errors import InputError

if TYPE_CHECKING:
    from lagbandit.worlds.world import Rounds, World

__all__ = [
    "InputError",
    "Rounds",
    "World",
    "bounds",
    "check",
    "load",
    "profile",
    "run",
    "simulate",
    "worst_case",
]


def __getattr__(name: str) -> object:
    """These need NumPy, which the command must not wait for before it handles Ctrl-C."""
    if name in ("Rounds", "World"):
        return getattr(import_module("lagbandit.worlds.world"), name)
    raise AttributeError(f"module 'lagbandit' has no attribute '{name}'")
