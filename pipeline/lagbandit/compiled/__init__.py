"""The public names for writing a compiled learner. The built-in learners use only these.

docs/reference/plugins.md describes each.
"""

from lagbandit import validate
from lagbandit.compiled.exponential_weights import ExponentialWeights, softmax
from lagbandit.engine.contract import Guarantee, Learner, NotApplicable, Play, Terms
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Conversion, Full, Stamped, Unstamped
from lagbandit.engine.feedback_models import FeedbackModel
from lagbandit.engine.wrappers import Base, Wrapper
from lagbandit.errors import InputError
from lagbandit.jit.coins import Coins
from lagbandit.jit.indexing import add_at, multiply_at, pick
from lagbandit.jit.lane_tables import Lanes, Table, grown, rows_of
from lagbandit.jit.lanes import Vector, any_seed, compiled, maximum, minimum, splat, sqrt, where
from lagbandit.jit.maths import exp, log
from lagbandit.jit.packing import Compiled, run_compiled
from lagbandit.worlds.delay_laws import Law
from lagbandit.worlds.game import Game

__all__ = [
    "Advised",
    "Anonymous",
    "Base",
    "Coins",
    "Compiled",
    "Contextual",
    "Conversion",
    "ExponentialWeights",
    "FeedbackModel",
    "Full",
    "Game",
    "Guarantee",
    "InputError",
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
    "Wrapper",
    "add_at",
    "any_seed",
    "compiled",
    "exp",
    "grown",
    "log",
    "maximum",
    "minimum",
    "multiply_at",
    "pick",
    "rows_of",
    "run_compiled",
    "softmax",
    "splat",
    "sqrt",
    "validate",
    "where",
]
