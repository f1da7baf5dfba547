"""The contract between the loop and a compiled learner. docs/plugins.md teaches it."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from lagbandit.jit.lanes import Vector
from lagbandit.jit.packing import Compiled
from lagbandit.jit.table import Table

Play = tuple[Table, Vector]  # a weight for each arm, and their sum


class Terms(NamedTuple):
    """A bound, as the sum of its parts. In `sharp`, each has a value for every checkpoint."""

    skipped: Any = 0.0
    penalty: Any = 0.0  # ln K / eta, or the range of the regulariser
    variance: Any = 0.0
    delay: Any = 0.0
    other: Any = 0.0


class Guarantee(NamedTuple):
    """A bound, and what it is about. A bare number or `Terms` has these defaults."""

    bound: Terms | float
    measure: str = "best_arm"  # the measure of regret; see problems/setting.py
    probability: float | None = None  # that one run's realised regret meets it; None bounds the expectation
    covers: tuple[str, ...] = ()  # the traits of a world that it allows for, such as "delays_by_arm"
    orders: tuple[str, ...] = ()  # of "rate", "oracle_rate" and "ln(T)", those that it proves as T grows


class NotApplicable(Exception):
    """An assumption of the bound fails. The message names it."""


class Learner(Compiled):
    """`__init__` runs in Python and names the facts that the learner may know. Two methods run compiled:

    `act(t)` returns a `Play`; some feedback models add the delay, the context or the advice.
    `learn(t, feedback)` is called for each arrival at the end of round t, except in the last round.

    `theorem(game)` and `sharp(game)`, if present, run in Python on an instance that never plays.
    """

    feedback: ClassVar[str] = "timestamped"
    cost: ClassVar[float] = 1.0  # time for a round, relative to Exp3: the scheduler's estimate
    tables_per_outstanding: ClassVar[int] = 0  # the same for memory
    results_revision: ClassVar[int] = 1  # like cell.py's REVISION, for this learner's cells alone
    one_seed = False  # whether it must run one seed at a time, and so may branch on its lanes
    accepts: ClassVar[tuple[str, ...]] = ()  # the traits that it can play under, of those that others cannot

    patience: float  # the loop discards the feedback of a round whose delay is above this
    skipped: int  # rounds that the learner has given up on by itself
    restarts: int

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        learner = super().__new__(cls)
        learner.patience, learner.skipped, learner.restarts = float("inf"), 0, 0
        return learner

    def reserve(self, t: int, rounds: int) -> None:
        """Runs in Python after round t, before `rounds` more: the place to grow tables."""

    if TYPE_CHECKING:
        act: Any
        learn: Any
