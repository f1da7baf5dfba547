"""Adapters that let a plain Python learner, written for one seed, play in the compiled loop.

An adapter is a compiled learner. Its `act` and `learn` store their arguments and call back into Python, where
`answer` passes them to each seed's instance. There is an adapter for each feedback model.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lagbandit.engine.contract import Learner, Play
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Conversion, Full, Stamped, Unstamped
from lagbandit.engine.plain_counts import Counts, counts_of, has_counts, may_count
from lagbandit.errors import InputError
from lagbandit.jit.callback import Caller
from lagbandit.jit.lane_tables import Table
from lagbandit.worlds.game import Game

ACT, LEARN = 0, 1


class PythonAdapter(Learner, Caller):
    """The adapter for timestamped feedback, and the base class of the others.

    `players` holds an instance of the user's class for each lane.
    """

    def __init__(self, players: Sequence[Any], game: Game) -> None:
        super().__init__()
        self.players = list(players)
        self.current_lane = [0]  # in a list, because packing would overwrite a number that Python changes
        self.probabilities, self.fields, self.losses = Table(game.arms), Table(3), np.zeros(game.arms)
        self.counts = np.array(Counts())
        # The seeds in a loop share their counts, so a learner that may count runs one seed at a time.
        self.one_seed = bool(getattr(players[0], "one_seed", False)) or may_count(players[0])

    def reserve(self, t: int, rounds: int) -> None:
        for player in self.players:
            if callable(reserve := getattr(player, "reserve", None)):
                reserve(t, rounds)

    def tuning(self) -> dict[str, float]:
        """Returns the tuning of the instance in the current lane."""
        return self.players[self.current_lane[0]].tuning()

    def act(self, t: int) -> Play:
        return self.ask(t, 0)

    def ask(self, t: int, delay: int) -> Play:
        """Returns the instances' plays, and takes their counts as its own."""
        self.call(ACT, t, delay)
        self.patience, self.skipped, self.restarts = self.counts[0], int(self.counts[1]), int(self.counts[2])
        return self.probabilities, 1.0

    def learn(self, t: int, feedback: Any) -> None:
        self.fields[0], self.fields[1], self.fields[2] = feedback.arm, feedback.loss, feedback.probability
        self.call(LEARN, t, feedback.round)

    def message(self, round: int, arm: float, loss: float, probability: float) -> tuple:
        """Returns one seed's message, from the three `fields` that `learn` stored."""
        return Stamped(round, int(arm), loss, probability)

    def act_arguments(self, delay: int) -> tuple:
        """Returns the arguments that the plain learner's `act` receives after t."""
        return ()

    def answer(self, method: int, t: int, number: int) -> None:
        """Calls each seed's instance. `number` is the delay for ACT, and the feedback's round for LEARN."""
        probabilities, fields = self.probabilities.values, self.fields.values.T.tolist()
        arguments = self.act_arguments(number) if method == ACT else ()
        for lane, player in enumerate(self.players):
            self.current_lane[0] = lane
            if method == LEARN:
                player.learn(t, self.message(number, *fields[lane]))
            else:
                probabilities[:, lane] = _as_probabilities(player.act(t, *arguments), len(probabilities))
        probabilities[:, len(self.players) :] = probabilities[:, :1]  # spare lanes repeat the first seed
        if method == ACT and (self.one_seed or any(map(has_counts, self.players))):
            self.read_counts()

    def read_counts(self) -> None:
        counts, *others = map(counts_of, self.players)
        if not np.isfinite(counts[1:]).all() or np.isnan(counts.patience):
            raise InputError(f"These are not all valid numbers: {counts._asdict()}.")
        if any(other != counts for other in others):
            raise InputError(
                "Its patience, skipped or restarts differ between seeds that play side by side. Set "
                "one_seed = True on its class, and on any wrapper of your own that holds it."
            )
        self.counts[:] = counts


def _as_probabilities(play: Any, arms: int) -> ArrayLike:
    """Returns the probabilities that a plain learner's play stands for. The play may be a single arm."""
    if isinstance(play, Integral) and 0 <= int(play) < arms:
        return np.arange(arms) == play
    if isinstance(play, list | tuple | np.ndarray) and len(play) == arms:
        return play
    raise InputError(f"act must return {arms} probabilities or an arm from 0 to {arms - 1}, not {play!r:.80}")


class AnnouncedAdapter(PythonAdapter):
    def act(self, t: int, delay: int) -> Play:  # type: ignore[override]
        return self.ask(t, delay)

    def act_arguments(self, delay: int) -> tuple:
        return (delay,)


class UnstampedAdapter(PythonAdapter):
    def learn(self, t: int, feedback: Unstamped | Anonymous) -> None:
        self.fields[0], self.fields[1] = feedback
        self.call(LEARN, t, 0)

    def message(self, round: int, arm: float, loss: float, probability: float) -> tuple:
        return Unstamped(int(arm), loss)


class AnonymousAdapter(UnstampedAdapter):
    def message(self, round: int, arm: float, loss: float, probability: float) -> tuple:
        return Anonymous(int(arm), loss)


class FullAdapter(PythonAdapter):
    def learn(self, t: int, feedback: Full) -> None:
        for i in range(len(self.losses)):
            self.losses[i] = feedback.losses[i]
        self.call(LEARN, t, feedback.round)

    def message(self, round: int, arm: float, loss: float, probability: float) -> tuple:
        return Full(round, self.losses.copy())


class ConversionAdapter(PythonAdapter):
    def learn(self, t: int, feedback: Conversion) -> None:
        self.fields[0], self.fields[1] = feedback.arm, feedback.reward
        self.call(LEARN, t, feedback.round)

    def message(self, round: int, arm: float, reward: float, probability: float) -> tuple:
        return Conversion(round, int(arm), reward)


class ContextualAdapter(PythonAdapter):
    def __init__(self, players: Sequence[Any], game: Game) -> None:
        super().__init__(players, game)
        self.shown = np.zeros(game.context_size)  # the context of the current call

    def store(self, shown: np.ndarray) -> None:
        for i in range(len(shown)):
            self.shown[i] = shown[i]

    def act(self, t: int, shown: np.ndarray) -> Play:  # type: ignore[override]
        self.store(shown)
        return self.ask(t, 0)

    def learn(self, t: int, feedback: Contextual | Advised) -> None:
        round, self.fields[0], self.fields[1], self.fields[2], shown = feedback
        self.store(shown)
        self.call(LEARN, t, round)

    def act_arguments(self, delay: int) -> tuple:
        return (self.shown.copy(),)

    def message(self, round: int, arm: float, loss: float, probability: float) -> tuple:
        return Contextual(round, int(arm), loss, probability, *self.act_arguments(0))


class AdviceAdapter(ContextualAdapter):
    def __init__(self, players: Sequence[Any], game: Game) -> None:
        super().__init__(players, game)
        self.shown = np.zeros(game.policy_count * game.arms)  # the advice of the current call, flat

    def act_arguments(self, delay: int) -> tuple:
        return (self.shown.reshape(-1, len(self.probabilities)).copy(),)

    def message(self, round: int, arm: float, loss: float, probability: float) -> tuple:
        return Advised(round, int(arm), loss, probability, *self.act_arguments(0))
