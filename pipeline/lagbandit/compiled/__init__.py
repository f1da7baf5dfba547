"""What a learner needs to run at the speed of the built-in ones. docs/plugins.md teaches it."""

from lagbandit.compiled.exponential_weights import ExponentialWeights, softmax
from lagbandit.engine.contract import Guarantee, Learner, NotApplicable, Play, Terms
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Conversion, Full, Stamped, Unstamped
from lagbandit.jit.coins import Coins
from lagbandit.jit.indexing import add_at, pick
from lagbandit.jit.lanes import Vector, any_seed, compiled, maximum, minimum, splat, sqrt, where
from lagbandit.jit.maths import exp, log
from lagbandit.jit.table import Lanes, Table
from lagbandit.worlds.game import Game
from lagbandit.worlds.laws import Law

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
