"""Against the values of an independent implementation, in golden.json."""

import json
from itertools import product
from math import prod
from pathlib import Path

import numpy as np
import pytest

import lagbandit
from support import reference
from support.games import game, play

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())
T, K = GOLDEN["medium"]["horizon"], GOLDEN["medium"]["arms"]
t = np.arange(1, T + 1)
LOSSES = (t[:, None] * (np.arange(K) + 3) % 11 < np.arange(K) + 3).astype(float)
DELAYS = [
    0 * t,
    0 * t + 20,
    np.where(t % 97 == 0, 5000, t % 7),
    np.where(t < np.sqrt(K * T / np.log(K)), T - t, 0),
]
CASES = list(zip(DELAYS, GOLDEN["medium"]["cases"], strict=True))
MEDIUM = [
    pytest.param(delays, row, id=f"{row['learner']}: {case['delays']}")
    for delays, case in CASES
    for row in case["learners"]
]
TINY = [
    pytest.param(tiny, row, id=f"{row['learner']}{row['params']}")
    for tiny in GOLDEN["tiny"]
    for row in tiny["expected_regret"]
]


@pytest.mark.parametrize(("delays", "row"), MEDIUM)
def test_bounds_and_regret(delays, row):
    assert lagbandit.bounds(row["learner"], LOSSES, delays) == pytest.approx(row["bounds"], rel=1e-8)
    regret = lagbandit.simulate(row["learner"], LOSSES, delays, seeds=256)["regret"]
    assert abs(regret.mean() - row["regret_mean"]) < 4 * np.hypot(regret.std() / 16, row["regret_se"])


@pytest.mark.parametrize(("delays", "case"), CASES)
def test_delay_statistics_and_epochs(delays, case):
    for fact in ("total_delay", "max_delay", "stability_span"):
        assert getattr(game(LOSSES, delays), fact) == case[fact]
    traces = play("skipper_doubling", LOSSES, delays, range(1))
    assert [1, *traces["restart_rounds"]] == list(case["doubling_first_round_of_epoch"].values())
    assert traces["restarts"][0, -1] == len(traces["restart_rounds"])
    assert traces["skipped"][0, -1] == case["doubling_skipped"]


@pytest.mark.parametrize(("tiny", "row"), TINY)
def test_tiny_games_by_sampling(tiny, row):
    runs = lagbandit.simulate(row["learner"], tiny["losses"], tiny["delays"], seeds=10_000, **row["params"])
    for regret in (runs["regret"], runs["realised_regret"]):
        assert abs(regret.mean() - row["value"]) < 4 * regret.std() / 100


@pytest.mark.parametrize("row", GOLDEN["tiny"][0]["expected_regret"], ids=str)
def test_the_reference_is_exact_on_a_tiny_game(row):
    losses, delays = np.array(GOLDEN["tiny"][0]["losses"]), GOLDEN["tiny"][0]["delays"]
    expected = -losses.sum(axis=0).min()
    for arms in product(range(2), repeat=len(losses)):
        history = reference.run(
            row["learner"], losses, delays, choose=lambda t, a=arms: a[t - 1], **row["params"]
        )
        chance = prod(p[arm] for p, arm in zip(history.probabilities, arms, strict=True))
        expected += chance * losses[range(len(losses)), arms].sum()
    assert expected == pytest.approx(row["value"], rel=1e-8)
