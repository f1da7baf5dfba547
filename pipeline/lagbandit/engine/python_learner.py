"""Lets a plain Python learner, written for one seed, play in the compiled loop."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from lagbandit.engine.contract import Learner, Play
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Conversion, Full, Stamped, Unstamped
from lagbandit.errors import InputError
from lagbandit.jit.callback import Caller
from lagbandit.jit.table import Table
from lagbandit.worlds.game import Game

ACT, LEARN = 0, 1


class PythonAdapter(Learner, Caller):
    """Hands each lane to its own instance of the user's class."""

    def __init__(self, players: Sequence[Any], arms: int) -> None:
        super().__init__()
        self.players, self.lane = list(players), [0]
        self.probabilities, self.fields, self.losses = Table(arms), Table(3), np.zeros(arms)

    def fit(self, game: Game) -> None:
        """Make room for what this game shows."""

    def act(self, t: int) -> Play:
        self.call(ACT, t, 0)
        return self.probabilities, 1.0

    def learn(self, t: int, feedback: Any) -> None:
        self.fields[0], self.fields[1], self.fields[2] = feedback.arm, feedback.loss, feedback.probability
        self.call(LEARN, t, feedback.round)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Stamped(round, int(arm), loss, probability)

    def shown(self, number: int) -> tuple[Any, ...]:
        """The arguments of `act` after t."""
        return ()

    def answer(self, method: int, t: int, number: int) -> None:
        probabilities, fields = self.probabilities.values, self.fields.values.T.tolist()
        shown = self.shown(number) if method == ACT else ()
        for lane, player in enumerate(self.players):
            self.lane[0] = lane
            if method == LEARN:
                player.learn(t, self.unpack(number, *fields[lane]))
            else:
                probabilities[:, lane] = _as_probabilities(player.act(t, *shown), len(probabilities))
        probabilities[:, len(self.players) :] = probabilities[:, :1]


def _as_probabilities(play: Any, arms: int) -> Any:
    if isinstance(play, Integral) and 0 <= int(play) < arms:
        return np.arange(arms) == play
    if isinstance(play, list | tuple | np.ndarray) and len(play) == arms:
        return play
    raise InputError(f"act must return {arms} probabilities or an arm from 0 to {arms - 1}, not {play!r:.80}")


class AnnouncedAdapter(PythonAdapter):
    feedback = "announced"

    def act(self, t: int, delay: int) -> Play:  # type: ignore[override]
        self.call(ACT, t, delay)
        return self.probabilities, 1.0

    def shown(self, number: int) -> tuple[Any, ...]:
        return (number,)


class UnstampedAdapter(PythonAdapter):
    feedback = "unstamped"

    def learn(self, t: int, feedback: Any) -> None:
        self.fields[0], self.fields[1] = feedback
        self.call(LEARN, t, 0)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Unstamped(int(arm), loss)


class AnonymousAdapter(UnstampedAdapter):
    feedback = "anonymous"

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Anonymous(int(arm), loss)


class FullAdapter(PythonAdapter):
    feedback = "full"

    def learn(self, t: int, feedback: Any) -> None:
        for i in range(len(self.losses)):
            self.losses[i] = feedback.losses[i]
        self.call(LEARN, t, feedback.round)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Full(round, self.losses.copy())


class ConversionAdapter(PythonAdapter):
    feedback = "conversions"

    def learn(self, t: int, feedback: Any) -> None:
        self.fields[0], self.fields[1] = feedback.arm, feedback.reward
        self.call(LEARN, t, feedback.round)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Conversion(round, int(arm), loss)


class ContextualAdapter(PythonAdapter):
    feedback = "contextual"

    def fit(self, game: Game) -> None:
        self.seen = np.zeros(game.context_size)

    def keep(self, seen: np.ndarray) -> None:
        for i in range(len(seen)):
            self.seen[i] = seen[i]

    def act(self, t: int, seen: np.ndarray) -> Play:  # type: ignore[override]
        self.keep(seen)
        self.call(ACT, t, 0)
        return self.probabilities, 1.0

    def learn(self, t: int, feedback: Any) -> None:
        round, self.fields[0], self.fields[1], self.fields[2], seen = feedback
        self.keep(seen)
        self.call(LEARN, t, round)

    def shown(self, number: int) -> tuple[Any, ...]:
        return (self.seen.copy(),)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Contextual(round, int(arm), loss, probability, *self.shown(round))


class AdviceAdapter(ContextualAdapter):
    feedback = "advice"

    def fit(self, game: Game) -> None:
        self.seen = np.zeros(game.policy_count * game.arms)

    def shown(self, number: int) -> tuple[Any, ...]:
        return (self.seen.reshape(-1, len(self.probabilities)).copy(),)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Advised(round, int(arm), loss, probability, *self.shown(round))


PYTHON_ADAPTERS = {
    cls.feedback: cls
    for cls in (
        PythonAdapter,
        AnnouncedAdapter,
        UnstampedAdapter,
        AnonymousAdapter,
        FullAdapter,
        ConversionAdapter,
        ContextualAdapter,
        AdviceAdapter,
    )
}
