"""Plays some seeds of one cell, and gathers the facts that are stored with their traces."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lagbandit.cell import Cell, Checkpoints, Problem, WorkerPayload
from lagbandit.engine.simulation import Simulation
from lagbandit.engine.traces import Played
from lagbandit.errors import InputError
from lagbandit.plugins import copies, inputs
from lagbandit.plugins.scope import plugins_of
from lagbandit.sweep import reproducibility
from lagbandit.sweep.facts import Facts, draw_facts, game_facts, learner_facts, play_facts
from lagbandit.sweep.run_facts import RunFacts
from lagbandit.worlds.digest import digest
from lagbandit.worlds.draw import Files, draw
from lagbandit.worlds.environment import SharedTable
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
        self._confirmed: Game | None = None  # the last game that a fresh copy of its generators drew too

    def play(self, cell: Cell, seeds: range, payload: WorkerPayload, confirm: bool = True) -> PlayedSeeds:
        """With `confirm`, raises InputError unless the result follows from the seeds alone."""
        try:
            with plugins_of([cell], payload):
                return self._play(cell, seeds, payload, confirm)
        except BaseException:  # the game may have been drawn from a file that was being edited
            self._games, self._last, self._confirmed = GameCache(), {}, None
            raise

    def _play(self, cell: Cell, seeds: range, payload: WorkerPayload, confirm: bool) -> PlayedSeeds:
        problem, learner = cell.problem, cell.learner
        game, facts = self._game(problem, cell.checkpoints, payload.files)
        simulation = Simulation(
            learner.name, learner.load(), game, learner.arguments, problem.seed, problem.instance, cell.audit
        )
        facts, runs = facts | learner_facts(simulation), RunFacts(simulation)
        played = simulation.play(seeds, runs.watcher)
        rows = runs.rows
        if plugins := cell.plugins(payload):
            try:
                if confirm:
                    self._confirm(cell, payload, simulation, seeds, played)
            finally:  # an edited file is the better explanation of a failure
                facts["inputs"] = [each._asdict() for each in inputs.of(plugins)]
            facts["plugins"] = [{"key": part.key, "version": part.version} for part in plugins]
            facts, rows = _without_secrets(facts), list(map(_without_secrets, runs.rows))
        return PlayedSeeds(played.traces, facts | play_facts(played) | {"varying": runs.varying}, rows)

    def _confirm(
        self, cell: Cell, payload: WorkerPayload, simulation: Simulation, seeds: range, played: Played
    ) -> None:
        """Draws the game again, and plays a seed again, on fresh copies of whichever are plug-ins."""
        problem, game, plugins = cell.problem, simulation.game, cell.plugins(payload)
        generators = [group for group in ("losses", "delays") if getattr(problem, group) in plugins]
        culprits = [f"{group}={getattr(problem, group).name}" for group in generators]
        runs_in_play = ("losses" in generators and not isinstance(game.environment, SharedTable)) or (
            "delays" in generators and game.own_delays is not None
        )
        fresh = simulation
        if runs_in_play or (generators and game is not self._confirmed):
            copied = replace(
                problem, losses=copies.fresh(problem.losses), delays=copies.fresh(problem.delays)
            )
            fresh = replace(fresh, game=draw(copied, payload.files, cell.checkpoints))
            if digest(fresh.game) != digest(game):
                who = " or ".join(culprits)
                raise InputError(f"{who} gave another game when drawn again. {reproducibility.SHARED}")
            self._confirmed = game
        culprits = culprits if runs_in_play else []
        if not cell.learner.built_in:
            fresh = replace(fresh, cls=copies.fresh(cell.learner).load())
            culprits.append(f"learner={cell.learner.name}")
        if culprits:
            again = reproducibility.last_seed(fresh, seeds)
            reproducibility.confirm(" or ".join(culprits), simulation, seeds, played, again)

    def _game(self, problem: Problem, checkpoints: Checkpoints, files: Files) -> tuple[Game, Facts]:
        if (problem, checkpoints) not in self._last:
            self._last.clear()  # first, so that two large games are never in memory together
            self._confirmed = None
            game = self._games.draw(problem, files, checkpoints)
            facts = game_facts(game) | draw_facts(problem, game, files)
            self._last[problem, checkpoints] = game, facts | {"oracle_curve": game.thresholds.oracle_curve}
        return self._last[problem, checkpoints]


def _without_secrets(facts: Facts) -> Facts:
    """A learner words its own reasons why a bound does not apply."""
    reasons = (name for name in ("theorem_reason", "sharp_reason") if facts.get(name))
    return facts | {name: inputs.without_secrets(facts[name]) for name in reasons}
