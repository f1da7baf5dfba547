"""Recipes, and the games of phases that the search writes as recipes."""

from itertools import islice
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lagbandit import InputError
from support.internals import climbing, initial_games, phased_game, recipes


def table(recipe, arms, horizon):
    return np.concatenate(list(recipes.losses(arms, horizon, recipe)))


def test_a_recipe_repeats_and_its_last_loss_holds_for_the_other_arms():
    assert table("2*([0,1] + [1,0.5]) + 2 * [0.25]", 3, 7).tolist() == [
        *[[0, 1, 1], [1, 0.5, 0.5]] * 2,
        *[[0.25] * 3] * 2,
        [0, 1, 1],
    ]


def test_a_batch_is_released_in_the_rounds_that_its_size_divides():
    assert recipes.delays(9, "2*[5] + 6*[batch 3] + [0]").tolist() == [5, 5, 0, 2, 1, 0, 2, 1, 0]


def test_huge_counts_cost_no_more_than_the_horizon():
    assert table("1000000000*(1000000000*[0,1] + 1000000000*[1,0])", 2, 3).tolist() == [[0, 1]] * 3


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("", "Cannot read"),
        ("3*[0,1] +", "Cannot read"),
        ("2*(2*([0,1]))", "Cannot read"),
        ("0*[0,1]", "at least 1"),
        ("[0,2]", "between 0 and 1"),
        ("[0,nan]", "must be a number"),
        ("[0,x]", "'x'"),
        ("[0,1,1]", "3 losses for 2 arms"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(recipe, cause):
    with pytest.raises(InputError, match=cause):
        table(recipe, 2, 10)


@given(st.integers(), st.integers(2, 5), st.integers(1, 300), st.integers(1, 300))
def test_the_recipes_of_any_phased_game_give_its_losses_and_delays(seed, arms, horizon, later):
    rng = Random(seed)
    game = climbing.mutated(initial_games.random_game(rng, arms, horizon), rng, arms, vary_delays=True)
    game = phased_game.moved(game, iter(lambda: rng.gauss(0, 2), None), move_losses=True, move_delays=True)
    game = phased_game.resized(game, later, later / horizon, 0.5, 0.5, -0.5)
    played = []
    for cycle in game:
        period = [phase for phase in cycle.phases for _ in range(phase.rounds)]
        played += islice(period * cycle.rounds, cycle.rounds)
    losses = [[phase.losses[min(arm, len(phase.losses) - 1)] for arm in range(arms)] for phase in played]
    delays = [-t % p.delay.size if p.delay.batched else p.delay.size for t, p in enumerate(played, 1)]
    assert table(phased_game.recipe(game, "losses"), arms, later).tolist() == losses
    assert recipes.delays(later, phased_game.recipe(game, "delays")).tolist() == delays
