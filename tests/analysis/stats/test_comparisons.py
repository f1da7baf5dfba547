import numpy as np
import pytest

from support.internals import analyse
from support.made_up_sweeps import around, cell, sweep


def test_pairing_removes_shared_noise_and_stays_within_a_problem():
    noise = around(100, 30)
    cells = (
        cell(noise[:32] + around(50, 0.1, seeds=32), learner="a"),
        cell(noise, learner="b"),
        cell(noise - 90, learner="a", instance=1),
    )
    [row] = analyse(sweep(*cells)).paired.to_dicts()
    assert (row["cell"], row["reference"], row["reference_learner"], row["seeds"]) == ("c0", "c1", "b", 32)
    assert 49.9 < row["difference_low"] < 50 < row["difference_high"] < 50.1


@pytest.mark.slow
def test_equal_learners_are_rarely_told_apart_though_the_reference_is_the_luckiest():
    rng = np.random.default_rng(0)
    cells = (cell(rng.normal(size=64), learner=name, instance=i) for i in range(300) for name in "abcdefgh")
    paired = analyse(sweep(*cells)).paired
    assert paired.height == 300 * 7
    assert paired.filter(paired["difference_low"] > 0)["problem"].n_unique() <= 0.05 * 300


def test_one_rule_finds_no_winner_among_equal_learners_on_many_problems():
    rng = np.random.default_rng(0)
    cells = (cell(rng.normal(100, 10, 64), learner=name, arms=2 + i) for i in range(100) for name in "ab")
    results = analyse(
        sweep(*cells, cell(around(100, 10), learner="a", arms=200), cell(around(150), arms=200))
    )
    assert results.paired["ties"].to_list() == [True] * 100 + [False]
    assert (results.leaderboard["theory_rank"] == 1).sum() == 201
    assert results.table(columns="arms", where={"arms": range(3, 102)}).frame["bold"].all()


def test_the_best_variant_is_chosen_on_one_half_and_measured_on_the_other():
    cells = (
        cell([1, 1, 30, 32], learner_params={"scale": 4}),
        cell([10, 10, 10, 10], learner_params={"scale": 1}),
        cell([20, 20, 20, 20], learner="uniform"),
    )
    board = analyse(sweep(*cells)).leaderboard
    columns = [
        "learner",
        "theory_regret",
        "theory_rank",
        "best_variant",
        "best_regret",
        "best_seeds",
        "best_rank",
    ]
    assert board.select(columns).rows() == [
        ("skipper", 10, 1, "scale=4", 31, 2, 1),  # two seeds cannot tell 31 from 20
        ("uniform", 20, 2, "", 20, 2, 1),
    ]
    assert board["best_high"][0] == pytest.approx(31 + 12.706, abs=1e-3)


def test_a_rate_set_by_hand_is_not_theorys():
    by_hand, by_theory = (
        cell(
            [1, 2], learner_params={"eta": eta, "cap": "span", "scale": 1.0}, tuning={"eta": 0.1, "cap": 0.2}
        )
        for eta in (0.1, None)
    )
    assert analyse(sweep(by_hand, by_theory)).leaderboard["theory_cell"].to_list() == ["c1"]
    assert analyse(sweep(by_hand)).leaderboard["theory_cell"].to_list() == [None]
