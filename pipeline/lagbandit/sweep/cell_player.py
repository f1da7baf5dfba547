"""Plays some seeds of one cell, and gathers the facts that are stored with their traces."""

from typing import NamedTuple

import numpy as np

from lagbandit.cell import Cell, Checkpoints, Problem, WorkerPayload
from lagbandit.engine.simulation import Simulation
from lagbandit.plugins import loader, source
from lagbandit.sweep import reproducibility
from lagbandit.sweep.facts import Facts, draw_facts, game_facts, learner_facts, play_facts
from lagbandit.sweep.run_facts import RunFacts
from lagbandit.worlds.draw import Files
from lagbandit.worlds.game import Game
from lagbandit.worlds.game_cache import GameCache


class PlayedSeeds(NamedTuple):
    traces: dict[str, np.ndarray]
    facts: Facts
    runs: list[Facts]  # of each seed, if some facts differ between seeds


class CellPlayer:
    """Keeps the last game, because the next cell often has another learner on the same problem."""

    def __init__(self) -> None:
        self._games = GameCache()
        self._last: dict[tuple[Problem, Checkpoints], tuple[Game, Facts]] = {}

    def play(self, cell: Cell, seeds: range, payload: WorkerPayload) -> PlayedSeeds:
        loader.install(payload)
        try:
            with source.data_unchanged([cell.learner, cell.problem.losses, cell.problem.delays]):
                return self._play(cell, seeds, payload.files)
        except BaseException:  # the game may have been drawn from a file that was being edited
            self._games, self._last = GameCache(), {}
            raise

    def _play(self, cell: Cell, seeds: range, files: Files) -> PlayedSeeds:
        problem, learner = cell.problem, cell.learner
        game, facts = self._game(problem, cell.checkpoints, files)
        simulation = Simulation(
            learner.name, learner.load(), game, learner.arguments, problem.seed, problem.instance, cell.audit
        )
        facts, runs = facts | learner_facts(simulation), RunFacts(simulation)
        played = simulation.play(seeds, runs.watcher)
        reproducibility.confirm(simulation, seeds, played)
        return PlayedSeeds(played.traces, facts | play_facts(played) | {"varying": runs.varying}, runs.rows)

    def _game(self, problem: Problem, checkpoints: Checkpoints, files: Files) -> tuple[Game, Facts]:
        if (problem, checkpoints) not in self._last:
            self._last.clear()  # first, so that two large games are never in memory together
            game = self._games.draw(problem, files, checkpoints)
            facts = game_facts(game) | draw_facts(problem, game, files)
            self._last[problem, checkpoints] = game, facts | {"oracle_curve": game.thresholds.oracle_curve}
        return self._last[problem, checkpoints]
