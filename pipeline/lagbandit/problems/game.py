"""A setting and its delays, checked, with the facts that follow from them."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from math import log, sqrt
from typing import Any

import numpy as np

from lagbandit import limits
from lagbandit.errors import InputError
from lagbandit.problems import delay_statistics
from lagbandit.problems.laws import ArmLaws, Empirical, Fixed, Law
from lagbandit.problems.loss_statistics import LossStatistics
from lagbandit.problems.losses import spans
from lagbandit.problems.setting import Block, Losses, Setting, SharedTable

_FROM_DELAYS = (
    "outstanding",
    "stability_span",
    "longest_useful_delay",
    "thresholds",
    "oracle_rate",
    "delay_laws",
)


class Game:
    """What the loop plays, and what a learner's theorem reads.

    `delays` are T numbers, or T x K. Where they depend on the play, `self.delays` and the facts that follow
    are of each round's longest. `laws` are the arms' laws, if the delays are drawn from laws.
    `own_delays(seed)` draws the delays of a seed that has its own, and `delays` are then the first seed's.
    """

    def __init__(
        self,
        arms: int,
        horizon: int,
        losses: Setting | Losses,
        delays: Any,
        checkpoints: int | Sequence[int] = 1,
        laws: Sequence[Law] | ArmLaws | None = None,
        window: int | None = None,
        own_delays: Callable[[int], Any] | None = None,
    ) -> None:
        self.arms, self.horizon, self.own_delays = arms, horizon, own_delays
        self.setting = setting = losses if isinstance(losses, Setting) else SharedTable(losses)
        self.checkpoints = (
            log_spaced(horizon, checkpoints) if isinstance(checkpoints, int) else np.array(checkpoints)
        )
        self._laws, self.iid_delays = laws, laws is not None
        self.arm_laws = laws if isinstance(laws, ArmLaws) else None
        self._take(delays)

        self.measure, self.means, self.context_size = setting.measure, setting.means, setting.context_size
        self.gaps = None if self.means is None else self.means - self.means.min()
        self.policy_count = arms if setting.policies is None else setting.policies.shape[1]
        self.conversion_window = min(each for each in (horizon, window, setting.window) if each is not None)
        self.traits = setting.traits | self._delay_traits()

    def _take(self, delays: Any) -> None:
        clipped, self._given = clip(delays, self.horizon, self.arms), delays if self._laws is None else None
        self.delay_table = clipped if clipped.ndim == 2 else None
        self.delays = clipped.max(axis=1) if clipped.ndim == 2 else clipped
        self.total_delay, self.max_delay = int(self.delays.sum(dtype=np.int64)), int(self.delays.max())

    def _delay_traits(self) -> set[str]:
        laws = self.arm_laws
        if laws is not None and laws.low != laws.high:
            return {"delays_by_arm", "delays_by_loss"}
        if self.setting.sets_delays and "conversions" not in self.setting.traits:
            return {"delays_by_arm", "delays_by_loss"}
        return set() if laws is None and self.delay_table is None else {"delays_by_arm"}

    def of_seed(self, seed: int) -> "Game":
        """The game with this seed's delays."""
        if self.own_delays is None or seed == 0:
            return self
        game = copy(self)
        for name in _FROM_DELAYS:
            vars(game).pop(name, None)
        game._take(self.own_delays(seed))
        return game

    @property
    def one_seed(self) -> bool:
        """Whether seeds can differ in when their feedback arrives, or in what they are shown."""
        return self.setting.one_seed or self.own_delays is not None or "delays_by_arm" in self.traits

    @property
    def shared(self) -> bool:
        """Whether only the learner's own draws can set two seeds apart."""
        laws = () if self.arm_laws is None else self.arm_laws.low + self.arm_laws.high
        return not self.setting.own_draws and all(isinstance(law, Fixed) for law in laws)

    @cached_property
    def delay_laws(self) -> Sequence[Law]:
        """Each arm's law, whatever its loss. Where no law was given, it is that of the game's own delays."""
        if isinstance(self._laws, ArmLaws):
            return self._laws.marginals([0.5] * self.arms if self.means is None else self.means.tolist())
        if self._laws is not None:
            return self._laws
        given = np.asarray(self._given)
        return [Empirical(given)] * self.arms if given.ndim == 1 else list(map(Empirical, given.T))

    @property
    def delay_law(self) -> Law:
        return self.delay_laws[0]

    @cached_property
    def policies(self) -> np.ndarray:
        """By situation and policy, a distribution over the arms. With no class, each arm is a policy."""
        if self.setting.policies is not None:
            return self.setting.policies
        limits.refuse_above(limits.POLICY_ENTRIES, self.arms**2, "The size of the advice, arms x arms,")
        return np.eye(self.arms)[None]

    @property
    def longest_possible_delay(self) -> int:
        """`max_delay`, unless the delays are drawn as the game goes."""
        if self.setting.sets_delays:
            return self.horizon
        if self.arm_laws is None:
            return self.max_delay
        return int(min(self.horizon, max(law.longest for law in self.arm_laws.low + self.arm_laws.high)))

    @cached_property
    def outstanding(self) -> np.ndarray:
        return delay_statistics.outstanding(self.delays)

    @cached_property
    def stability_span(self) -> int:
        return delay_statistics.stability_span(self.delays, self.outstanding)

    @cached_property
    def longest_useful_delay(self) -> int:
        if "delays_by_arm" in self.traits:
            return self.longest_possible_delay
        return delay_statistics.longest_useful(self.delays)

    @cached_property
    def thresholds(self) -> delay_statistics.Thresholds:
        return delay_statistics.Thresholds(self.delays, self.arms)

    @cached_property
    def losses(self) -> LossStatistics:
        return self.setting.statistics(self)

    @cached_property
    def squared_loss(self) -> float:
        return float(self.losses.squares.sum())

    @property
    def rate(self) -> float:
        return sqrt((self.arms * self.horizon + self.total_delay) * log(self.arms))

    @cached_property
    def oracle_rate(self) -> float:
        return self.thresholds.best().objective + self.arms * log(self.arms)

    @property
    def max_outstanding(self) -> int:
        return int(self.outstanding.max())

    @property
    def skipping_cost(self) -> float:
        return sum(self.thresholds.cheapest_skipping())

    def blocks(self) -> Iterable[Block]:
        return self.setting.blocks(self)


def clip(delays: Any, horizon: int, arms: int | None = None) -> np.ndarray:
    """Each delay, checked and cut to T - t. Infinity is feedback that never comes."""
    given = np.asarray(delays)
    if given.shape not in ((horizon,), (horizon, arms)) or given.dtype.kind not in "iuf":
        found = f"{given.dtype} of shape {given.shape}"
        raise InputError(
            f"Delays must be {horizon:,} numbers, one for each round, or a table of them with a column for "
            f"each arm, not {found}."
        )
    clipped = np.empty_like(given, np.int32, order="C")
    for rows in spans(given[0].size, horizon):
        part = given[rows.start : rows.stop]
        check_delays(part, rows.start)
        left = np.arange(horizon - rows.start - 1, horizon - rows.stop - 1, -1)
        clipped[rows.start : rows.stop] = np.minimum(part.T, left).T
    return clipped


def check_delays(delays: np.ndarray, rows_before: int) -> None:
    valid = (delays >= 0) & (delays == np.floor(delays)) if delays.dtype.kind == "f" else delays >= 0
    if not valid.all():
        place = np.unravel_index(valid.argmin(), valid.shape)
        raise InputError(
            f"The delay in row {rows_before + place[0] + 1} is {delays[place]}. A delay is a whole "
            "number of rounds, 0 or more, or infinity for feedback that never comes."
        )


def log_spaced(horizon: int, count: int) -> np.ndarray:
    """`count` distinct rounds that end with T, or every round if there are no more than that."""
    rounds = [0]
    for left in range(min(count, horizon), 1, -1):
        last = rounds[-1]
        rounds.append(
            min(max(last + 1, round(last * (horizon / max(last, 1)) ** (1 / left))), horizon - left + 1)
        )
    return np.array([*rounds[1:], horizon])
