"""Computes what is stored about a cell beside its traces: the facts of its game, and its learner's bounds."""

import json
from typing import Any

import numpy as np

from lagbandit.cell import Problem, records_among
from lagbandit.engine.compatibility import feedback_of, knowledge_of
from lagbandit.engine.guarantees import Bound, tuning, tuning_and_bounds
from lagbandit.engine.simulation import Simulation
from lagbandit.engine.traces import Played
from lagbandit.store.schema import OF_DELAYS
from lagbandit.worlds import delay_laws
from lagbandit.worlds.digest import digest
from lagbandit.worlds.draw import Files, delay_model, loss_model
from lagbandit.worlds.game import Game

Facts = dict[str, Any]  # by the names of store.schema.FACTS

SHARES = np.arange(1, 101) / 100  # at which the quantiles of the delays are stored


def game_facts(game: Game) -> Facts:
    """Returns the facts that a formula may name. `run_facts` adds those that differ between runs."""
    expected = game.with_expected_delay()
    return {
        "squared_loss": game.squared_loss,
        **{name: getattr(expected, name) for name in OF_DELAYS},
        "total_delay": round(expected.total_delay),
        "expected_total_delay": expected.total_delay if game.draws_by_arm else None,
        **_stochastic_facts(game),
        **_histogram(game),
        "game_digest": digest(game),
        "measure": game.measure,
        "traits": sorted(game.traits),
        "best_arm": int(game.losses.leaders[-1]),
        "best_loss": float(game.losses.best[-1]),
        "uniform_regret": game.losses.uniform_regret,
        "least_regret": game.losses.least_regret,
        "worst_regret": game.losses.worst_regret,
        "oracle_threshold": game.thresholds.oracle.threshold,
    }


def draw_facts(problem: Problem, game: Game, files: Files) -> Facts:
    """Returns whether another instance of the problem would draw another game, and other losses."""
    model = loss_model(problem.losses, files)
    losses, delays = model.is_random, delay_model(problem.delays, files).is_random
    return {
        "drawn_table": (losses and not game.environment.losses_vary) or (delays and not game.delays_vary),
        "random_losses": losses or (delays and model.depends_on_delays),
    }


def _histogram(game: Game) -> Facts:
    if game.delays_vary:
        return {}
    return {"delay_values": game.thresholds.steps.tolist(), "delay_counts": game.thresholds.counts.tolist()}


def law_facts(game: Game) -> Facts:
    """Returns the arms' delay laws as they are stored, and the largest mean delay."""
    distinct = list(dict.fromkeys(game.delay_laws))
    return {
        "mean_delay": float(max(law.mean for law in distinct)),
        "delay_laws": delay_laws.to_json(distinct),
    }


def _stochastic_facts(game: Game) -> Facts:
    if game.means is None or game.gaps is None:
        return {}
    distinct = set(game.delay_laws)
    facts = {
        "means": game.means.tolist(),
        "gaps": game.gaps.tolist(),
        **law_facts(game),
        "delay_quantiles": np.max([law.quantile(SHARES) for law in distinct], axis=0).tolist(),
    }
    if "conversions" in game.traits:
        facts["window"] = game.conversion_window
        facts["reported_share"] = float(min(law.cdf(game.conversion_window) for law in distinct))
    return facts


def learner_facts(simulation: Simulation) -> Facts:
    """Returns what the learner declares: its feedback, what it knows, its tuning and its guarantees."""
    tuned, theorem, sharp = tuning_and_bounds(simulation)
    return {
        "feedback": feedback_of(simulation.cls),
        "knows": knowledge_of(simulation.cls),
        "tuning": json.dumps(tuned),
        **bound_facts("theorem", theorem),
        **bound_facts("sharp", sharp),
        "proved_orders": list(theorem.orders),
    }


def tuning_facts(simulation: Simulation) -> Facts:
    return {"tuning": json.dumps(tuning(simulation))}


def bound_facts(name: str, bound: Bound) -> Facts:
    parts = ("reason", "terms", "probability", *(["curve"] if name == "sharp" else []))
    return {name: bound.value} | {f"{name}_{part}": getattr(bound, part) for part in parts}


def play_facts(played: Played) -> Facts:
    """Returns the facts that only play shows. They replace the tuning that `learner_facts` gave."""
    facts = {"restart_rounds": played.restart_rounds, "single_run": played.single_run, "exact": played.exact}
    facts["records"] = records_among(played.traces) or None
    return facts if played.tuning is None else facts | {"tuning": json.dumps(played.tuning)}
