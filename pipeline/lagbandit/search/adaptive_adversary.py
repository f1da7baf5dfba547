"""An adaptive adversary, which writes losses round by round against several copies of the learner.

The losses are then frozen into a table, so that the game is oblivious like any other. The same world also
records the learner's mean probabilities for the search's page.
"""

from dataclasses import replace
from itertools import groupby

import numpy as np

from lagbandit.engine.simulation import Simulation
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector
from lagbandit.search.objective import FIRST_SEED, Objective, is_failure, simulation_of
from lagbandit.search.phased_game import Cycle, Phase, PhasedGame, fit_to_horizon
from lagbandit.search.space import Candidate
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.game import Game

COPIES = 8  # no more than the narrowest lanes hold, so that they are the same on every processor
MOST_SWITCHES = 20_000  # of the best arm, in a game
LONGEST_PATTERN = 8  # phases, in a pattern that is recognised as repeating


class AdaptiveWorld(CompiledWorld):
    """A table of losses that adds up the copies' mean probabilities in `summed`, by stretch and by arm.

    With a `switch_probability` it also writes the losses. The best arm has the loss 0 and the others 1. Once
    the copies give it more than that probability, the least likely arm becomes the best.
    """

    def __init__(self, game: Game, copies: int, stretches: int = 1, switch_probability: float = 0) -> None:
        super().__init__(game)
        self.lanes, self.copies, self.switch_probability = Table(game.arms), copies, float(switch_probability)
        self.numbers = self.lanes.values.ravel()  # the same memory, where one seed can be read alone
        self.mean, self.summed = np.zeros(game.arms), np.zeros(stretches * game.arms)
        self.paid = np.zeros(stretches)  # their mean loss, added up in the same way
        self.best_arm, self.last_switch, self.least_stay = 0, 0, game.horizon // MOST_SWITCHES
        self.best_arms, self.rounds_as_best = np.zeros(game.horizon, np.int32), np.zeros(game.arms)

    def load(self, block: Block) -> None:
        self.table = np.array(block, float).ravel()

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        arms = len(weights)
        width, stretches = len(self.numbers) // arms, len(self.summed) // arms
        stretch = (t - 1) * stretches // len(self.best_arms)
        for i in range(arms):
            self.lanes[i] = weights[i] / total
            self.mean[i] = 0
            for copy in range(self.copies):
                self.mean[i] += self.numbers[i * width + copy] / self.copies
            self.summed[stretch * arms + i] += self.mean[i]
            self.paid[stretch] += self.mean[i] * self.table[row * arms + i]
        if self.switch_probability:
            if self.mean[self.best_arm] > self.switch_probability and t > self.last_switch + self.least_stay:
                self.best_arm, self.last_switch = self.least_likely_arm(), t
            self.best_arms[t - 1] = self.best_arm
            self.rounds_as_best[self.best_arm] += 1
            for i in range(arms):
                self.table[row * arms + i] = i != self.best_arm
        return row * arms

    def least_likely_arm(self) -> int:
        """Returns the arm of least mean probability. A tie goes to the arm that has been best longest."""
        least = 0
        for i in range(len(self.mean)):
            if (self.mean[i], -self.rounds_as_best[i]) < (self.mean[least], -self.rounds_as_best[least]):
                least = i
        return least


def mean_play(simulation: Simulation, stretches: int, seeds: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the learner's mean probability of each arm, and its mean loss, in each stretch of rounds."""
    horizon, copies = simulation.game.horizon, min(COPIES, simulation.loop_width())
    groups = (range(first, min(first + copies, seeds)) for first in range(0, seeds, copies))
    worlds: list[AdaptiveWorld] = []
    for group in groups:
        _play(simulation, group, worlds, stretches)
    weights, rounds = [each.copies for each in worlds], np.bincount(np.arange(horizon) * stretches // horizon)
    summed = np.average([world.summed for world in worlds], 0, weights).reshape(stretches, -1)
    return summed / rounds[:, None], np.average([world.paid for world in worlds], 0, weights) / rounds


def build_adaptively(
    objective: Objective, games: list[tuple[Candidate, float]], seeds: int
) -> list[Candidate]:
    """Returns the candidates, measured, with the losses that the adversary wrote against the learner.

    Each of `games` is a candidate and its switch probability.
    """
    built = []
    for candidate, switch_probability in games:
        cell, worlds, played = objective.space.cell(candidate), list[AdaptiveWorld](), seeds
        objective.before_game(candidate)
        try:
            simulation = simulation_of(cell, objective.payload)
            copies = min(COPIES, simulation.loop_width())
            _play(simulation, range(FIRST_SEED, FIRST_SEED + copies), worlds, 1, switch_probability)
        except BaseException as error:
            if not is_failure(error, cell):
                raise
            played = max(seeds, COPIES)  # the same seeds meet the error again, and the objective reports it
        cycles = _as_cycles(worlds[0].best_arms, candidate, cell.problem.arms) if worlds else candidate.cycles
        built.append(objective.measure(candidate._replace(cycles=cycles), played))
    return built


def _play(
    simulation: Simulation,
    seeds: range,
    worlds: list[AdaptiveWorld],
    stretches: int,
    switch_probability: float = 0,
) -> None:
    """Plays the seeds in a new world, and adds it to `worlds`, where it outlasts an error in play."""

    def new_world(game: Game) -> AdaptiveWorld:
        worlds.append(AdaptiveWorld(game, len(seeds), stretches, switch_probability))
        return worlds[-1]

    replace(simulation, world=new_world).play(seeds)


def _as_cycles(best_arms: np.ndarray, candidate: Candidate, arms: int) -> PhasedGame:
    """Returns the game that has this best arm in each round. Patterns that repeat become cycles."""
    delay, columns = candidate.cycles[0].phases[0].delay, min(int(best_arms.max()) + 2, arms)
    phases = [
        Phase(len(list(run)), tuple(float(i != best_arm) for i in range(columns)), delay)
        for best_arm, run in groupby(best_arms.tolist())
    ]
    cycles, start = list[Cycle](), 0
    while start < len(phases):
        length, count = max(_repeats(phases, start), key=lambda pattern: pattern[0] * pattern[1])
        pattern = tuple(phases[start : start + length])
        cycles.append(Cycle(count * sum(phase.rounds for phase in pattern), pattern))
        start += length * count
    return fit_to_horizon(cycles, candidate.horizon)


def _repeats(phases: list[Phase], start: int) -> list[tuple[int, int]]:
    """Returns the length and the count of each pattern that repeats from `start`, and always (1, 1)."""
    found = [(1, 1)]
    for length in range(2, LONGEST_PATTERN + 1):
        stop = start + length
        while stop < len(phases) and phases[stop] == phases[stop - length]:
            stop += 1
        if (count := (stop - start) // length) > 1:
            found.append((length, count))
    return found
