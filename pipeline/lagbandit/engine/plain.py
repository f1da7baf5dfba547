"""Lets a plain Python learner, written for one seed, play in the compiled loop."""

import ctypes
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lagbandit.engine.feedback import Anonymous, Full, Stamped, Unstamped
from lagbandit.engine.lanes import I64
from lagbandit.engine.learner import Learner, Play
from lagbandit.engine.table import Table
from lagbandit.errors import InputError

ACT, LEARN = 0, 1
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


@intrinsic
def _call(_: Any, address: Any, method: Any, t: Any, number: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return builder.call(
            builder.inttoptr(values[0], ir.FunctionType(I64, [I64] * 3).as_pointer()), values[1:]
        )

    return types.int64(*[types.int64] * 4), emit


class Interrupted(Exception):
    """Unwinds the compiled loop. The learner's own exception is in `Bridge.error`."""


class Bridge(Learner):
    """Hands each lane to its own instance of the user's class."""

    def __init__(self, players: Sequence[Any], arms: int) -> None:
        self.players, self.lane = list(players), [0]
        self.error: BaseException | None = None
        self.probabilities, self.fields, self.losses = Table(arms), Table(3), np.zeros(arms)
        self.callback = _Callback(self.answer)
        self.address = ctypes.cast(self.callback, ctypes.c_void_p).value

    def call(self, method: int, t: int, number: int) -> None:
        if _call(self.address, method, t, number) != 1:
            raise Interrupted

    def act(self, t: int) -> Play:
        self.call(ACT, t, -1)
        return self.probabilities, 1.0

    def learn(self, t: int, feedback: Any) -> None:
        self.fields[0], self.fields[1], self.fields[2] = feedback.arm, feedback.loss, feedback.probability
        self.call(LEARN, t, feedback.round)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Stamped(round, int(arm), loss, probability)

    def answer(self, method: int, t: int, number: int) -> int:
        """The Python side of `call`. An exception cannot cross compiled code, so it waits in `error`."""
        probabilities, fields = self.probabilities.values, self.fields.values.T.tolist()
        try:
            for lane, player in enumerate(self.players):
                self.lane[0] = lane
                if method == LEARN:
                    player.learn(t, self.unpack(number, *fields[lane]))
                else:
                    play = player.act(t) if number < 0 else player.act(t, number)
                    probabilities[:, lane] = _as_probabilities(play, len(probabilities))
            probabilities[:, len(self.players) :] = probabilities[:, :1]
        except BaseException as error:
            self.error = error
            return 0
        return 1


def _as_probabilities(play: Any, arms: int) -> Any:
    if isinstance(play, Integral) and 0 <= int(play) < arms:
        return np.arange(arms) == play
    if isinstance(play, list | tuple | np.ndarray) and len(play) == arms:
        return play
    raise InputError(f"act must return {arms} probabilities or an arm from 0 to {arms - 1}, not {play!r:.80}")


class AnnouncedBridge(Bridge):
    feedback = "announced"

    def act(self, t: int, delay: int) -> Play:  # type: ignore[override]
        self.call(ACT, t, delay)
        return self.probabilities, 1.0


class UnstampedBridge(Bridge):
    feedback = "unstamped"

    def learn(self, t: int, feedback: Any) -> None:
        self.fields[0], self.fields[1] = feedback
        self.call(LEARN, t, 0)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Unstamped(int(arm), loss)


class AnonymousBridge(UnstampedBridge):
    feedback = "anonymous"

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Anonymous(int(arm), loss)


class FullBridge(Bridge):
    feedback = "full"

    def learn(self, t: int, feedback: Any) -> None:
        for i in range(len(self.losses)):
            self.losses[i] = feedback.losses[i]
        self.call(LEARN, t, feedback.round)

    def unpack(self, round: int, arm: float, loss: float, probability: float) -> Any:
        return Full(round, self.losses.copy())


BRIDGES = {
    cls.feedback: cls for cls in (Bridge, AnnouncedBridge, UnstampedBridge, AnonymousBridge, FullBridge)
}
