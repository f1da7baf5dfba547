"""The compiled half of a world: what a round shows, what each arm costs, and what the arm played loses.

The loop calls these methods in each round. Each built-in world subclasses `CompiledWorld` in its own file.
Regret is measured in *costs*. In a table they are the losses, and in a stochastic world the gaps.
"""

from typing import TYPE_CHECKING

import numpy as np

from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector, compiled
from lagbandit.jit.packing import Compiled

if TYPE_CHECKING:
    from lagbandit.worlds.game import Game

Block = np.ndarray | range  # some rounds: their losses if all seeds share them, and otherwise their rows


class CompiledWorld(Compiled):
    """The simplest world: a table of losses that every seed shares.

    At each checkpoint, regret is measured from `least_cost`, and realised regret from `least_loss`.
    """

    def __init__(self, game: "Game") -> None:
        self.table, self.contexts, self.leaders = np.zeros(0), np.zeros(0), game.losses.leaders
        self.least_cost = self.least_loss = game.losses.best

    def load(self, block: Block) -> None:
        self.table = np.ravel(block)

    def begin(self, t: int) -> None:
        """Settle the round's context, before the learner acts."""

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        """Where in `table` the costs of round t start. It is this row of the block.

        The learner has chosen its weights by now, but no arm has been drawn.
        """
        return row * len(weights)

    def context_start(self) -> int:
        """Where in `contexts` the round's context starts."""
        return 0

    def context_index(self) -> int:
        """The index of the round's context, among the finitely many that the policies are defined on."""
        return 0

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        """The loss of the arm played."""
        return cost

    def loss_of(self, t: int, arm: int, cost: float) -> float:
        """The loss of any arm, for full information."""
        return cost

    def leader(self, checkpoint: int) -> int:
        """The arm that regret is measured against, now that this checkpoint's round has been played."""
        return self.leaders[checkpoint]


@compiled
def argmin(values: np.ndarray) -> int:
    best = 0
    for i in range(len(values)):
        best = i if values[i] < values[best] else best
    return best
