"""What is stored about a cell beside its traces: the facts of its game, and its learner's bounds."""

import json
from statistics import fmean
from typing import Any

import numpy as np

from lagbandit.cell import facts_of
from lagbandit.engine.bounds import SAMPLED_SEEDS, averaged, sampled, stated, tuning
from lagbandit.engine.fit import feedback_of, knowledge_of
from lagbandit.engine.match import Match, Played
from lagbandit.problems.digest import digest
from lagbandit.problems.game import Game

Facts = dict[str, Any]  # by the names of store.schema.FACTS

SHARES = np.arange(1, 101) / 100  # at which the quantiles of the delays are stored


def game_facts(game: Game) -> Facts:
    """Those that a formula may name."""
    return {
        "squared_loss": game.squared_loss,
        **_delay_facts(game),
        **_law_facts(game),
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


def _delay_facts(game: Game) -> Facts:
    """Where each seed has its own delays, these are means over the first few seeds."""
    counts = ("total_delay", "max_delay", "stability_span", "max_outstanding")
    rates = ("rate", "oracle_rate", "skipping_cost")
    if game.own_delays is None:
        return {name: getattr(game, name) for name in counts + rates}
    games = map(game.of_seed, range(SAMPLED_SEEDS))
    rows = [{name: getattr(each, name) for name in counts + rates} for each in games]
    return {name: sum(row[name] for row in rows) // len(rows) for name in counts} | {
        name: fmean(row[name] for row in rows) for name in rates
    }


def _histogram(game: Game) -> Facts:
    if game.own_delays is not None:
        return {}
    return {"delay_values": game.thresholds.steps.tolist(), "delay_counts": game.thresholds.counts.tolist()}


def _law_facts(game: Game) -> Facts:
    if game.means is None or game.gaps is None:
        return {}
    laws = set(game.delay_laws)
    facts = {
        "means": game.means.tolist(),
        "gaps": game.gaps.tolist(),
        "mean_delay": float(max(law.mean for law in laws)),
        "delay_quantiles": np.max([law.quantile(SHARES) for law in laws], axis=0).tolist(),
    }
    if "conversions" in game.traits:
        facts["window"] = game.conversion_window
        facts["reported_share"] = float(min(law.cdf(game.conversion_window) for law in laws))
    return facts


def learner_facts(match: Match) -> Facts:
    facts: Facts = {
        "feedback": feedback_of(match.cls),
        "knows": knowledge_of(match.cls),
        "tuning": json.dumps(tuning(match)),
    }
    names = "theorem", "sharp"
    by_seed = [{name: stated(each, name) for name in names} for each in sampled(match)]
    for name in names:
        bound = averaged([each[name] for each in by_seed])
        facts[name] = bound.value
        facts |= {f"{name}_{part}": getattr(bound, part) for part in ("reason", "terms", "probability", "se")}
    return facts | {"sharp_curve": bound.curve}


def play_facts(match: Match, played: Played) -> Facts:
    """A learner that was always sure of its arm, by no luck of its own, plays one run for every seed."""
    regret, realised = played.traces["regret"], played.traces["realised_regret"]
    by_seed = regret.reshape(-1, len(match.game.checkpoints))
    alike = (by_seed == by_seed[0]).all() if len(by_seed) > 1 else "rng" not in facts_of(match.cls)
    return {
        "restart_rounds": played.restart_rounds,
        "single_run": bool(match.game.shared and alike and np.array_equal(regret, realised)),
    }
