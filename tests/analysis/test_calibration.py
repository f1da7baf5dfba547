"""A quick form of scripts/benchmarks/calibration.py."""

import numpy as np
import pytest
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
from exact_games import enumerate_game, tiny_games

import lagbandit
from lagbandit.analysis.results import analyse


@pytest.fixture(scope="module")
def games():
    return tiny_games(plain=800, skewed=200)


def test_enumeration_matches_a_game_worked_by_hand():
    # Round 1 costs 1/2. If it played the bad arm, that arm's weight falls to exp(-ln(3)/2 * 2) = 1/3.
    game = enumerate_game(np.array([[0.0, 1.0]] * 2), np.zeros(2, int), np.log(3) / 2)
    assert game.chances.sum() == pytest.approx(1)
    assert game.truth == pytest.approx(1 / 2 + (1 / 2 + 1 / 4) / 2)


def test_the_interval_covers_the_engines_expected_regret(games):
    draws = [
        lagbandit.simulate("delayed_exp3", g.losses, g.delays, seed=index, eta=g.eta, cap="none")["regret"]
        for index, g in enumerate(games)
    ]
    assert 0.93 <= covered(games, analyse(stored_games(games, draws)).summary) <= 0.97


def test_large_sweeps_are_calibrated(games):
    rates = error_rates(games, sweeps=20)
    assert 0.93 <= rates.covered <= 0.97
    assert rates.violated <= 0.05 and rates.holds <= 0.05


@pytest.mark.parametrize("max_seeds", [64, 256])
def test_skewed_sweeps_are_calibrated_with_and_without_seeds_on_demand(games, max_seeds):
    rates = error_rates(games[800:], sweeps=20, max_seeds=max_seeds)
    assert 0.93 <= rates.covered <= 0.97
    assert rates.violated <= 0.05 and rates.holds <= 0.05
    assert (rates.seeds > 64) == (max_seeds > 64)


def test_a_bound_five_percent_low_is_violated_on_well_sampled_cells(games):
    sampled = well_sampled(games, 1024)
    assert len(sampled) > 100
    assert power(sampled, 1024) >= 0.99


def test_verdicts_on_a_probability_spend_their_risk_and_no_more(games):
    # Of 1,500 sweeps, the standard error of a rate near 4% is 0.5%.
    for rate in false_verdicts(sampled_runs(with_a_tail(games), 1500, seeds=256)):
        assert 0.02 <= rate <= 0.05


def test_the_engines_runs_have_the_enumerated_tail(games):
    runs = played_runs(with_a_tail(games)[:100], seeds=1024)
    above = sum((realised > game.tail[0]).sum() for game, realised in runs)
    expected = sum(1024 * game.tail[1] for game, _ in runs)
    assert abs(above - expected) < 3 * expected**0.5
    assert share_of_sweeps("violated", runs, 1 / 2) >= 0.95 and share_of_sweeps("holds", runs, 2) >= 0.95
