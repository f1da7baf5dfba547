"""Plays some seeds of one cell, and gathers the facts that are stored with their traces."""

import time
from typing import NamedTuple

import numpy as np

from lagbandit.cell import Cell, Checkpoints, Problem, WorkerPayload
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import IrreproducibleError
from lagbandit.plugins import inputs, shared_state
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
        self._confirmed: Game | None = None  # the last game that its generators drew alike twice

    def play(self, cell: Cell, seeds: range, payload: WorkerPayload, confirm: bool = True) -> PlayedSeeds:
        """With `confirm`, raises InputError unless the result follows from the seeds alone."""
        try:
            with plugins_of([cell], payload):
                return self._play(cell, seeds, payload, confirm)
        except BaseException:  # the game may have been drawn from a file that was being edited
            self._games, self._last, self._confirmed = GameCache(), {}, None
            raise

    def _play(self, cell: Cell, seeds: range, payload: WorkerPayload, confirm: bool) -> PlayedSeeds:
        began = time.perf_counter()
        game, facts = self._game(cell.problem, cell.checkpoints, payload.files)
        simulation = simulation_on(game, cell)
        facts, runs = facts | learner_facts(simulation), RunFacts(simulation)
        played = simulation.play(seeds, runs.watcher)
        rows = runs.rows
        if plugins := cell.plugins(payload):
            try:
                if confirm:
                    seconds = time.perf_counter() - began
                    self._confirm_game(cell, payload, game, seconds)
                    if culprits := " or ".join(_run_during_play(cell, payload, game)):
                        state = shared_state.of_plugins
                        reproducibility.confirm(culprits, simulation, seeds, played, state, seconds)
            finally:  # an edited file is the better explanation of a failure
                facts["inputs"] = [each._asdict() for each in inputs.of(plugins)]
            facts["plugins"] = [{"key": part.key, "version": part.version} for part in plugins]
            facts, rows = _without_secrets(facts), list(map(_without_secrets, runs.rows))
        return PlayedSeeds(played.traces, facts | play_facts(played) | {"varying": runs.varying}, rows)

    def _confirm_game(self, cell: Cell, payload: WorkerPayload, game: Game, seconds: float) -> None:
        """Raises InputError if plug-ins draw another game when their shared state is as it was at first."""
        state, culprits = shared_state.of_plugins, " or ".join(_generators(cell, payload).values())
        if not culprits or game is self._confirmed or not state.has_changed():
            return
        state.spare_seconds[culprits] += 2 * seconds
        if state.spare_seconds[culprits] <= 0:
            return
        began = time.perf_counter()
        with state.put_back():
            state.reset()
            again = digest(draw(cell.problem, payload.files, cell.checkpoints))
        if again != digest(game):
            raise IrreproducibleError(
                f"{culprits} gave another game when drawn again. {reproducibility.SHARED}"
            )
        state.spare_seconds[culprits] -= time.perf_counter() - began
        self._confirmed = game

    def _game(self, problem: Problem, checkpoints: Checkpoints, files: Files) -> tuple[Game, Facts]:
        if (problem, checkpoints) not in self._last:
            self._last.clear()  # first, so that two large games are never in memory together
            self._confirmed = None
            game = self._games.draw(problem, files, checkpoints)
            facts = game_facts(game) | draw_facts(problem, game, files)
            self._last[problem, checkpoints] = game, facts | {"oracle_curve": game.thresholds.oracle_curve}
        return self._last[problem, checkpoints]


def simulation_on(game: Game, cell: Cell) -> Simulation:
    """Returns the simulation of the cell's learner on a game that was drawn for the cell's problem."""
    learner, problem = cell.learner, cell.problem
    return Simulation(
        learner.name,
        learner.load(),
        game,
        learner.arguments,
        problem.seed,
        problem.instance,
        cell.audit,
        copies_params=not learner.built_in,
    )


def _generators(cell: Cell, payload: WorkerPayload) -> dict[str, str]:
    """Returns the override that names each generator that is a plug-in, by its group."""
    parts = {"losses": cell.problem.losses, "delays": cell.problem.delays}
    return {group: f"{group}={part.name}" for group, part in parts.items() if part in cell.plugins(payload)}


def _run_during_play(cell: Cell, payload: WorkerPayload, game: Game) -> list[str]:
    """Returns the overrides that name the plug-ins which run for each seed."""
    for_each_seed = {"losses": not isinstance(game.environment, SharedTable), "delays": bool(game.own_delays)}
    names = [name for group, name in _generators(cell, payload).items() if for_each_seed[group]]
    return names if cell.learner.built_in else [*names, f"learner={cell.learner.name}"]


def _without_secrets(facts: Facts) -> Facts:
    """A learner words its own reasons why a bound does not apply."""
    reasons = (name for name in ("theorem_reason", "sharp_reason") if facts.get(name))
    return facts | {name: inputs.without_secrets(facts[name]) for name in reasons}
