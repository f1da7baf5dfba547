"""A base that lives in its own time, where each feedback comes before its next play."""

from copy import copy
from functools import cached_property

import numpy as np

from lagbandit.engine.contract import Guarantee, Learner, Play
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Full, Stamped, Unstamped
from lagbandit.engine.wrappers import Base
from lagbandit.jit.packing import Compiled
from lagbandit.learners.parts.guarantees import assume
from lagbandit.worlds.game import Game
from lagbandit.worlds.laws import Fixed
from lagbandit.worlds.loss_statistics import LossStatistics

NO_DELAY = {"total_delay": 0, "max_delay": 0, "stability_span": 0, "delay_law": Fixed(0)}


class Undelayed(Compiled):
    """Counts the base's rounds, and puts feedback in the form of its model. `shown` is what `act_on` got."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.t = learner, 0

    def reserve(self, rounds: int) -> None:
        self.learner.reserve(self.t, rounds)

    def act(self, shown: np.ndarray | int) -> Play:
        self.t += 1
        return self.ask(shown)

    def ask(self, shown: np.ndarray | int) -> Play:
        return self.learner.act(self.t)

    def learn(self, feedback: Stamped) -> None:
        self.learner.learn(self.t, Stamped(self.t, feedback.arm, feedback.loss, feedback.probability))


class _Announced(Undelayed):
    def ask(self, shown: np.ndarray | int) -> Play:
        return self.learner.act(self.t, 0)


class _Unstamped(Undelayed):
    def learn(self, feedback: Stamped) -> None:
        self.learner.learn(self.t, Unstamped(feedback.arm, feedback.loss))


class _Anonymous(Undelayed):
    def learn(self, feedback: Stamped) -> None:
        self.learner.learn(self.t, Anonymous(feedback.arm, feedback.loss))


class _Full(Undelayed):
    def learn(self, feedback: Full) -> None:  # type: ignore[override]
        self.learner.learn(self.t, Full(self.t, feedback.losses))


class _Contextual(Undelayed):
    def ask(self, shown: np.ndarray | int) -> Play:
        return self.learner.act(self.t, shown)

    def learn(self, feedback: Contextual) -> None:  # type: ignore[override]
        _, arm, loss, probability, context = feedback
        self.learner.learn(self.t, Contextual(self.t, arm, loss, probability, context))


class _Advised(_Contextual):
    def learn(self, feedback: Advised) -> None:  # type: ignore[override]
        _, arm, loss, probability, advice = feedback
        self.learner.learn(self.t, Advised(self.t, arm, loss, probability, advice))


# With no delay, the first four models are one and the same.
BANDIT = {"timestamped": Undelayed, "announced": _Announced, "unstamped": _Unstamped, "anonymous": _Anonymous}
MODELS = BANDIT | {"full": _Full, "contextual": _Contextual, "advice": _Advised}


def undelayed(base: Base, copy: int = 0) -> Undelayed:
    return MODELS[base.feedback](base.told(**NO_DELAY).make(copy))


def undelayed_bound(base: Base, game: Game, rounds: float) -> Guarantee:
    """A bound on the base's expected regret over T or fewer undelayed rounds, whichever rounds they are.

    `bound_after(game, rounds)`, which is concave in the rounds, is used if the base has it.
    """
    base, view = base.told(**NO_DELAY), _WithoutDelay(game)
    if base.asks("squared_loss"):
        view.losses  # noqa: B018  # a base tuned to the losses has read them
    said = (
        base.guarantee("bound_after", view, rounds)
        if base.states("bound_after")
        else base.guarantee("theorem", view)
    )
    assume(said.probability is None, "Its base's bound is on one run, and the reduction is about the mean.")
    return said


class _WithoutDelay(Game):
    def __init__(self, game: Game) -> None:
        environment, none = copy(game.environment), np.broadcast_to(0, game.horizon)
        super().__init__(game.arms, game.horizon, environment, none, laws=[Fixed(0)] * game.arms)
        self._game = game

    @cached_property
    def losses(self) -> LossStatistics:
        reason = "It depends on the losses, of which the base meets only some."
        assume(self.measure == "pseudo", reason)
        return self._game.losses
