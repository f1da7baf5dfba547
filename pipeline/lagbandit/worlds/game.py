"""A game is an environment and its delays, checked, with the facts that follow from them."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from math import log, sqrt
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from lagbandit import limits
from lagbandit.worlds.compiled_world import Block
from lagbandit.worlds.delay_laws import ArmLaws, Empirical, Fixed, Law
from lagbandit.worlds.delay_statistics import Thresholds, inverse_cdf
from lagbandit.worlds.environment import Environment, Losses, SharedTable, check_switches
from lagbandit.worlds.game_delays import GameDelays
from lagbandit.worlds.kind import WorldKind
from lagbandit.worlds.loss_statistics import LossStatistics


class Game:
    """What the loop plays, and what a learner's theorem reads.

    `delays` are T numbers, T x K, or another game's `GameDelays`. Where they depend on the play,
    `self.delays` and the facts that follow are of each round's longest.
    `laws` are the arms' laws, if the delays are drawn from laws.
    `own_delays(seed)` draws the delays of a seed that has its own, and `delays` are then the first seed's.
    If it draws them from `delay_law`, `own_rng(seed)` gives the generator that it uses.
    `switches` is the most that the comparator may make, which needs a shared table.
    """

    def __init__(
        self,
        arms: int,
        horizon: int,
        losses: Environment | Losses,
        delays: ArrayLike | GameDelays,
        checkpoints: int | Sequence[int] = 1,
        laws: Sequence[Law] | ArmLaws | None = None,
        own_delays: Callable[[int], Any] | None = None,
        own_rng: Callable[[int], np.random.Generator] | None = None,
        switches: int = 0,
    ) -> None:
        self.arms, self.horizon, self.own_delays, self.own_rng = arms, horizon, own_delays, own_rng
        self.environment = environment = losses if isinstance(losses, Environment) else SharedTable(losses)
        rounds = log_spaced(horizon, checkpoints) if isinstance(checkpoints, int) else checkpoints
        self.checkpoints = np.array(rounds)
        self._laws, self.iid_delays = laws, laws is not None
        self.arm_laws = laws if isinstance(laws, ArmLaws) else None
        self._take(delays)

        self._set_comparator(switches)
        self.means, self.context_size = environment.means, environment.context_size
        self.gaps = None if self.means is None else self.means - self.means.min()
        self.conversion_window = horizon if environment.window is None else min(horizon, environment.window)
        self.kind = WorldKind.of(
            environment, arms, self._delay_traits(), own_delays is not None, self.iid_delays
        )
        self.traits, self.policy_count = self.kind.traits, self.kind.policy_count

    def _set_comparator(self, switches: int) -> None:
        check_switches(self.environment, self.arms, self.horizon, switches)
        self.comparator_switches = switches
        self.measure = "best_sequence" if switches else self.environment.measure

    def _take(self, delays: ArrayLike | GameDelays) -> None:
        if not isinstance(delays, GameDelays):
            delays = GameDelays(delays, self.arms, self.horizon, self._laws)
        self.checked_delays: GameDelays = delays
        self.delays, self.delay_table = delays.by_round, delays.table
        self.total_delay: float = delays.total  # whole, except in `with_expected_delay`
        self.max_delay = delays.longest

    def _delay_traits(self) -> frozenset[str]:
        if self.arm_laws is not None:
            return self.arm_laws.traits
        return frozenset(() if self.delay_table is None else {"delays_by_arm"})

    def of_seed(self, seed: int) -> "Game":
        """Returns the game with this seed's own delays."""
        if self.own_delays is None or seed == 0:
            return self
        return self.with_delays(self.own_delays(seed))

    def own_delay_source(self, seed: int) -> Callable[[int], np.ndarray]:
        """Returns a function that draws the next so many of this seed's own delays, from `delay_law`."""
        assert self.own_rng is not None
        return partial(self.delay_law.draw, self.own_rng(seed))

    def with_delays(self, delays: np.ndarray) -> "Game":
        game = copy(self)
        if not self.iid_delays:
            vars(game).pop("delay_laws", None)
        game._take(delays)
        return game

    def with_switches(self, switches: int) -> "Game":
        game = copy(self)
        vars(game).pop("losses", None)
        game._set_comparator(switches)
        return game

    def with_expected_delay(self) -> "Game":
        """Returns the game that a bound is stated for. If delays are drawn by the arm played, D is E D+."""
        if not self.draws_by_arm:
            return self
        expected, game = self._expected_total_delay, copy(self)
        game.total_delay = expected
        return game

    @cached_property
    def _expected_total_delay(self) -> float:
        tail = 1 - self._longest_cdf
        return float((tail * np.arange(len(tail), 0, -1)).sum())

    def draw_longest(self, rng: np.random.Generator) -> np.ndarray:
        """Draws each round's longest delay again, where delays are drawn by the arm played."""
        return inverse_cdf(self._longest_cdf, rng.random(self.horizon))

    @cached_property
    def _longest_cdf(self) -> np.ndarray:
        return cast(ArmLaws, self.arm_laws).longest_cdf(self.horizon - 1)

    @property
    def draws_by_arm(self) -> bool:
        """Whether each delay is drawn at random as the game goes, from a law that depends on the play."""
        laws = () if self.arm_laws is None else self.arm_laws.low + self.arm_laws.high
        return not all(isinstance(law, Fixed) for law in laws)

    @property
    def delays_vary(self) -> bool:
        """Whether the facts of the delays, such as d_max, differ from run to run."""
        by_world = self.environment.sets_delays and self.environment.losses_vary
        return self.own_delays is not None or self.draws_by_arm or by_world

    @property
    def shared(self) -> bool:
        """Whether only the learner's own draws can set two seeds apart."""
        return not self.environment.own_draws and not self.draws_by_arm

    @cached_property
    def high_loss_shares(self) -> np.ndarray:
        """For each arm, the probability that its loss is at least 1/2."""
        return self.environment.high_loss_shares(self)

    @cached_property
    def delay_laws(self) -> Sequence[Law]:
        """Each arm's law, whatever its loss. Where no law was given, it is that of the game's own delays."""
        if isinstance(self._laws, ArmLaws):
            laws = self._laws
            return laws.low if laws.low == laws.high else laws.marginals(self.high_loss_shares.tolist())
        if self._laws is not None:
            return self._laws
        given = np.asarray(self.checked_delays.given)
        return [Empirical(given)] * self.arms if given.ndim == 1 else list(map(Empirical, given.T))

    @property
    def delay_law(self) -> Law:
        return self.delay_laws[0]

    @cached_property
    def policies(self) -> np.ndarray:
        """By context and policy, a distribution over the arms. With no class, each arm is a policy."""
        if self.environment.policies is not None:
            return self.environment.policies
        limits.refuse_above(limits.POLICY_ENTRIES, self.arms**2, "The size of the advice, arms x arms,")
        return np.eye(self.arms)[None]

    @property
    def longest_possible_delay(self) -> int:
        """`max_delay`, unless the delays are drawn as the game goes."""
        if self.environment.sets_delays:
            return self.horizon
        if self.arm_laws is None:
            return self.max_delay
        return int(min(self.horizon, max(law.longest for law in self.arm_laws.low + self.arm_laws.high)))

    @property
    def longest_delay_of_any_seed(self) -> int:
        """`longest_useful_delay`, unless each seed draws its own delays."""
        if self.own_delays is None:
            return self.longest_useful_delay
        return int(min(self.horizon, self.delay_law.longest)) if self.iid_delays else self.horizon

    @property
    def outstanding(self) -> np.ndarray:
        return self.checked_delays.outstanding

    @property
    def stability_span(self) -> int:
        return self.checked_delays.stability_span

    @property
    def longest_useful_delay(self) -> int:
        if "delays_by_arm" in self.traits:
            return self.longest_possible_delay
        return self.checked_delays.longest_useful

    @property
    def thresholds(self) -> Thresholds:
        return self.checked_delays.thresholds

    @cached_property
    def losses(self) -> LossStatistics:
        return self.environment.statistics(self)

    @cached_property
    def squared_loss(self) -> float:
        return float(self.losses.squares.sum())

    @property
    def rate(self) -> float:
        return sqrt((self.arms * self.horizon + self.total_delay) * log(self.arms))

    @property
    def oracle_rate(self) -> float:
        return self.thresholds.oracle.objective + self.arms * log(self.arms)

    @property
    def max_outstanding(self) -> int:
        return self.checked_delays.max_outstanding

    @property
    def skipping_cost(self) -> float:
        return self.thresholds.skipping_cost

    def blocks(self) -> Iterable[Block]:
        return self.environment.blocks(self)


@lru_cache(64)
def log_spaced(horizon: int, count: int) -> np.ndarray:
    """Returns `count` distinct rounds that end with T, or every round if there are no more than that."""
    rounds, last = [], 0
    for left in range(min(count, horizon), 1, -1):
        evenly = round(last * (horizon / max(last, 1)) ** (1 / left))
        last = min(max(last + 1, evenly), horizon - left + 1)
        rounds.append(last)
    return np.array([*rounds, horizon])
