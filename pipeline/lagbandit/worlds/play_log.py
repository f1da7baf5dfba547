"""A world made from a log of plays: playing an arm draws one of that arm's rows."""

from collections.abc import Callable, Sequence

import numpy as np

from lagbandit.cell import Problem
from lagbandit.jit.coins import Coins
from lagbandit.jit.lanes import Vector
from lagbandit.worlds.compiled_world import CompiledWorld
from lagbandit.worlds.delay_laws import ArmLaws, Empirical
from lagbandit.worlds.environment import Environment
from lagbandit.worlds.from_files import FileData
from lagbandit.worlds.game import Game
from lagbandit.worlds.in_flight import SAMPLE, InFlight, of_independent_delays
from lagbandit.worlds.models import LossModel
from lagbandit.worlds.stochastic import CompiledBernoulli, Stochastic


class PlayLog(FileData, LossModel):
    """A row for each play, with `arm`, `loss` or `converted`, and `delay` if the log has delays."""

    row_is_round = True

    def __init__(self, columns: dict[str, np.ndarray], arm_names: Sequence[str] = ()) -> None:
        rows = np.empty(len(columns["arm"]), [(name, column.dtype) for name, column in columns.items()])
        for name, column in columns.items():
            rows[name] = column
        super().__init__(rows)
        self.arms, self.arm_names = int(rows["arm"].max()) + 1, tuple(arm_names)
        self.sets_delays, self.has_conversions = "delay" in columns, "converted" in columns

    @property
    def losses(self) -> np.ndarray:
        return 1.0 - self.rows["converted"] if self.has_conversions else self.rows["loss"]

    def environment(self, problem: Problem) -> Environment:
        return Resampled(self)

    def in_flight(self, problem: Problem) -> InFlight | None:
        if not self.sets_delays:
            return None
        return of_independent_delays(self.rows["delay"][:: 1 + len(self.rows) // SAMPLE], problem.horizon)


class Resampled(Stochastic):
    """The environment of a `PlayLog`."""

    one_seed, has_every_loss = True, False

    def __init__(self, log: PlayLog) -> None:
        order, counts = np.argsort(log.rows["arm"], kind="stable"), np.bincount(log.rows["arm"])
        self.traits = frozenset({"conversions"} if log.has_conversions else ())
        self.starts, self.losses = (
            np.append(0, counts.cumsum()),
            log.losses[order],
        )  # each arm's rows together
        self.means = np.add.reduceat(self.losses, self.starts[:-1]) / counts
        self.sets_delays = log.sets_delays
        self.row_delays = log.rows["delay"][order] if log.sets_delays else np.zeros(len(order), np.int64)

    def compiled(self, game: Game, seeds: range, coins: Callable[[], Coins]) -> CompiledWorld:
        return CompiledLog(game, self, coins())

    def expected_square(self) -> float:
        return float((np.add.reduceat(self.losses**2, self.starts[:-1]) / np.diff(self.starts)).sum())

    def high_loss_shares(self, game: Game) -> np.ndarray:
        return np.add.reduceat((self.losses >= 0.5).astype(float), self.starts[:-1]) / np.diff(self.starts)

    def delays(self) -> ArmLaws:
        """Returns each arm's law. In a log of conversions, it is the law of the arm's conversions."""
        by_arm = np.split(self.row_delays, self.starts[1:-1])
        if "conversions" in self.traits:
            converted = np.split(self.losses < 1, self.starts[1:-1])
            by_arm = [own[kept] if kept.any() else own for own, kept in zip(by_arm, converted, strict=True)]
        laws = tuple(map(Empirical, by_arm))
        return ArmLaws(laws, laws)


class CompiledLog(CompiledBernoulli):
    """Draws one of the arm's rows of the log, and leaves its `delay` for the loop."""

    def __init__(self, game: Game, environment: Resampled, coins: Coins) -> None:
        super().__init__(game, environment, coins)
        self.starts, self.losses, self.delays, self.delay = (
            environment.starts,
            environment.losses,
            environment.row_delays,
            0,
        )

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        start, stop = self.starts[int(arm)], self.starts[int(arm) + 1]
        row = start + int(self.coins.of_arm(t, arm) * (stop - start))
        self.delay = self.delays[row]
        return self.losses[row]
