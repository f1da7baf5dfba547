"""A quick form of scripts/benchmarks/calibration.py."""

import numpy as np
import pytest

from support.calibration_trials import (
    RareCost,
    covered,
    false_share,
    first_verdicts,
    on_a_probability,
    on_average,
    on_own_bounds,
    on_the_mean,
    played,
    power,
)
from support.exact_games import enumerate_game, tiny_games
from support.internals import confidence_limits


@pytest.fixture(scope="module")
def games():
    return tiny_games(plain=800, skewed=200)


def test_enumeration_matches_a_game_worked_by_hand():
    # Round 1 costs 1/2. If it played the bad arm, that arm's weight falls to exp(-ln(3)/2 * 2) = 1/3.
    game = enumerate_game(np.array([[0.0, 1.0]] * 2), np.zeros(2, int), np.log(3) / 2)
    assert game.chances.sum() == pytest.approx(1)
    assert game.truth == pytest.approx(1 / 2 + (1 / 2 + 1 / 4) / 2)


@pytest.mark.slow
def test_the_interval_covers_the_engines_expected_regret(games):
    assert 0.93 <= covered(games, [runs["regret"] for runs in played(games, 64)]) <= 0.97


@pytest.mark.parametrize(
    ("cells", "once_in", "most"),
    [
        pytest.param(on_the_mean, 10, 1024, marks=pytest.mark.slow),
        (on_the_mean, 100, 1024),
        (on_the_mean, 100_000, 64),
        pytest.param(on_a_probability, 20, 512, marks=pytest.mark.slow),
        (on_average, 10, 32),
        (on_own_bounds, 20, 256),
    ],
)
def test_a_rare_costly_run_seldom_leads_to_a_false_verdict_at_any_look(cells, once_in, most):
    assert false_share(first_verdicts([RareCost(once_in)], 100, most, cells), 100) <= 0.05


def test_limits_that_ignore_unseen_runs_would_fail_that_test(monkeypatch):
    def of_the_runs_seen(values, floor, ceiling, risk, counts=1):
        return limits(values, np.min(values, axis=-1), np.max(values, axis=-1), risk, counts)

    limits = confidence_limits.limits
    monkeypatch.setattr(confidence_limits, "limits", of_the_runs_seen)
    assert false_share(first_verdicts([RareCost(100)], 50, 8, on_the_mean), 50) > 0.5


def test_a_sweep_of_many_skewed_games_is_seldom_wrong_anywhere(games):
    assert false_share(first_verdicts(games[950:], 20, 64, on_the_mean), 20) <= 0.05


@pytest.mark.parametrize("cells", [on_the_mean, pytest.param(on_a_probability, marks=pytest.mark.slow)])
def test_a_bound_that_is_off_by_a_factor_of_two_is_settled(cells):
    first = first_verdicts([RareCost(10)], 20, 1024, cells)
    assert power(first, 20, "half", "violated")[0] == power(first, 20, "twice", "holds")[0] == 1


@pytest.mark.slow
def test_the_engines_runs_have_the_enumerated_tail(games):
    tailed = [game for game in games if 0.04 <= game.tail[1] <= 0.06][:100]
    runs = zip(tailed, played(tailed, 1024), strict=True)
    above = sum((own["realised_regret"] > game.tail[0]).sum() for game, own in runs)
    expected = sum(1024 * game.tail[1] for game in tailed)
    assert abs(above - expected) < 3 * expected**0.5
