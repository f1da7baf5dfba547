"""How often intervals and verdicts are wrong, on games whose distribution of regret is known.

Name `means` or `probabilities` to measure only the verdicts on bounds of that kind.
"""

import sys
from collections.abc import Collection
from pathlib import Path

import numpy as np

import lagbandit
from lagbandit.analysis.results import analyse

sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "analysis"))  # the games are the tests' own

from calibration_trials import (
    covered,
    error_rates,
    false_verdicts,
    played_runs,
    power,
    sampled_runs,
    share_of_sweeps,
    stored_games,
    well_sampled,
    with_a_tail,
)
from exact_games import Game, tiny_games

SWEEPS = 200
MAX_SEEDS = 512


def measure(kinds: Collection[str] = ("means", "probabilities")) -> list[tuple[str, str]]:
    games, parts = tiny_games(plain=800, skewed=200), {"means": _means, "probabilities": _probabilities}
    return [row for kind in kinds for row in parts[kind](games)]


def _probabilities(games: list[Game]) -> list[tuple[str, str]]:
    games = with_a_tail(games)
    trials = {
        f"{len(games)} sweeps of 1 game, 1,024 seeds, played by the engine": (played_runs(games, 1024), 1)
    }
    for sweeps, cells, seeds in [
        (4000, 1, 32),
        (4000, 1, 64),
        (4000, 1, 256),
        (4000, 1, 1024),
        (1000, 10, 256),
    ]:
        name = f"{sweeps:,} sweeps of {cells} game(s), {seeds:,} seeds"
        trials[name] = sampled_runs(games, sweeps * cells, seeds), cells
    rows = []
    for name, (runs, cells) in trials.items():
        violated, holds = false_verdicts(runs, cells)
        found = f"false violated {violated:.1%}, false holds {holds:.1%}"
        if cells == 1:
            caught, shown = share_of_sweeps("violated", runs, 1 / 2), share_of_sweeps("holds", runs, 2)
            found += f", violated at twice delta {caught:.1%}, holds at half of it {shown:.1%}"
        rows.append((f"With a probability, {name}", found))
    return rows


def _means(games: list[Game]) -> list[tuple[str, str]]:
    skewed = games[800:]
    rows = [("1,000 tiny games, played by the engine", f"covered {_engine_coverage(games):.1%}")]
    sweeps = {
        "1,000 tiny games": (games, {}),
        "1,000 tiny games, seeds on demand": (games, {"max_seeds": MAX_SEEDS}),
        "200 skewed games": (skewed, {}),
        "200 skewed games, seeds on demand": (skewed, {"max_seeds": MAX_SEEDS}),
        "1 skewed game": (skewed, {"cells": 1}),
        "100 games of 2,000 rounds": (_long_games(), {"cells": 100}),
        "200 skewed games, 32 seeds": (skewed, {"seeds": 32}),
        "200 skewed games, 8 seeds": (skewed, {"seeds": 8}),
        "1 cell where 1% of runs cost 50 times the rest": ([_rare_disaster()], {}),
        "the same, 1,024 seeds": ([_rare_disaster()], {"seeds": 1024}),
    }
    for name, (some, options) in sweeps.items():
        rates = error_rates(some, SWEEPS, **options)
        errors = f"false violated {rates.violated:.1%}, false holds {rates.holds:.1%}"
        rows.append((name, f"covered {rates.covered:.1%}, {errors}, {rates.seeds:.0f} seeds a cell"))
    for seeds in [64, 1024, 4096]:
        sampled = well_sampled(games, seeds)
        found = f"{power(sampled, seeds):.1%} of {len(sampled)} well-sampled games"
        rows.append(
            (f"A bound 5% too low, {seeds:,} seeds", f"violated on {found}, {power(games, seeds):.1%} of all")
        )
    return rows


def _engine_coverage(games: list[Game]) -> float:
    draws = [
        lagbandit.simulate("delayed_exp3", game.losses, game.delays, seed=index, eta=game.eta, cap="none")[
            "regret"
        ]
        for index, game in enumerate(games)
    ]
    return covered(games, analyse(stored_games(games, draws)).summary)


def _long_games() -> list[Game]:
    """Exp3 from its tuned rate to 16 times that. 16,384 of the engine's runs stand for the distribution."""
    games, horizon, runs = [], 2000, 16_384
    for arms, delay in [(2, 0), (2, 20), (10, 0)]:
        for gap in [0.1, 0.5]:
            losses = np.tile(np.where(np.arange(arms) == 0, 0.5 - gap / 2, 0.5 + gap / 2), (horizon, 1))
            delays = np.full(horizon, delay)
            for eta in np.array([1, 4, 16]) * np.sqrt(2 * np.log(arms) / (arms * horizon)):
                regrets = lagbandit.simulate("exp3", losses, delays, seeds=runs, eta=float(eta))["regret"]
                games.append(Game(losses, delays, eta, regrets.to_numpy(), np.full(runs, 1 / runs)))
    return games


def _rare_disaster() -> Game:
    """A made-up distribution whose tail half of all 64-seed samples miss altogether."""
    regrets = np.append(np.linspace(90, 110, 99), 5000)
    return Game(np.tile([0.25, 0.75], (10_000, 1)), np.zeros(10_000), 0.0, regrets, np.full(100, 0.01))


if __name__ == "__main__":
    for name, result in measure(sys.argv[1:]) if sys.argv[1:] else measure():
        print(f"{name}: {result}")
