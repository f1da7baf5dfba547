"""A crowd of copies of the learner: to watch on a game, or to build one against, round by round."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from lagbandit.engine.simulation import Simulation
from lagbandit.jit.lane_tables import Table
from lagbandit.jit.lanes import Vector
from lagbandit.search.objective import FIRST_SEED, Arena, is_failure, match_of
from lagbandit.search.phased_game import Cycle, Phase, PhasedGame, fitted
from lagbandit.search.space import Candidate
from lagbandit.worlds.compiled_world import Block, CompiledWorld
from lagbandit.worlds.game import Game

MEMBERS = 8  # no more than the narrowest lanes hold, so that a crowd is the same on every processor
MOST_CHANGES = 20_000  # of the best arm, in a game
LONGEST_TURN = 8  # phases, in a pattern that is recognised as repeating


class Crowd(CompiledWorld):
    """A table's world that sums the crowd's probabilities into `seen`, by stretch of rounds and by arm.

    With a `patience` it also writes the losses: one arm has 0 and the others 1, until the crowd gives that
    arm more probability than `patience`. Then the arm that the crowd likes least takes over.
    """

    def __init__(self, game: Game, members: int, stretches: int = 1, patience: float = 0) -> None:
        super().__init__(game)
        self.lanes, self.members, self.patience = Table(game.arms), members, float(patience)
        self.numbers = self.lanes.values.ravel()  # the same memory, where one seed can be read alone
        self.mean, self.seen = np.zeros(game.arms), np.zeros(stretches * game.arms)
        self.good, self.since, self.hold = 0, 0, game.horizon // MOST_CHANGES
        self.goods, self.good_rounds = np.zeros(game.horizon, np.int32), np.zeros(game.arms)

    def load(self, block: Block) -> None:
        self.table = np.array(block, float).ravel()

    def costs(self, t: int, row: int, weights: Table, total: Vector) -> int:
        arms = len(weights)
        width, stretch = len(self.numbers) // arms, (t - 1) * (len(self.seen) // arms) // len(self.goods)
        for i in range(arms):
            self.lanes[i] = weights[i] / total
            self.mean[i] = 0
            for member in range(self.members):
                self.mean[i] += self.numbers[i * width + member] / self.members
            self.seen[stretch * arms + i] += self.mean[i]
        if self.patience:
            if self.mean[self.good] > self.patience and t > self.since + self.hold:
                self.good, self.since = self.least_liked(), t
            self.goods[t - 1] = self.good
            self.good_rounds[self.good] += 1
            for i in range(arms):
                self.table[row * arms + i] = i != self.good
        return row * arms

    def least_liked(self) -> int:
        """On a tie, the arm that has been best for longest."""
        least = 0
        for i in range(len(self.mean)):
            if (self.mean[i], -self.good_rounds[i]) < (self.mean[least], -self.good_rounds[least]):
                least = i
        return least


def probabilities(match: Simulation, stretches: int, seeds: int) -> np.ndarray:
    """The mean probability of each arm in each of so many stretches of rounds."""
    horizon, members = match.game.horizon, min(MEMBERS, match.loop_width())
    groups = (range(first, min(first + members, seeds)) for first in range(0, seeds, members))
    crowds: list[Crowd] = []
    for group in groups:
        _play(match, group, crowds, stretches)
    seen = np.average([crowd.seen for crowd in crowds], 0, [crowd.members for crowd in crowds])
    return seen.reshape(stretches, -1) / np.bincount(np.arange(horizon) * stretches // horizon)[:, None]


def against_crowd(arena: Arena, games: list[tuple[Candidate, float]], seeds: int) -> list[Candidate]:
    """Each candidate with its losses built against a crowd of that patience, then frozen and measured."""
    frozen = []
    for candidate, patience in games:
        cell, crowds, played = arena.space.cell(candidate), list[Crowd](), seeds
        arena.announce(candidate)
        try:
            match = match_of(cell, arena.payload)
            _play(
                match, range(FIRST_SEED, FIRST_SEED + min(MEMBERS, match.loop_width())), crowds, 1, patience
            )
        except BaseException as error:
            if not is_failure(error, cell):
                raise
            played = max(seeds, MEMBERS)  # the same seeds meet the error again, and the arena reports it
        design = _design(crowds[0].goods, candidate, cell.problem.arms) if crowds else candidate.design
        frozen.append(arena.measured(candidate._replace(design=design), played))
    return frozen


def _play(
    match: Simulation, members: range, crowds: list[Crowd], stretches: int, patience: float = 0
) -> None:
    """Adds a crowd to `crowds`. If play fails, it holds the rounds until then."""

    def world(game: Game) -> Crowd:
        crowds.append(Crowd(game, len(members), stretches, patience))
        return crowds[-1]

    replace(match, world=world).play(members)


def _design(goods: np.ndarray, candidate: Candidate, arms: int) -> PhasedGame:
    """The phases in which each arm is best, with repeating patterns folded into acts."""
    wait, columns = candidate.design[0].phases[0].wait, min(int(goods.max()) + 2, arms)
    phases = [
        Phase(len(list(run)), tuple(float(i != good) for i in range(columns)), wait)
        for good, run in groupby(goods.tolist())
    ]
    acts, start = [], 0
    while start < len(phases):
        length, count = max(_repeats(phases, start), key=lambda turn: turn[0] * turn[1])
        turn = tuple(phases[start : start + length])
        acts.append(Cycle(count * sum(phase.rounds for phase in turn), turn))
        start += length * count
    return fitted(acts, candidate.horizon)


def _repeats(phases: list[Phase], start: int) -> list[tuple[int, int]]:
    """Each length of pattern that begins here and repeats, with how often. A lone phase always counts."""
    found = [(1, 1)]
    for length in range(2, LONGEST_TURN + 1):
        stop = start + length
        while stop < len(phases) and phases[stop] == phases[stop - length]:
            stop += 1
        if (count := (stop - start) // length) > 1:
            found.append((length, count))
    return found
