"""A world made from a log of plays: playing an arm draws one of that arm's rows."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from lagbandit.cell import Problem
from lagbandit.errors import InputError
from lagbandit.jit.coins import Coins
from lagbandit.jit.indexing import gather
from lagbandit.jit.lane_tables import Lanes
from lagbandit.jit.lanes import Vector, floor
from lagbandit.jit.packing import Compiled
from lagbandit.logs.doubts import Doubt
from lagbandit.logs.evidence import Evidence
from lagbandit.logs.plays import split_by_arm
from lagbandit.logs.resampling import rows_to_draw
from lagbandit.worlds.changing import Changing, CompiledChanging
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.delay_laws import ArmLaws, Empirical
from lagbandit.worlds.environment import Environment
from lagbandit.worlds.from_files import NEVER, FileData
from lagbandit.worlds.game import Game
from lagbandit.worlds.in_flight import SAMPLE, InFlight, of_independent_delays
from lagbandit.worlds.models import LossModel
from lagbandit.worlds.stochastic import CompiledBernoulli, Stochastic


class PlayLog(FileData, LossModel):
    """The rows to draw from. Each has an `arm`, and a `loss` or, if only successes are reported, a `reward`.

    It has a `delay` if the log has delays. If the arms change, `until` is the share of the game at which
    the row's period ends.
    """

    row_is_round = True
    evidence: Evidence | None = None  # what the rows were made from
    doubts: Sequence[Doubt] = ()  # with any of these, the world is refused

    def __init__(self, columns: dict[str, np.ndarray]) -> None:
        rows = np.empty(len(columns["arm"]), [(name, column.dtype) for name, column in columns.items()])
        for name, column in columns.items():
            rows[name] = column
        super().__init__(rows)
        self.arms = int(rows["arm"].max()) + 1
        self.sets_delays, self.has_conversions = "delay" in columns, "reward" in columns
        self.changes = "until" in columns

    @classmethod
    def of(cls, evidence: Evidence, doubts: Sequence[Doubt]) -> Self:
        """Returns the world of a log. With doubts it is never played, and has the rows as they are."""
        plays = evidence.plays
        rows, periods = (np.arange(len(plays.arms)), None) if doubts else rows_to_draw(evidence)
        losses, outcome = plays.outcome.as_losses(plays.outcomes[rows]), plays.outcome
        columns = {"arm": plays.arms[rows]}
        columns |= {"reward": 1 - losses} if outcome.is_conversion else {"loss": losses}
        if plays.times is not None and plays.times.delays is not None:
            delays = plays.times.delays[rows]
            # Where having no event is not the worst outcome, it is known after the longest wait for one.
            is_reported = outcome.is_event and not outcome.is_conversion
            silence = np.nanmax(delays, initial=0) if is_reported else NEVER
            columns["delay"] = np.where(np.isnan(delays), silence, delays).astype(np.int64)
        if periods is not None and periods.any():
            columns["until"] = (np.bincount(evidence.periods).cumsum() / len(evidence.periods))[periods]
        log = cls(columns)
        log.rounds, log.times, log.evidence, log.doubts = len(plays.arms), plays.times, evidence, doubts
        return log

    def environment(self, problem: Problem) -> Environment:
        if self.doubts:
            cause, remedy = self.doubts[0][:2]
            raise InputError(f"The log in losses.path would make a misleading world: {cause}. {remedy}")
        return ChangingLog(self) if self.changes else SteadyLog(self)

    def in_flight(self, problem: Problem) -> InFlight | None:
        if not self.sets_delays:
            return None
        return of_independent_delays(self.rows["delay"][:: 1 + len(self.rows) // SAMPLE], problem.horizon)


class _Resampled(Environment):
    """What the environments of a `PlayLog` share. The rows are in groups, by period and then by arm."""

    has_every_loss = False

    def __init__(self, log: PlayLog) -> None:
        rows, self.arms = log.rows, int(log.rows["arm"].max()) + 1
        self.ends, periods = np.unique(rows["until"] if log.changes else [1.0], return_inverse=True)
        groups = periods * self.arms + rows["arm"]
        rows = rows[np.argsort(groups, kind="stable")]
        self.starts = np.append(0, np.bincount(groups).cumsum())
        self.traits = frozenset({"conversions"} if log.has_conversions else ())
        self.row_arms, self.sets_delays = rows["arm"], log.sets_delays
        self.losses = (1 - rows["reward"] if log.has_conversions else rows["loss"]).astype(float)
        self.row_delays = rows["delay"].copy() if log.sets_delays else np.zeros(len(rows), np.int64)
        self.period_means = self.group_means(self.losses)

    def group_means(self, values: np.ndarray) -> np.ndarray:
        """Returns the mean of the rows' values, by period and arm."""
        return (np.add.reduceat(values, self.starts[:-1]) / np.diff(self.starts)).reshape(-1, self.arms)

    def expected_squares(self) -> np.ndarray:
        return self.group_means(self.losses**2).sum(axis=1)

    def high_loss_shares(self, game: Game) -> np.ndarray:
        lengths = np.diff(self.ends, prepend=0)
        return np.average(self.group_means(1.0 * (self.losses >= 0.5)), axis=0, weights=lengths)

    def delays(self) -> ArmLaws:
        """Returns each arm's law. In a log of conversions, it is the law of the arm's conversions."""
        by_arm = split_by_arm(self.row_arms)
        if "conversions" in self.traits:
            converted = [rows[self.losses[rows] < 1] for rows in by_arm]
            by_arm = [own if len(own) else rows for rows, own in zip(by_arm, converted, strict=True)]
        laws = tuple(Empirical(self.row_delays[rows]) for rows in by_arm)
        return ArmLaws(laws, laws)


class SteadyLog(_Resampled, Stochastic):
    """The environment of a log whose arms stay the same."""

    def __init__(self, log: PlayLog) -> None:
        super().__init__(log)
        self.means = self.period_means[0]

    def compiled(self, game: Game, seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
        return CompiledSteadyLog(game, self, coins())

    def expected_square(self) -> float:
        return float(self.expected_squares()[0])


class ChangingLog(_Resampled, Changing):
    """The environment of a log whose arms change. Its periods are stretched to fill the game."""

    def compiled(self, game: Game, seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
        return CompiledChangingLog(game, self, coins())


class _Rows(Compiled):
    """The rows of a log, in their groups."""

    def __init__(self, environment: _Resampled) -> None:
        self.starts, self.losses, self.delays = environment.starts, environment.losses, environment.row_delays

    def draw(self, group: Vector, uniform: Vector) -> tuple[Vector, Vector]:
        """Returns the loss and the delay of a random row of the group."""
        start, stop = gather(self.starts, group), gather(self.starts, group + 1)
        row = start + floor(uniform * (stop - start))
        return gather(self.losses, row), gather(self.delays, row)


class CompiledSteadyLog(CompiledBernoulli):
    """Draws one of the arm's rows of the log, and leaves its `delay` for the loop."""

    def __init__(self, game: Game, environment: SteadyLog, coins: Coins) -> None:
        super().__init__(game, environment, coins)
        self.rows, self.delay = _Rows(environment), Lanes()

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        loss, self.delay = self.rows.draw(arm, self.coins.of_arm(t, arm))
        return loss


class CompiledChangingLog(CompiledChanging):
    """Draws one of the rows that the arm has in the current period, and leaves its `delay` for the loop."""

    def __init__(self, game: Game, environment: ChangingLog, coins: Coins) -> None:
        super().__init__(game, environment, coins)
        self.rows, self.delay, self.arms = _Rows(environment), Lanes(), game.arms

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        loss, self.delay = self.rows.draw(self.period * self.arms + arm, self.coins.of_arm(t, arm))
        return loss
