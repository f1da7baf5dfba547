"""Sweeps over games whose expected regret is known, put through the analysis to count its errors."""

from dataclasses import dataclass

import numpy as np
import polars as pl

import lagbandit
from lagbandit.analysis.results import analyse
from support.made_up_sweeps import cell, claim, sweep

JUST_BELOW = 1 - 1e-6
VALUES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class RareCost:
    """A run costs 8 to 12, except that once in `once_in` it costs the ceiling. That triples the mean."""

    once_in: int

    @property
    def facts(self):
        return {"horizon": 20 * self.once_in, "least_regret": 0.0, "worst_regret": 20.0 * self.once_in}

    @property
    def truth(self):
        return 20 + 10 * (1 - 1 / self.once_in)

    def sample(self, rng, seeds):
        costly = rng.random(seeds) < 1 / self.once_in
        return np.where(costly, self.facts["worst_regret"], rng.uniform(8, 12, seeds))


def looks(most):
    """Returns the numbers of seeds at which a sweep is judged: 2, 4, 8 and so on."""
    return [2**power for power in range(1, most.bit_length())]


def verdicts_of(sweeps, **about):
    """Returns the verdicts of several sweeps of one size, each a list of cells, with a `sweep` column.

    One analysis judges them all, so it is given the risk of all of them.
    """
    cells = [each | {"root_seed": index} for index, own in enumerate(sweeps) for each in own]
    results = analyse(sweep(*cells, confidence=1 - 0.05 * len(sweeps), **about))
    return results.verdicts.filter(kind="bound").join(
        results.summary.select("cell", sweep="root_seed"), on="cell"
    )


def first_verdicts(games, sweeps, most, make_cells, seed=1):
    """Returns, for each sweep, bound and verdict, the least number of seeds (`look`) that gave it.

    Seeds double from 2 up to `most`. `make_cells(game, regrets)` turns a game's runs so far into cells.
    """
    rng, found = np.random.default_rng(seed), []
    together = max(VALUES_AT_ONCE // (most * len(games)), 1)
    for start in range(0, sweeps, together):
        draws = [[game.sample(rng, most) for game in games] for _ in range(min(together, sweeps - start))]
        for look in looks(most):
            made = [
                [
                    each
                    for game, runs in zip(games, own, strict=True)
                    for each in make_cells(game, runs[:look])
                ]
                for own in draws
            ]
            verdicts = verdicts_of(made).select("bound", "verdict", pl.col("sweep") + start, look=look)
            found.append(verdicts.unique())
    return pl.concat(found).group_by("sweep", "bound", "verdict").agg(pl.col("look").min())


def false_share(first, sweeps):
    """Returns the share of sweeps that ever said that `true` is violated, or that `false` holds."""
    wrong = pl.concat(
        [first.filter(bound="true", verdict="violated"), first.filter(bound="false", verdict="holds")]
    )
    return wrong["sweep"].n_unique() / sweeps


def power(first, sweeps, bound, verdict):
    """Returns the share of sweeps that reached this verdict, and their median look."""
    reached = first.filter(bound=bound, verdict=verdict)["look"]
    return len(reached) / sweeps, reached.median()


def on_the_mean(game, regrets):
    """Returns a cell whose bound `true` is its mean. `false` is just below, beside `half` and `twice`."""
    factors = {"true": 1, "false": JUST_BELOW, "half": 0.5, "twice": 2}
    claims = [claim(f"{factor}*theorem", name) for name, factor in factors.items()]
    return [cell(regrets, theorem=game.truth, claims=claims, **game.facts)]


def on_average(game, regrets):
    """Returns cells with the bounds of `on_the_mean`, where each run is an instance of a random game."""
    (whole,) = on_the_mean(game, regrets)
    claims = [each | {"average": True} for each in whole["claims"]]
    facts = game.facts | {"theorem": game.truth, "measure": "pseudo", "claims": claims, "random_losses": True}
    return [cell([regret], instance=index, **facts) for index, regret in enumerate(regrets)]


def on_own_bounds(game, regrets):
    """Returns a cell whose runs all cost the game's mean, and whose own bounds are rarely large."""
    claims = [claim(f"{factor}*D", name) for name, factor in {"true": 1, "false": JUST_BELOW}.items()]
    runs = {"total_delay": regrets}
    return [cell(np.full(len(regrets), game.truth), claims=claims, runs=runs, **game.facts)]


def on_a_probability(game, regrets):
    """Returns a cell whose bounds only the costly runs exceed, and allow multiples of their share."""
    factors = {"true": 1, "false": JUST_BELOW, "half": 0.5, "twice": 2}
    claims = [claim("30", name, probability=1 - factor / game.once_in) for name, factor in factors.items()]
    return [cell(regrets, claims=claims, **game.facts)]


def played(games, seeds):
    """Returns each tiny game's runs, from the engine."""
    return [
        lagbandit.simulate("delayed_exp3", game.losses, game.delays, seeds, index, eta=game.eta, cap="none")
        for index, game in enumerate(games)
    ]


def covered(games, draws):
    """Returns the share of 95% intervals that hold the truth."""
    summary = analyse(sweep(*map(cell, draws))).summary
    truths = pl.Series([game.truth for game in games])
    return ((summary["regret_low"] <= truths) & (truths <= summary["regret_high"])).mean()
