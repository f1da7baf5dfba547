"""One piece of a sweep: some seeds of one cell. It plays them, or says what they would cost."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lagbandit import plugins
from lagbandit.cell import Assets, Cell, Part, Problem, facts_of
from lagbandit.engine.bounds import guarantee, tuning
from lagbandit.engine.lanes import WIDTH
from lagbandit.engine.learner import Learner
from lagbandit.engine.match import SEEDS_PER_PASS, Match, feedback_of
from lagbandit.problems.draw import draw, generate
from lagbandit.problems.game import KEPT_ENTRIES, Game

ORACLE_POINTS = 32
SAMPLE = 1 << 13  # the delays looked at to estimate memory


class Piece(NamedTuple):
    traces: dict[str, np.ndarray]
    facts: dict[str, Any]


_last_game: dict[tuple[Problem, int], tuple[Game, dict[str, Any]]] = {}


def play(cell: Cell, seeds: range, assets: Assets) -> Piece:
    plugins.install(assets)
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
    facts = {
        "feedback": feedback_of(match.cls),
        "knows": [fact for fact in facts_of(match.cls) if fact not in ("arms", "rng")],
        "tuning": json.dumps(tuning(match)),
    }
    for name in ("theorem", "sharp"):
        bound = guarantee(match, name)
        facts |= {name: bound.value, f"{name}_reason": bound.reason, f"{name}_terms": bound.terms}
    return facts | {"sharp_curve": bound.curve}


class Cost(NamedTuple):
    seconds: float
    bytes: int  # at the peak, beyond the interpreter
    step: int  # seeds are best split at multiples of this
    pending_bytes: int  # the share of `bytes` that feedback in flight takes


def estimate(cell: Cell, seeds: int, assets: Assets) -> Cost:
    """Good to a factor of two or so on current processors."""
    plugins.install(assets)
    cls, arms, horizon = cell.learner.load(), cell.problem.arms, cell.problem.horizon
    lanes = -(-seeds // WIDTH) * WIDTH
    if compiled := issubclass(cls, Learner):
        nanoseconds = lanes * cls.cost * (1 + 2 * cell.audit) * (4 + 0.8 * arms) * 16 / WIDTH
    else:
        nanoseconds = seeds * (8000 + 200 * arms)
    seconds = 1e-3 + lanes * 1e-5 + horizon * (nanoseconds + 40 + 4 * arms) * 1e-9

    live = min(lanes, SEEDS_PER_PASS)
    outstanding, arriving = _in_flight(cell.problem, assets)
    numbers = arriving * (arms / WIDTH if feedback_of(cls) == "full" else 3)
    numbers += outstanding * arms * (cell.audit + getattr(cls, "tables_per_outstanding", 0))
    pending = int(8 * live * numbers)
    table = 8 * min(arms * horizon, KEPT_ENTRIES)
    traces = 200 * seeds * min(cell.checkpoints, horizon)
    memory = 48 * horizon + 48 * arms * live + table + traces + 2 * pending
    return Cost(seconds, memory, SEEDS_PER_PASS // 2 if compiled else 1, pending)


def _in_flight(problem: Problem, assets: Assets) -> tuple[float, float]:
    """At their peak, the rounds outstanding and those of them that will arrive before the end."""
    part, horizon = problem.delays, problem.horizon
    if part.content in assets.arrays:
        recorded = assets.arrays[part.content][:horizon]
        return _peaks(recorded[:: 1 + len(recorded) // SAMPLE], horizon)
    return _generated_peaks(part, problem.arms, horizon) if part.built_in else (min(horizon, SAMPLE) / 2,) * 2


@lru_cache(1024)
def _generated_peaks(part: Part, arms: int, horizon: int) -> tuple[float, float]:
    sample = generate(part, Problem(part, part, arms, min(horizon, SAMPLE)), np.random.default_rng(0))
    return _peaks(sample, horizon)


def _peaks(delays: np.ndarray, horizon: int) -> tuple[float, float]:
    waits = np.minimum(delays, horizon)
    return float(waits.mean()), float(np.minimum(waits, horizon - waits).mean())
