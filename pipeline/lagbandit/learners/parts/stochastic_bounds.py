"""Quantities that the bounds for independent losses share. docs/methods/more-proofs.md has the proofs."""

from collections.abc import Iterator
from functools import cache
from math import inf, log

import numpy as np

from lagbandit.compiled import Game
from lagbandit.learners.parts.assumptions import assume

# A bound that holds for every quantile level q is taken at the best of these.
QUANTILE_LEVELS = np.arange(1, 1001) / 1000


def gaps_of(game: Game) -> np.ndarray:
    """Returns each arm's gap, which is 0 for a best arm. Raises `NotApplicable` if the game has no means."""
    assume(game.gaps is not None, "Its guarantee is about regret to the best mean, for independent losses.")
    return np.asarray(game.gaps)


def positive_gaps(game: Game) -> np.ndarray:
    gaps = gaps_of(game)
    return gaps[gaps > 0]


def has_one_best_mean(game: Game) -> bool:
    return game.gaps is not None and np.count_nonzero(game.gaps == 0) == 1


def assume_iid_delays(game: Game) -> None:
    assume(game.iid_delays, "The theorem assumes that the delays are independent draws from a law.")


def logarithmic_orders(game: Game) -> tuple[str, ...]:
    """Returns the `orders` of a bound that adds `cost_of_waiting` to a logarithm of T."""
    return ("ln(T)",) if game.iid_delays and all(law.mean < inf for law in set(game.delay_laws)) else ()


def cost_of_waiting(game: Game) -> float:
    """Returns a bound on sum_i gap_i G_i, where G_i is the most pulls of arm i ever outstanding."""
    gaps, longest = gaps_of(game), [law.longest for law in game.delay_laws]
    if not game.draws_by_arm:
        return float(gaps @ np.minimum(longest, game.outstanding.max()))
    log_horizon = log(game.horizon)
    mean_of = cache(lambda law: np.sum(1 - law.cdf_below(game.horizon)))
    means = np.array([mean_of(law) for law in game.delay_laws])
    expected = means + np.sqrt(2 * means * log_horizon) + log_horizon / 3  # bounds E G_i
    return float(gaps @ np.minimum(longest, expected))


def delay_quantiles(game: Game) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
    """Yields for each suboptimal arm its gap, its delay's quantiles, and those of a best arm."""
    gaps, quantiles = gaps_of(game), cache(lambda law: law.quantile(QUANTILE_LEVELS))
    assume_iid_delays(game)
    best = quantiles(game.delay_laws[int(gaps.argmin())])
    return ((gap, quantiles(law), best) for gap, law in zip(gaps, game.delay_laws, strict=True) if gap > 0)
