"""What the guarantees for independent losses share. docs/bounds-worlds.md has the proofs."""

from collections.abc import Iterator
from functools import cache
from math import inf, log

import numpy as np

from lagbandit.learners.parts.guarantees import assume
from lagbandit.worlds.game import Game

SHARES = np.arange(1, 1001) / 1000  # a bound that holds for every quantile q is taken at the best of these


def gaps_of(game: Game) -> np.ndarray:
    """Each arm's gap, which is 0 for a best arm."""
    assume(game.gaps is not None, "Its guarantee is about regret to the best mean, for independent losses.")
    return np.asarray(game.gaps)


def positive_gaps(game: Game) -> np.ndarray:
    gaps = gaps_of(game)
    return gaps[gaps > 0]


def has_one_best_mean(game: Game) -> bool:
    return game.gaps is not None and np.count_nonzero(game.gaps == 0) == 1


def assume_iid_delays(game: Game) -> None:
    assume(game.iid_delays, "The theorem assumes that the delays are independent draws from a law.")


def logarithmic(game: Game) -> tuple[str, ...]:
    """The `orders` of a bound that adds `cost_of_waiting` to a logarithm."""
    return ("ln(T)",) if game.iid_delays and all(law.mean < inf for law in set(game.delay_laws)) else ()


def cost_of_waiting(game: Game) -> float:
    """The sum of gap_i G_i, with the most pulls of arm i ever outstanding, G_i, bounded from the delays."""
    gaps, longest = gaps_of(game), [law.longest for law in game.delay_laws]
    if not game.draws_by_arm:
        return float(gaps @ np.minimum(longest, game.outstanding.max()))
    rounds, log_horizon = np.arange(game.horizon), log(game.horizon)
    mean_of = cache(lambda law: np.sum(1 - law.at_most(rounds)))
    means = np.array([mean_of(law) for law in game.delay_laws])
    expected = means + np.sqrt(2 * means * log_horizon) + log_horizon / 3  # bounds E G_i
    return float(gaps @ np.minimum(longest, expected))


def delay_quantiles(game: Game) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
    """For each arm that is not best: its gap, its delay at each of `SHARES`, and a best arm's."""
    gaps, quantiles = gaps_of(game), cache(lambda law: law.quantile(SHARES))
    assume_iid_delays(game)
    best = quantiles(game.delay_laws[int(gaps.argmin())])
    return ((gap, quantiles(law), best) for gap, law in zip(gaps, game.delay_laws, strict=True) if gap > 0)
