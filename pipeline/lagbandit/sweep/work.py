"""Plays one piece of a sweep: some seeds of one cell."""

import json
from typing import Any, NamedTuple

import numpy as np

from lagbandit import plugins
from lagbandit.cell import Assets, Cell, Problem
from lagbandit.engine.bounds import guarantee, tuning
from lagbandit.engine.match import Match, feedback_of, knowledge_of
from lagbandit.problems.draw import draw
from lagbandit.problems.game import Game

ORACLE_POINTS = 32


class Piece(NamedTuple):
    traces: dict[str, np.ndarray]
    facts: dict[str, Any]


_last_game: dict[tuple[Problem, int], tuple[Game, dict[str, Any]]] = {}


def play(cell: Cell, seeds: range, assets: Assets) -> Piece:
    plugins.install(assets)
    try:
        with plugins.data_unchanged([cell.learner, cell.problem.losses, cell.problem.delays]):
            return _play(cell, seeds, assets)
    except BaseException:
        _last_game.clear()  # it may have been drawn from a file that was being edited
        raise


def _play(cell: Cell, seeds: range, assets: Assets) -> Piece:
    problem, learner = cell.problem, cell.learner
    if (problem, cell.checkpoints) not in _last_game:
        _last_game.clear()
        game = draw(problem, assets.arrays, cell.checkpoints)
        _last_game[problem, cell.checkpoints] = game, _game_facts(game)
    game, facts = _last_game[problem, cell.checkpoints]
    match = Match(
        learner.name, learner.load(), game, learner.arguments, problem.seed, problem.instance, cell.audit
    )
    facts = facts | _learner_facts(match)
    played = match.play(seeds)
    return Piece(played.traces, facts | {"restart_rounds": played.restart_rounds})


def _game_facts(game: Game) -> dict[str, Any]:
    curve = game.thresholds.curve(ORACLE_POINTS)
    points = zip(*(column.tolist() for column in curve.values()), strict=True)
    named = "total_delay", "max_delay", "stability_span", "squared_loss", "rate", "oracle_rate"
    return {name: getattr(game, name) for name in named} | {
        "best_arm": int(game.losses.leaders[-1]),
        "best_loss": float(game.losses.best[-1]),
        "uniform_regret": game.losses.uniform_regret,
        "worst_regret": game.losses.worst_regret,
        "oracle_threshold": game.thresholds.best().threshold,
        "oracle_curve": [dict(zip(curve, point, strict=True)) for point in points],
    }


def _learner_facts(match: Match) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "feedback": feedback_of(match.cls),
        "knows": knowledge_of(match.cls),
        "tuning": json.dumps(tuning(match)),
    }
    for name in ("theorem", "sharp"):
        bound = guarantee(match, name)
        facts |= {name: bound.value, f"{name}_reason": bound.reason, f"{name}_terms": bound.terms}
    return facts | {"sharp_curve": bound.curve}
