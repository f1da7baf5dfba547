"""The contract between the engine and a learner: what a learner's class may declare, define and return.

A *plain* learner is any Python class with the methods `act` and `learn`. A *compiled* learner is a subclass
of `Learner`. Both kinds may set the attributes of `Declarations` and define the `OptionalMethods`. All other
code reads these through `Contract(cls)`. docs/reference/plugins.md teaches the contract.
"""

from inspect import get_annotations, unwrap
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector
from lagbandit.jit.packing import Compiled
from lagbandit.worlds.game import Game

Play = tuple[Table, Vector]  # a weight for each arm, and the sum of the weights

TOLERANCE = 1e-6  # how far a play's probabilities may be from summing to 1; single precision passes
PLAIN_COST = 1500.0  # the `cost` of every plain learner


class Terms(NamedTuple):
    """A bound, as the sum of its terms. In `sharp`, each term may have a value for every checkpoint."""

    skipped: Any = 0.0
    penalty: Any = 0.0  # ln K / eta, or the range of the regulariser
    variance: Any = 0.0
    delay: Any = 0.0
    other: Any = 0.0


class Guarantee(NamedTuple):
    """A bound, and what it is about. A bare number or `Terms` has these defaults."""

    bound: Terms | float
    measure: str = "best_arm"  # the measure of regret; see MEASURES in regret.py
    probability: float | None = None  # that one run's realised regret meets it; None bounds the expectation
    covers: tuple[str, ...] = ()  # the traits of a world that it allows for, such as "delays_by_arm"
    orders: tuple[str, ...] = ()  # of "rate", "oracle_rate" and "ln(T)", those that it proves as T grows
    switches: int = 0  # the most that the comparator may make

    @property
    def terms(self) -> Terms:
        """The bound as `Terms`. A bare number is the term `other`."""
        return self.bound if isinstance(self.bound, Terms) else Terms(other=self.bound)


StatedBound = Guarantee | Terms | float | None  # None means that the bound does not apply


def as_guarantee(stated: StatedBound) -> Guarantee | None:
    """Returns a bound, in any form that a learner may state it, as a `Guarantee`."""
    return stated if stated is None or isinstance(stated, Guarantee) else Guarantee(stated)


class NotApplicable(Exception):
    """An assumption of the bound fails. The message names the assumption."""


class Declarations:
    """The class attributes that a learner may set, with their defaults."""

    # Where and how the learner plays.
    feedback: str = "timestamped"  # the name of its model, in feedback_models.py
    accepts: tuple[str, ...] = ()  # of the traits "unbounded" and "conversions", those it can play under
    one_seed: bool = False  # whether it must run one seed at a time, and so may branch on its lanes

    # For a sweep, which schedules cells and reuses stored ones.
    cost: float = 1.0  # the time for a round, relative to Exp3
    tables_per_outstanding: int = 0  # the tables of K rows that it keeps for each outstanding round
    results_revision: int = 1  # like REVISION in cell.py, for this learner's cells alone

    # For `check`.
    biased: str | None = None  # why its loss estimates are biased on purpose

    # For `profile`, which tunes learners and recommends one.
    rate_parameter: str | None = None  # the parameter that multiplies its learning rate
    threshold_parameter: str | None = None  # the parameter that is the delay above which it skips feedback
    assumes_fixed_means: bool = False  # whether it assumes that each arm's mean loss never changes

    # For a wrapper; see wrappers.py.
    removes_delay: bool = False  # whether its base plays as if there were no delay
    draws_for_base: bool = False  # whether it draws its base's arms itself, and so is a random learner
    base_knows: tuple[str, ...] = ()  # the facts that it passes on to its base. `Wrapper.around` sets this.


class OptionalMethods(Protocol):
    """The methods that a learner may define. They run in Python, even for a compiled learner."""

    def theorem(self, game: Game) -> StatedBound:
        """Returns the learner's guarantee on this game. The instance that is asked never plays."""

    def sharp(self, game: Game) -> StatedBound:
        """Returns the bound of a master theorem, evaluated on this game's own losses and delays."""

    def bound_after(self, game: Game, rounds: float) -> StatedBound:
        """Returns the bound after this many rounds with no delay. It must be concave in `rounds`."""

    def tuning(self) -> dict[str, float]:
        """Returns the values of the learner's parameters. It is asked before play, and after each game."""

    def estimates(self) -> Table | np.ndarray:
        """Returns each arm's summed loss estimates, for `check`."""


_OPTIONAL_METHODS = tuple(name for name in vars(OptionalMethods) if not name.startswith("_"))


class Learner(Declarations, Compiled):
    """The base class of compiled learners.

    `__init__` runs in Python, and names the facts that the learner may know. Two methods run compiled:

    `act(t)` returns a `Play`. Some feedback models add an argument: the delay, the context or the advice.
    `learn(t, feedback)` is called for each arrival at the end of round t, except in the last round.

    So does `record()`, if there is one. It returns a dictionary of numbers to store at each checkpoint.
    """

    python_methods = (*Compiled.python_methods, "reserve", *_OPTIONAL_METHODS)

    # The loop reads these three from a plain learner too; see plain_counts.py.
    patience: float = float("inf")  # the loop discards the feedback of a round whose delay is above this
    skipped: int = 0  # the number of rounds that the learner has skipped by itself
    restarts: int = 0  # the number of times that it has started afresh

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        learner = super().__new__(cls)  # compiled code sees only the attributes of the instance
        learner.patience, learner.skipped, learner.restarts = float(cls.patience), cls.skipped, cls.restarts
        return learner

    def reserve(self, t: int, rounds: int) -> None:
        """Makes room for `rounds` more rounds after round t. It runs in Python, so it may grow tables."""

    if TYPE_CHECKING:
        act: Any
        learn: Any


class Contract(Declarations):
    """What one learner's class declares, with the default for each attribute that it does not set.

    `compiled` says whether it is a `Learner`, and `methods` names the `OptionalMethods` that it defines.
    """

    def __init__(self, cls: type) -> None:
        self._cls, self.compiled = cls, issubclass(cls, Learner)

    @property
    def methods(self) -> set[str]:
        return {name for name in _OPTIONAL_METHODS if callable(getattr(self._cls, name, None))}

    @property
    def has_record(self) -> bool:
        """Whether it has `record()`. A method of that name that takes arguments is not called."""
        method = getattr(self._cls, "record", None)
        return isinstance(method, FunctionType) and unwrap(method).__code__.co_argcount == 1


def _declared(name: str) -> property:
    """Reads one declaration when it is asked for, since a sweep makes many contracts for each cell."""
    default = getattr(Declarations, name)
    if name == "cost":
        return property(lambda self: self._cls.cost if self.compiled else PLAIN_COST)
    return property(lambda self: getattr(self._cls, name, default))


for _name in get_annotations(Declarations):
    setattr(Contract, _name, _declared(_name))
