"""Recipes, and the designs that the search writes as recipes."""

from itertools import islice
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lagbandit.errors import InputError
from lagbandit.search import mutations, starts
from lagbandit.search import phased_game as designs
from lagbandit.worlds import recipes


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
def test_the_recipes_of_any_design_give_its_game(seed, arms, horizon, later):
    rng = Random(seed)
    design = mutations.grown(starts.drawn(rng, arms, horizon), rng, arms, delays=True)
    design = designs.moved(design, iter(lambda: rng.gauss(0, 2), None), losses=True, delays=True)
    design = designs.resized(design, later, later / horizon, 0.5, 0.5, -0.5)
    played = []
    for act in design:
        turn = [phase for phase in act.phases for _ in range(phase.rounds)]
        played += islice(turn * act.rounds, act.rounds)
    losses = [[phase.losses[min(arm, len(phase.losses) - 1)] for arm in range(arms)] for phase in played]
    delays = [-t % p.wait.size if p.wait.batched else p.wait.size for t, p in enumerate(played, 1)]
    assert table(designs.recipe(design, "losses"), arms, later).tolist() == losses
    assert recipes.delays(later, designs.recipe(design, "delays")).tolist() == delays
