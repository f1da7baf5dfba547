"""The compiled half of a world that is written in Python."""

from typing import TYPE_CHECKING

import numpy as np

from lagbandit.jit.callback import Caller
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector
from lagbandit.worlds.compiled_world import Block, CompiledWorld, argmin
from lagbandit.worlds.game import Game
from lagbandit.worlds.loss_generators import spans

if TYPE_CHECKING:
    from lagbandit.worlds.python_world import WorldRun


class CompiledPythonWorld(CompiledWorld, Caller):
    """Plays the rounds that a `World` writes in Python, and asks for more when they run out."""

    def __init__(self, game: Game, run: "WorldRun") -> None:
        Caller.__init__(self)
        self.world_run, self.arms, self.size = run, game.arms, game.context_size
        rows = len(next(spans(max(game.arms, self.size), game.horizon)))
        self.table, self.losses = np.zeros(rows * self.arms), np.zeros(rows * self.arms)
        self.delays, self.delay = np.zeros(rows * self.arms, np.int64), 0
        self.contexts, self.context_indices = np.zeros(rows * self.size), np.zeros(rows, np.int64)
        self.played, self.filled, self.row = np.zeros(rows, np.int64), np.zeros(1, np.int64), -1

        self.policies = game.policies.ravel() if game.measure == "best_policy" else np.zeros(0)
        self.by_round, self.least = game.measure == "best_per_round", 0.0
        context_count = run.environment.context_count if len(self.policies) else 1
        self.totals = np.zeros(context_count * self.arms)  # of the costs, by context and arm
        self.least_cost = self.least_loss = np.zeros(len(game.checkpoints))

    def load(self, block: Block) -> None:
        pass

    def answer(self, first: int, second: int, third: int) -> None:
        rounds = self.world_run.take(len(self.played), self.played[: self.filled[0]])
        self.filled[0] = len(rounds.losses)
        buffers = self.losses, self.table, self.contexts, self.context_indices, self.delays
        for buffer, values in zip(buffers, rounds, strict=True):
            buffer[: values.size] = values.ravel()

    def begin(self, t: int) -> None:
        self.row += 1
        if self.row == self.filled[0]:
            self.call(0, 0, 0)
            self.row = 0

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        arms = self.arms
        costs = self.table[self.row * arms : (self.row + 1) * arms]
        start = self.context_index() * arms if len(self.policies) else 0
        for i in range(arms):
            self.totals[start + i] += costs[i]
        self.least += costs[argmin(costs)]
        return self.row * arms

    def context_start(self) -> int:
        return self.row * self.size

    def context_index(self) -> int:
        return self.context_indices[self.row]

    def play(self, t: int, arm: Vector, cost: Vector) -> Vector:
        self.played[self.row], self.delay = int(arm), self.delays[self.row * self.arms + int(arm)]
        return self.loss_of(t, int(arm), cost)

    def loss_of(self, t: int, arm: int, cost: float) -> float:
        return self.losses[self.row * self.arms + arm]

    def leader(self, checkpoint: int) -> int:
        if self.by_round:
            self.least_cost[checkpoint] = self.least
            return argmin(self.table[self.row * self.arms : (self.row + 1) * self.arms])
        if len(self.policies):
            return self.best_policy(checkpoint)
        self.least_cost[checkpoint] = self.totals[argmin(self.totals)]
        return argmin(self.totals)

    def best_policy(self, checkpoint: int) -> int:
        """Note the best policy's cost so far, and return the arm that it favours in this round."""
        arms, count = self.arms, len(self.policies) // len(self.totals)
        best, least = 0, np.inf
        for policy in range(count):
            cost = 0.0
            for entry in range(len(self.totals)):
                cost += (
                    self.totals[entry] * self.policies[(entry // arms * count + policy) * arms + entry % arms]
                )
            if cost < least:
                best, least = policy, cost
        self.least_cost[checkpoint] = least
        favoured, start = 0, (self.context_index() * count + best) * arms
        for i in range(arms):
            favoured = i if self.policies[start + i] > self.policies[start + favoured] else favoured
        return favoured
