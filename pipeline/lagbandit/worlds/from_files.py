"""The models of losses and delays that were read from a file. A reader returns one of these."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np

from lagbandit import validate
from lagbandit.cell import Problem
from lagbandit.errors import InputError
from lagbandit.logs.times import Times
from lagbandit.worlds import random_streams
from lagbandit.worlds.environment import Environment, SharedTable
from lagbandit.worlds.in_flight import InFlight, of_delays_in_order
from lagbandit.worlds.loss_generators import spans
from lagbandit.worlds.models import DelayModel, LossModel, Model
from lagbandit.worlds.random_streams import Stream

NEVER = 2**31 - 1  # the delay of feedback that never comes; longer than any game


class FileData(Model):
    """A file is read once, by the command, and this goes to the workers. `rows` holds all that is played."""

    parameters: ClassVar[dict[str, Any]] = {}  # config keys that say how to play the rows, with defaults
    row_is_round: ClassVar[bool] = False  # whether the number of rows is the default T
    messages: Sequence[str] = ()  # what the reader told the user
    times: Times | None = None  # of a log

    def __init__(self, rows: np.ndarray) -> None:
        self.rows, self.rounds = np.ascontiguousarray(rows), len(rows) if self.row_is_round else None

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves out what a reader adds for `profile` alone, which may be larger than the rows."""
        return {name: value for name, value in vars(self).items() if name not in ("times", "evidence")}

    def digest(self) -> str:
        hashed = hashlib.sha256(f"{self.rows.dtype} {self.rows.shape}".encode())
        hashed.update(self.rows.data)
        return hashed.hexdigest()

    def with_parameters(self, values: Mapping[str, Any]) -> Self:
        """Returns the model with the user's values for its `parameters`."""
        return self

    def identity(self) -> object:
        """Returns what a cell's id must hold, beside the digest, to tell these parameters from others."""
        return None


class _Replayed(FileData):
    """Plays the rows in order: cut to the horizon or, when asked, made longer."""

    parameters: ClassVar = {"extend": "none", "block": 100}
    row_is_round = True
    stream: Stream
    extend, block = "none", 100

    def with_parameters(self, values: Mapping[str, Any]) -> Self:
        model, group = copy(self), self.stream.name.lower()
        model.extend = validate.choice(f"{group}.extend", values["extend"], ["none", "cycle", "resample"])
        model.block = validate.count(f"{group}.block", values["block"], 1)
        model.is_random = model.extend == "resample"
        return model

    def identity(self) -> object:
        return self.block if self.is_random else None

    def check_horizon(self, horizon: int) -> None:
        group = self.stream.name.lower()
        if self.extend == "none" and horizon > len(self.rows):
            raise InputError(
                f"The horizon is {horizon:,}, but {group}.path holds only {len(self.rows):,} rounds. "
                f"Lower the horizon, or set {group}.extend=cycle or {group}.extend=resample."
            )

    def replay(self, problem: Problem, *seed: int) -> Iterator[np.ndarray]:
        """Yields T rows, some at a time. `resample` joins runs of `block` rows from random places."""
        rows, horizon = self.rows, problem.horizon
        self.check_horizon(horizon)
        block = min(self.block, horizon)
        rng = random_streams.generator(problem.seed, problem.instance, self.stream, *seed)
        starts = rng.integers(len(rows), size=-(-horizon // block)) if self.is_random else None
        for span in spans(rows[0].size, horizon):
            t = np.arange(span.start, span.stop)
            yield rows[(t if starts is None else starts[t // block] + t % block) % len(rows)]


class LossTable(_Replayed, LossModel):
    """Losses with a row for each round and a column for each arm."""

    stream = Stream.LOSSES
    arms_advice = "Choose with losses.columns=[A,B]."

    def __init__(self, rows: np.ndarray) -> None:
        super().__init__(rows)
        self.arms = rows.shape[1]

    def environment(self, problem: Problem) -> Environment:
        return SharedTable(lambda _: self.replay(problem))


class _ReplayedDelays(_Replayed, DelayModel):
    stream = Stream.DELAYS

    def draw(self, problem: Problem, *seed: int) -> np.ndarray:
        return np.concatenate(list(self.replay(problem, *seed)))

    def in_flight(self, problem: Problem) -> InFlight:
        return of_delays_in_order(self.rows[: problem.horizon], problem.horizon)


class DelayColumn(_ReplayedDelays):
    """A delay for each round."""


class DelayTable(_ReplayedDelays):
    """A delay for each round and arm."""

    def __init__(self, rows: np.ndarray) -> None:
        super().__init__(rows)
        self.arms = rows.shape[1]

    def traits(self, problem: Problem) -> frozenset[str]:
        return frozenset({"delays_by_arm"})


def from_array(group: str, option: str, given: Any) -> FileData:
    """Returns the model of the bare array that a plug-in's reader returns."""
    rows = np.asarray(given)
    kinds: dict[tuple[str, int], type[FileData]] = {
        ("losses", 2): LossTable,
        ("delays", 1): DelayColumn,
        ("delays", 2): DelayTable,
    }
    if (group, rows.ndim) not in kinds or not rows.size:
        raise InputError(f"{group}={option} gave an array of shape {rows.shape}.")
    if group == "delays" and rows.dtype.kind == "f":  # a missing delay never arrives, as in any file
        rows = np.where(np.isnan(rows), np.inf, rows)
    return kinds[group, rows.ndim](rows)
