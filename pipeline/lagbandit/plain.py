"""The types that a plain learner is given and may return. docs/reference/plugins.md teaches them."""

from lagbandit.engine.contract import Guarantee, NotApplicable, Terms
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Conversion, Full, Stamped, Unstamped
from lagbandit.worlds.delay_laws import Law
from lagbandit.worlds.game import Game

__all__ = [
    "Advised",
    "Anonymous",
    "Contextual",
    "Conversion",
    "Full",
    "Game",
    "Guarantee",
    "Law",
    "NotApplicable",
    "Stamped",
    "Terms",
    "Unstamped",
]
