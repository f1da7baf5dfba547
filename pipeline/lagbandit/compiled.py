"""What a learner needs to run at the speed of the built-in ones. docs/plugins.md teaches it."""

from lagbandit.engine.coins import Coins
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Conversion, Full, Stamped, Unstamped
from lagbandit.engine.indexing import add_at, pick
from lagbandit.engine.lanes import Vector, any_seed, compiled, maximum, minimum, splat, sqrt, where
from lagbandit.engine.learner import Guarantee, Learner, NotApplicable, Play, Terms
from lagbandit.engine.maths import exp, log
from lagbandit.engine.table import Lanes, Table
from lagbandit.learners.parts.weights import ExponentialWeights, softmax
from lagbandit.problems.game import Game
from lagbandit.problems.laws import Law

__all__ = [
    "Advised",
    "Anonymous",
    "Coins",
    "Contextual",
    "Conversion",
    "ExponentialWeights",
    "Full",
    "Game",
    "Guarantee",
    "Lanes",
    "Law",
    "Learner",
    "NotApplicable",
    "Play",
    "Stamped",
    "Table",
    "Terms",
    "Unstamped",
    "Vector",
    "add_at",
    "any_seed",
    "compiled",
    "exp",
    "log",
    "maximum",
    "minimum",
    "pick",
    "softmax",
    "splat",
    "sqrt",
    "where",
]
