"""What a learner needs to run at the speed of the built-in ones. docs/plugins.md teaches it."""

from lagbandit.engine.indexing import add_at, pick
from lagbandit.engine.lanes import any_seed, maximum, minimum, splat, sqrt, where
from lagbandit.engine.learner import Guarantee, Learner, NotApplicable
from lagbandit.engine.maths import exp, log
from lagbandit.engine.table import Lanes, Table
from lagbandit.learners.parts.weights import ExponentialWeights, softmax

__all__ = [
    "ExponentialWeights",
    "Guarantee",
    "Lanes",
    "Learner",
    "NotApplicable",
    "Table",
    "add_at",
    "any_seed",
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
