"""Plays one piece of a sweep: some seeds of one cell."""

from typing import NamedTuple

import numpy as np

from lagbandit.cell import Cell, Checkpoints, Problem, WorkerPayload
from lagbandit.engine.simulation import Simulation
from lagbandit.plugins import source
from lagbandit.sweep import reproducibility
from lagbandit.sweep.facts import Facts, draw_facts, game_facts, learner_facts, play_facts
from lagbandit.sweep.run_facts import RunFacts
from lagbandit.worlds.game import Game
from lagbandit.worlds.game_cache import GameCache


class Piece(NamedTuple):
    traces: dict[str, np.ndarray]
    facts: Facts
    runs: list[Facts]  # of each seed, if some facts differ between seeds


_dealer = GameCache()
_last_game: dict[tuple[Problem, Checkpoints], tuple[Game, Facts]] = {}


def play(cell: Cell, seeds: range, payload: WorkerPayload) -> Piece:
    source.install(payload)
    try:
        with source.data_unchanged([cell.learner, cell.problem.losses, cell.problem.delays]):
            return _play(cell, seeds, payload)
    except BaseException:
        forget_game()  # it may have been drawn from a file that was being edited
        raise


def forget_game() -> None:
    _last_game.clear()
    _dealer.forget()


def _play(cell: Cell, seeds: range, payload: WorkerPayload) -> Piece:
    problem, learner = cell.problem, cell.learner
    if (problem, cell.checkpoints) not in _last_game:
        _last_game.clear()
        game = _dealer.draw(problem, payload.files, cell.checkpoints)
        facts = game_facts(game) | draw_facts(problem, game, payload.files)
        facts["oracle_curve"] = game.thresholds.oracle_curve
        _last_game[problem, cell.checkpoints] = game, facts
    game, facts = _last_game[problem, cell.checkpoints]
    match = Simulation(
        learner.name, learner.load(), game, learner.arguments, problem.seed, problem.instance, cell.audit
    )
    facts, runs = facts | learner_facts(match), RunFacts(match)
    played = match.play(seeds, runs.watcher)
    reproducibility.confirm(match, seeds, played)
    return Piece(played.traces, facts | play_facts(played) | {"varying": runs.varying}, runs.rows)
