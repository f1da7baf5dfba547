"""A wrapper is a learner that holds another, its base. The user may choose any learner as the base."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from lagbandit.cell import facts_of
from lagbandit.engine.compatibility import check_learner, knowledge_of
from lagbandit.engine.contract import Contract, Guarantee, Learner, NotApplicable, as_guarantee
from lagbandit.engine.feedback_models import FEEDBACK_MODELS, FeedbackModel, model_of
from lagbandit.engine.undelayed import UndelayedAdapter
from lagbandit.errors import InputError
from lagbandit.jit.coins import Coins
from lagbandit.jit.guards import is_built_in
from lagbandit.jit.object_pool import ObjectPool
from lagbandit.worlds.delay_laws import Fixed
from lagbandit.worlds.game import Game
from lagbandit.worlds.loss_statistics import LossStatistics
from lagbandit.worlds.random_streams import Stream

if TYPE_CHECKING:
    from lagbandit.engine.simulation import Simulation

NO_DELAY = {"total_delay": 0, "max_delay": 0, "stability_span": 0, "delay_law": Fixed(0)}


class Wrapper(Learner):
    """The base class of wrappers. If the user chooses a base, `__init__` receives a `Base` as `base`.

    If the feedback model gives `act` a second argument, `act_on(t, shown)` is called in place of `act(t)`.
    """

    base_class: ClassVar[type | None] = None

    @classmethod
    @lru_cache(128)
    def around(cls, base: type) -> type[Self]:
        """Returns a subclass that wraps this base, and whose declarations allow for the base's."""
        check_learner(getattr(base, "__name__", repr(base)), base)
        model, inner = FEEDBACK_MODELS[cls.feedback_for(model_of(base))], Contract(base)
        withheld = NO_DELAY if cls.removes_delay else {}
        members = {
            "__module__": cls.__module__,
            "__doc__": cls.__doc__,
            "base_class": base,
            "base_knows": tuple(fact for fact in knowledge_of(base) if fact not in withheld),
            "feedback": model.name,
            "accepts": inner.accepts,
            "cost": cls.cost + inner.cost,
            "tables_per_outstanding": cls.tables_per_outstanding + inner.tables_per_outstanding,
            "rate_parameter": None,  # the wrapper's own belongs to its default base
            "assumes_fixed_means": cls.assumes_fixed_means or inner.assumes_fixed_means,
        }
        return type(cls.__name__, (cls,), members | ({"act": cls.act_on} if model.act_argument else {}))

    @classmethod
    def feedback_for(cls, base_model: FeedbackModel) -> str:
        """Returns the name of the model that the wrapper needs for such a base, or raises `InputError`."""
        return base_model.name

    if TYPE_CHECKING:
        act_on: Any


@dataclass(frozen=True)
class Base:
    """The base that the user chose. It makes instances for the wrapper's seeds, and gives their bounds."""

    simulation: Simulation
    seeds: range
    made: list[Any] = field(default_factory=list, compare=False)  # the latest instance with the number 0

    @property
    def built_in(self) -> bool:
        return is_built_in(self.simulation.cls)

    def make(self, number: int = 0) -> Learner:
        """Returns an instance. Number 0 has the random numbers of the base alone, and others their own."""
        simulation = self.simulation
        if number:
            simulation = replace(simulation, copy_numbers=(*simulation.copy_numbers, number))
        learner = simulation.compiled(self.seeds)
        if not number:
            self.made[:] = [learner]
        return learner

    def guarantee(self, method: str, game: Game, *more: float) -> Guarantee:
        """Returns what the base's method of this name states, or raises `NotApplicable`."""
        if method not in Contract(self.simulation.cls).methods:
            raise NotApplicable(f"Its base states no `{method}`.")
        try:
            promised = as_guarantee(getattr(self.simulation.build(), method)(game, *more))
        except NotApplicable as failed:
            raise NotApplicable(f"Its base has no bound here. {failed}") from None
        if promised is None:
            raise NotApplicable("Its base says that its bound does not apply here.")
        return promised

    def tuning(self) -> dict[str, float]:
        """Returns what `tuning` now returns for the instance that was made, or else for a new one."""
        if self.made and "tuning" in Contract(self.simulation.cls).methods:
            return self.made[0].tuning()
        return self.simulation.tuning()

    def within(self, longest_delay: int) -> Base:
        """Returns the base for a wrapper that drops any longer delay. Its facts are then upper bounds."""
        caps = {
            "max_delay": longest_delay,
            "stability_span": 2 * longest_delay,
            "total_delay": self.simulation.game.horizon * longest_delay,
            "conversion_window": longest_delay,
        }
        asked = caps.keys() & facts_of(self.simulation.cls)
        return self._with_facts(**{fact: min(caps[fact], self.simulation.fact(fact)) for fact in asked})

    def without_delay(self) -> UndelayedBase:
        """Returns the base for a wrapper that gives it each feedback before its next play."""
        return UndelayedBase(self._with_facts(**NO_DELAY))

    def _with_facts(self, **facts: object) -> Base:
        replaced = self.simulation.replaced_facts | facts
        return replace(self, simulation=replace(self.simulation, replaced_facts=replaced))


@dataclass(frozen=True)
class UndelayedBase:
    """A base that is told that there is no delay, and whose instances count their own rounds."""

    base: Base

    def make(self, number: int = 0) -> UndelayedAdapter:
        """Returns an instance, inside the adapter for its feedback model."""
        model = model_of(self.base.simulation.cls)
        if model.undelayed_adapter is None:
            raise InputError(f"A base with {model.name} feedback cannot play as if there were no delay.")
        return model.undelayed_adapter(self.base.make(number))

    def copies(self) -> ObjectPool[UndelayedAdapter]:
        """Returns a pool that makes an instance whenever compiled code asks for a new one."""
        return ObjectPool(self.make, UndelayedAdapter.reserve)

    def coins(self) -> Coins:
        """Returns the random numbers that the loop would draw the base's arms with, if it played alone."""
        return self.base.simulation.coins(Stream.ARMS, self.base.seeds)

    def guarantee(self, game: Game, rounds: float) -> Guarantee:
        """Returns a bound on the base's expected regret over any T or fewer of the game's rounds.

        This is the base's `bound_after(game, rounds)` if it has that method, and otherwise its `theorem`.
        """
        cls, undelayed_game = self.base.simulation.cls, _GameWithoutDelay(game)
        if "squared_loss" in facts_of(cls):
            undelayed_game.losses  # noqa: B018  # a base that is tuned to the losses depends on them too
        if "bound_after" in Contract(cls).methods:
            promised = self.base.guarantee("bound_after", undelayed_game, rounds)
        else:
            promised = self.base.guarantee("theorem", undelayed_game)
        if promised.probability is not None:
            raise NotApplicable("Its base's bound is on one run, and the reduction is about the mean.")
        return promised

    def tuning(self) -> dict[str, float]:
        """Returns the values that the base chose for its parameters."""
        return self.base.tuning()


class _GameWithoutDelay(Game):
    """The game as an undelayed base sees it. A bound may read the losses only if they are independent."""

    def __init__(self, game: Game) -> None:
        environment, delays = copy(game.environment), np.broadcast_to(0, game.horizon)
        super().__init__(game.arms, game.horizon, environment, delays, laws=[Fixed(0)] * game.arms)
        self._game = game

    @cached_property
    def losses(self) -> LossStatistics:
        if self.measure != "pseudo":
            raise NotApplicable("It depends on the losses, of which the base meets only some.")
        return self._game.losses
