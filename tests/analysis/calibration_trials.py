"""Sweeps over games whose expected regret is known, put through the analysis to count its errors."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from made_up_sweeps import cell, sweep

import lagbandit
from lagbandit.analysis.precision import looks, more_seeds
from lagbandit.analysis.results import analyse


@dataclass
class Rates:
    covered: float  # the share of cells whose interval held the truth
    violated: float  # the share of sweeps that ever called a true bound violated
    holds: float  # the share of sweeps that ever said that a false bound holds
    seeds: float  # in a cell, on average


def stored_games(games, draws, **about):
    """`theorem` is exactly the expected regret, and `sharp` is just below it."""
    cells = (
        cell(regrets, instance=index, theorem=game.truth, sharp=game.truth - 1e-6, **game.facts)
        for index, (game, regrets) in enumerate(zip(games, draws, strict=True))
    )
    return sweep(*cells, **about)


def covered(games, summary):
    truths = pl.Series([game.truth for game in games])
    return ((summary["regret_low"] <= truths) & (truths <= summary["regret_high"])).mean()


def trial(games, rng, seeds, max_seeds, precision):
    """One sweep, judged at every look."""
    draws = [game.sample(rng, max_seeds) for game in games]
    counts = {f"c{index}": seeds for index in range(len(games))}
    seen = set()
    while True:
        played = [regrets[:count] for regrets, count in zip(draws, counts.values(), strict=True)]
        stored = stored_games(games, played, looks=looks(seeds, max_seeds))
        results = analyse(stored)
        seen |= set(results.verdicts.select("bound", "verdict").unique().rows())
        if max_seeds == seeds or not (more := more_seeds(stored, precision, max_seeds)):
            break
        counts |= more
    errors = ("theorem", "violated") in seen, ("sharp", "holds") in seen
    return covered(games, results.summary), *errors, np.mean(list(counts.values()))


def error_rates(games, sweeps, cells=None, seeds=64, max_seeds=None, precision=0.05):
    """Each sweep has all the games, or `cells` of them drawn afresh."""
    rng = np.random.default_rng(1)
    chosen = (rng.choice(games, cells) if cells else games for _ in range(sweeps))
    return Rates(
        *np.mean([trial(some, rng, seeds, max_seeds or seeds, precision) for some in chosen], axis=0)
    )


def power(games, seeds):
    """The share of a sweep's cells on which a bound 5% below the truth is violated."""
    rng = np.random.default_rng(2)
    cells = (cell(game.sample(rng, seeds), theorem=0.95 * game.truth, **game.facts) for game in games)
    verdicts = analyse(sweep(*cells)).verdicts.filter(bound="theorem")
    return (verdicts["verdict"] == "violated").mean()


def well_sampled(games, seeds):
    """The games whose mean over this many seeds has a standard error of at most 0.5%."""
    return [game for game in games if game.deviation / np.sqrt(seeds) <= 0.005 * game.truth]


def with_a_tail(games):
    """The games in which some level of realised regret is exceeded by 4% to 6% of runs."""
    return [game for game in games if 0.04 <= game.tail[1] <= 0.06]


def sampled_runs(games, count, seeds):
    """`count` games, each with the realised regrets of its seeds."""
    rng = np.random.default_rng(3)
    return [(game, game.realised[game.sequences(rng, seeds)]) for game in rng.choice(games, count)]


def played_runs(games, seeds):
    """The same, played by the engine."""
    plays = (
        lagbandit.simulate("delayed_exp3", game.losses, game.delays, seeds, index, eta=game.eta, cap="none")
        for index, game in enumerate(games)
    )
    return [(game, play["realised_regret"].to_numpy()) for game, play in zip(games, plays, strict=True)]


def share_of_sweeps(verdict, runs, delta_over_truth, cells=1):
    """How many sweeps of this many cells contain the verdict, for a bound with probability 1 - delta.

    The bound is true if delta is at least the true share of runs above it. One analysis judges all the
    sweeps, so it is given the risk of all of them.
    """
    sweeps = len(runs) // cells
    made_up = (
        cell(
            realised / 2,  # a made-up run's realised regret is twice this
            theorem=game.tail[0],
            theorem_probability=1 - delta_over_truth * game.tail[1],
            **game.facts,
        )
        for game, realised in runs
    )
    verdicts = analyse(sweep(*made_up, confidence=1 - 0.05 * sweeps)).verdicts.filter(bound="theorem")
    return (verdicts["verdict"] == verdict).to_numpy().reshape(sweeps, cells).any(axis=1).mean()


def false_verdicts(runs, cells=1):
    """Of `violated` when the bound is only just true, and of `holds` when it is only just false."""
    return share_of_sweeps("violated", runs, 1, cells), share_of_sweeps("holds", runs, 1 - 1e-6, cells)
