"""Learners that hold another, which the user chooses: built-in or not, plain or compiled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from lagbandit.cell import facts_of
from lagbandit.engine.compatibility import check_learner, feedback_of, knowledge_of
from lagbandit.engine.contract import Guarantee, Learner, NotApplicable
from lagbandit.jit.coins import Coins
from lagbandit.worlds.game import Game
from lagbandit.worlds.streams import Stream

if TYPE_CHECKING:
    from lagbandit.engine.simulation import Simulation

SHOWN_FIRST = ("announced", "contextual", "advice")  # the models in which `act` has a second argument
PLAIN_COST = 1500.0  # of a plain learner, on the scale of `Learner.cost`


class Wrapper(Learner):
    """`around` gives the class that holds a given base. Its `__init__` then gets a `Base` as `base`.

    Where the feedback model shows something before each play, `act_on(t, shown)` stands in for `act(t)`.
    """

    base_class: ClassVar[type | None] = None
    hides: ClassVar[tuple[str, ...]] = ()  # the facts that it answers itself, if its base asks
    draws_for_base: ClassVar[bool] = False  # whether it draws its base's arms itself, with `Base.coins`

    @classmethod
    @cache
    def around(cls, base: type) -> type[Self]:
        check_learner(getattr(base, "__name__", repr(base)), base)
        feedback = cls.feedback_for(feedback_of(base))
        declared = {
            "__module__": cls.__module__,
            "__doc__": cls.__doc__,
            "base_class": base,
            "base_knows": [fact for fact in knowledge_of(base) if fact not in cls.hides],
            "feedback": feedback,
            "accepts": getattr(base, "accepts", ()),
            "cost": cls.cost + (base.cost if issubclass(base, Learner) else PLAIN_COST),
            "tables_per_outstanding": cls.tables_per_outstanding + getattr(base, "tables_per_outstanding", 0),
        }
        return type(cls.__name__, (cls,), declared | ({"act": cls.act_on} if feedback in SHOWN_FIRST else {}))

    @classmethod
    def feedback_for(cls, base_feedback: str) -> str:
        """The model that it needs, to serve a base of this model. It refuses those that it cannot serve."""
        return base_feedback

    if TYPE_CHECKING:
        act_on: Any


@dataclass(frozen=True)
class Base:
    """Makes a wrapper's base, for the wrapper's own seeds."""

    match: Simulation
    seeds: range

    @property
    def feedback(self) -> str:
        return feedback_of(self.match.cls)

    def asks(self, fact: str) -> bool:
        return fact in facts_of(self.match.cls)

    def told(self, **facts: object) -> Base:
        """The base, told these facts in place of the game's."""
        return replace(self, match=replace(self.match, told=self.match.told | facts))

    def within(self, longest_delay: int) -> Base:
        """The base, told only of the delays up to this. The facts that it gets are upper bounds."""
        caps = {
            "max_delay": longest_delay,
            "stability_span": 2 * longest_delay,
            "total_delay": self.match.game.horizon * longest_delay,
            "conversion_window": longest_delay,
        }
        return self.told(
            **{fact: min(cap, self.match.fact(fact)) for fact, cap in caps.items() if self.asks(fact)}
        )

    def make(self, copy: int = 0) -> Learner:
        """Copy 0 has the random numbers that the base would have alone, and each other copy its own."""
        match = replace(self.match, copy=(*self.match.copy, copy)) if copy else self.match
        return match.compiled(self.seeds)

    def coins(self) -> Coins:
        """Those that the loop would draw the base's arms with."""
        return self.match.coins(Stream.ARMS, self.seeds)

    def states(self, bound: str) -> bool:
        return hasattr(self.match.cls, bound)

    def guarantee(self, bound: str, game: Game, *more: float) -> Guarantee:
        """What the base's method of this name says."""
        if not self.states(bound):
            raise NotApplicable(f"Its base states no `{bound}`.")
        try:
            said = getattr(self.match.build(), bound)(game, *more)
        except NotApplicable as failed:
            raise NotApplicable(f"Its base has no bound here. {failed}") from None
        if said is None:
            raise NotApplicable("Its base says that its bound does not apply here.")
        return said if isinstance(said, Guarantee) else Guarantee(said)

    def tuning(self) -> dict[str, float]:
        player = self.match.build()
        return player.tuning() if hasattr(player, "tuning") else {}
