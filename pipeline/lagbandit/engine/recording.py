"""Calls a learner's `record()` at each checkpoint, and keeps the numbers that it returns."""

from collections.abc import Iterable, Mapping
from keyword import iskeyword
from numbers import Real
from typing import Any

import numpy as np

from lagbandit import limits
from lagbandit.engine.contract import Contract, Learner
from lagbandit.engine.python_learner import PythonAdapter
from lagbandit.errors import InputError
from lagbandit.jit.callback import Caller
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.named_numbers import names_returned
from lagbandit.jit.packing import Compiled


class Recorder(Compiled):
    """Records nothing, and so adds nothing to the compiled loop."""

    def take(self, checkpoint: int) -> None:
        """Records the learner's numbers at the checkpoint with this index."""

    def by_name(self, seeds: int) -> dict[str, np.ndarray]:
        """Returns each recorded number, by seed and checkpoint."""
        return {}


class CompiledRecorder(Recorder):
    """`values` has a row for each checkpoint and name."""

    def __init__(self, learner: Any, checkpoints: int) -> None:
        self.learner, self.names = learner, _checked(names_returned(type(learner).record))
        self.values = Table(len(self.names) * checkpoints)

    def take(self, checkpoint: int) -> None:
        values = self.learner.record()  # compiled, it gives the values alone
        for i in range(len(values)):
            self.values[checkpoint * len(values) + i] = values[i]

    def by_name(self, seeds: int) -> dict[str, np.ndarray]:
        values = self.values.values.T[:seeds]
        return {name: values[:, row :: len(self.names)] for row, name in enumerate(self.names)}


class PlainRecorder(Recorder, Caller):
    """Asks each seed's instance, in Python. `values` is by name, seed and checkpoint."""

    def __init__(self, adapter: PythonAdapter, checkpoints: int) -> None:
        Caller.__init__(self)
        self.players, self.current_lane = adapter.players, adapter.current_lane
        self.shape, self.values = (len(self.players), checkpoints), dict[str, np.ndarray]()

    def take(self, checkpoint: int) -> None:
        self.call(checkpoint, 0, 0)

    def answer(self, checkpoint: int, *_: int) -> None:
        for lane, player in enumerate(self.players):
            self.current_lane[0] = lane
            if not isinstance(numbers := player.record(), Mapping):
                raise InputError(
                    f'record() must return a mapping such as {{"eta": 0.1}}, not {numbers!r:.80}. '
                    "If that method is for something else, rename it."
                )
            if not checkpoint and not lane:
                self.values = {name: np.empty(self.shape) for name in _checked(numbers)}
            if numbers.keys() != self.values.keys():
                odd = min(map(repr, numbers.keys() ^ self.values.keys()))
                raise InputError(
                    f"record() must return the same names every time, but {odd:.80} comes and goes."
                )
            for name, value in numbers.items():
                if not isinstance(value, Real | np.bool_):
                    raise InputError(f"record() must return numbers, and {name} is {value!r:.80}.")
                self.values[name][lane, checkpoint] = value

    def by_name(self, seeds: int) -> dict[str, np.ndarray]:
        return self.values


def recorder_for(learner: Learner, checkpoints: int) -> Recorder:
    """Returns the learner's recorder. A learner with no `record` has that of the one it holds as `base`."""
    if isinstance(learner, PythonAdapter):
        has_record = Contract(type(learner.players[0])).has_record
        return PlainRecorder(learner, checkpoints) if has_record else Recorder()
    if Contract(type(learner)).has_record:
        recorder = CompiledRecorder(learner, checkpoints)
        return recorder if recorder.names else Recorder()
    base = getattr(learner, "base", None)
    return recorder_for(base, checkpoints) if isinstance(base, Learner) else Recorder()


def _checked(given: Iterable[Any]) -> tuple[str, ...]:
    """Returns the names, or refuses those that a formula could not spell."""
    names = tuple(given)
    limits.refuse_above(limits.RECORDED_NAMES, len(names), "The number of names that record() returns")
    for name in names:
        if not (isinstance(name, str) and name.isascii() and name.isidentifier()) or iskeyword(name):
            raise InputError(
                f"record() returns the name {name!r:.80}, which a formula could not spell. Use one that a "
                "Python variable could have, in plain letters, such as eta or pulls_0."
            )
    return names
