"""Plays a user's `World`: checks the rounds that it writes, and hands them to the compiled loop."""

from collections.abc import Callable
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lagbandit import validate
from lagbandit.errors import InputError
from lagbandit.jit.coins import Coins
from lagbandit.regret import MEASURES
from lagbandit.worlds.compiled_python_world import CompiledPythonWorld
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.environment import Environment
from lagbandit.worlds.game import Game
from lagbandit.worlds.game_delays import check_delays
from lagbandit.worlds.loss_statistics import LossStatistics
from lagbandit.worlds.world import Rounds, World


class CheckedRounds(NamedTuple):
    """Some rounds, with a row for each."""

    losses: np.ndarray
    costs: np.ndarray  # the means, or else the losses
    contexts: np.ndarray
    context_indices: np.ndarray  # all 0 unless the world has policies
    delays: np.ndarray  # by arm; no columns unless the world sets them


class Survey(NamedTuple):
    """What the first seed's world shows under uniform play."""

    totals: np.ndarray  # of the costs, by context and arm
    least: float  # each round's least cost, summed
    most: float
    longest: np.ndarray  # each round's longest delay
    high_losses: np.ndarray  # for each arm, how many are at least 1/2


class PythonWorld(Environment):
    """The environment of a `World`. `make(seed)` gives the instance of each seed."""

    one_seed = True

    def __init__(
        self, name: str, make: Callable[[int], World], arms: int, horizon: int, random: bool
    ) -> None:
        self.name, self.make, self.arms, self.horizon, self.own_draws = name, make, arms, horizon, random
        world = make(0)
        self.measure = validate.choice(
            f"measure of losses={name}", world.measure, MEASURES.keys() - {"best_sequence"}
        )
        self.traits = frozenset(trait for trait in ("reactive", "unbounded") if getattr(world, trait))
        self.losses_vary = random or "reactive" in self.traits
        self.sets_delays = type(world).sets_delays  # the cell builder reads it from the class
        self.context_size = validate.count(f"The context_size of losses={name}", world.context_size)
        if world.policies is not None:
            self.policies, self.context_size = self._distributions(np.asarray(world.policies)), 1
        elif self.measure == "best_policy":
            raise InputError(f"losses={name} measures regret against the best policy, but has no `policies`.")
        self.context_count = 1 if self.policies is None else len(self.policies)
        first, again = (WorldRun(self, 0).take(1000, np.zeros(0, int)) for _ in range(2))
        if not all(map(np.array_equal, first, again)):
            raise InputError(f"losses={name} gave two different results. It may draw only from its `rng`.")
        self.round_nanoseconds = 30 * arms + 60_000 / len(first.losses)  # each call of `rounds` has a cost
        if self.measure == "pseudo":
            self.means = first.costs[0].copy()

    def compiled(self, game: Game, seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
        return CompiledPythonWorld(game, WorldRun(self, seeds.start))

    def delays(self) -> np.ndarray:
        return self.survey.longest

    def _distributions(self, policies: np.ndarray) -> np.ndarray:
        if policies.ndim == 2:
            policies = policies[..., None] == np.arange(self.arms)
        shaped = policies.ndim == 3 and policies.shape[2] == self.arms and policies.size
        if not (shaped and (policies >= 0).all() and np.allclose(policies.sum(axis=2), 1)):
            raise InputError(
                f"The policies of losses={self.name} need a row for each policy and a column for each "
                f"context, which holds an arm from 0 to {self.arms - 1} or {self.arms} probabilities."
            )
        return np.ascontiguousarray(policies.swapaxes(0, 1), float)

    @cached_property
    def survey(self) -> Survey:
        run, rng, played = WorldRun(self, 0), np.random.default_rng(0), np.zeros(0, int)
        totals, least, most = np.zeros((self.context_count, self.arms)), 0.0, 0.0
        while run.t < self.horizon:
            rounds = run.take(self.horizon, played)
            played = rng.integers(self.arms, size=len(rounds.costs))
            for arm in range(self.arms):
                totals[:, arm] += np.bincount(
                    rounds.context_indices, rounds.costs[:, arm], self.context_count
                )
            least, most = least + rounds.costs.min(axis=1).sum(), most + rounds.costs.max(axis=1).sum()
        return Survey(totals, least, most, run.longest_delays, run.high_losses)

    def high_loss_shares(self, game: Game) -> np.ndarray:
        return self.survey.high_losses / self.horizon

    def statistics(self, game: Game) -> LossStatistics:
        """Returns those of one draw of the world. The squares and the range of regret cover every draw."""
        totals, best = self.survey.totals, self.survey.least
        if self.measure == "best_policy":
            best = np.einsum("si,sji->j", totals, game.policies).min()
        elif self.measure != "best_per_round":
            best = totals.sum(axis=0).min()
        least_regret, worst_regret = self._regret_range(float(best))
        return LossStatistics(
            squares=np.full(self.horizon, float(self.arms)),
            leaders=np.array([totals.sum(axis=0).argmin()]),
            best=np.array([best]),
            uniform_regret=float(totals.sum() / self.arms - best),
            least_regret=least_regret,
            worst_regret=worst_regret,
        )

    def _regret_range(self, best: float) -> tuple[float, float]:
        """Returns the least and the most regret. The survey has them only if all runs share their costs."""
        never_negative = MEASURES[self.measure].never_negative
        if "unbounded" in self.traits:
            return 0.0 if never_negative else -inf, inf
        if self.measure == "pseudo" or not self.losses_vary:
            return float(self.survey.least - best), float(self.survey.most - best)
        return 0.0 if never_negative else -float(self.horizon), float(self.horizon)


class WorldRun:
    """One seed's world, and what it has shown so far."""

    def __init__(self, environment: PythonWorld, seed: int) -> None:
        self.environment, self.world, self.t = environment, environment.make(seed), 0  # the rounds taken
        self.rest: CheckedRounds | None = None
        self.played: list[np.ndarray] = []
        rounds = environment.horizon if environment.sets_delays else 0
        self.longest_delays = np.zeros(rounds, np.int32)
        self.high_losses = np.zeros(environment.arms)  # for each arm, how many were at least 1/2

    def take(self, limit: int, played: np.ndarray) -> CheckedRounds:
        """Returns at most `limit` more rounds. `played` are the arms of the rounds that were taken last."""
        if self.world.reactive:
            self.played.append(played.copy())
        if self.rest is None:
            shown = np.concatenate(self.played) if self.world.reactive else None
            self.rest, self.played = self._checked(self.world.rounds(self.t + 1, shown)), []
        rounds, self.rest = self.rest, None
        if len(rounds.losses) > limit:
            self.rest = CheckedRounds(*(column[limit:] for column in rounds))
            rounds = CheckedRounds(*(column[:limit] for column in rounds))
        if self.environment.sets_delays:
            self.longest_delays[self.t : self.t + len(rounds.losses)] = rounds.delays.max(axis=1)
        self.high_losses += (rounds.losses >= 0.5).sum(axis=0)
        self.t += len(rounds.losses)
        return rounds

    def _checked(self, rounds: Rounds) -> CheckedRounds:
        if not isinstance(rounds, Rounds):
            raise self._error(f"`rounds` must return lagbandit.Rounds, not {type(rounds).__name__}")
        environment, arms = self.environment, self.environment.arms
        count = max(1, len(rounds.losses) if np.ndim(rounds.losses) == 2 else 1)  # type: ignore[arg-type]
        losses = costs = self._losses("losses", rounds.losses, count)
        if rounds.means is not None:
            means = (
                np.broadcast_to(rounds.means, losses.shape)
                if np.shape(rounds.means) == (arms,)
                else rounds.means
            )
            costs = self._losses("means", means, count)
        if environment.measure == "pseudo":
            fixed = costs[0] if environment.means is None else environment.means
            if rounds.means is None or (costs != fixed).any():
                raise self._error("pseudo-regret needs `means`, the same in every round and for every seed")
        columns = losses, costs, *self._contexts(rounds.contexts, count), self._delays(rounds.delays, count)
        return CheckedRounds(*(column[: environment.horizon - self.t] for column in columns))

    def _losses(self, field: str, given: ArrayLike, count: int) -> np.ndarray:
        values = self._shaped(field, given, (count, self.environment.arms))
        if not self.world.unbounded and not 0 <= values.min() <= values.max() <= 1:
            raise self._error(f"`{field}` must lie in [0, 1], unless the world sets unbounded = True")
        return values

    def _contexts(self, given: ArrayLike | None, count: int) -> tuple[np.ndarray, np.ndarray]:
        environment = self.environment
        if environment.policies is not None:
            numbers = self._shaped("contexts", given, (count,))
            if not np.isin(numbers, np.arange(environment.context_count)).all():
                raise self._error(
                    f"`contexts` must be whole numbers from 0 to {environment.context_count - 1}"
                )
            return (numbers[:, None] + 0.5) / environment.context_count, numbers.astype(np.int64)
        if given is None and not environment.context_size:
            return np.zeros((count, 0)), np.zeros(count, np.int64)
        contexts = self._shaped("contexts", given, (count, environment.context_size))
        if not ((contexts >= 0) & (contexts <= 1)).all():
            raise self._error("`contexts` must lie in [0, 1]")
        return contexts, np.zeros(count, np.int64)

    def _delays(self, given: ArrayLike | None, count: int) -> np.ndarray:
        if (given is not None) != self.environment.sets_delays:
            raise self._error("`delays` must be given if the world has sets_delays = True, and only then")
        if given is None:
            return np.zeros((count, 0))
        shape = count, self.environment.arms
        delays = self._shaped("delays", given, shape if np.ndim(given) == 2 else shape[:1], finite=False)
        check_delays(delays, self.t)
        return np.broadcast_to(np.minimum(delays, self.environment.horizon).reshape(count, -1), shape)

    def _shaped(
        self, field: str, given: ArrayLike | None, shape: tuple[int, ...], finite: bool = True
    ) -> np.ndarray:
        values = np.asarray(given)
        if values.shape != shape or values.dtype.kind not in "biuf":
            found = "None" if given is None else f"{values.dtype} of shape {values.shape}"
            raise self._error(f"`{field}` must be numbers of shape {shape}, not {found}")
        if finite and not np.isfinite(values).all():
            raise self._error(f"`{field}` must be finite")
        return values.astype(float, copy=False)

    def _error(self, fault: str) -> InputError:
        return InputError(f"losses={self.environment.name}, from round {self.t + 1}: {fault}.")
