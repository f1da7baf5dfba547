"""The arithmetic under the learners, at its extremes."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lagbandit
from lagbandit.compiled import Compiled, ExponentialWeights, Lanes, Table, exp, log, run_compiled, splat
from support import reference
from support.games import play, random_game
from support.internals import WIDTH, FtrlSolver, draw_arm


class Maths(Compiled):
    def __init__(self, x):
        self.x, self.exp, self.log = Lanes(x), Lanes(), Lanes()

    def run(self):
        self.exp, self.log = exp(self.x), log(abs(self.x))


@settings(max_examples=200)
@given(st.floats(-690, 709).filter(lambda x: not 0 < abs(x) < 1e-300))
@example(0.0)
def test_exp_and_log(x):
    run_compiled(maths := Maths(x))
    assert maths.exp.values[0, 0] == pytest.approx(np.exp(x), rel=1e-15 + 2e-16 * abs(x), abs=0)
    assert maths.log.values[0, 0] == pytest.approx(np.log(abs(x)) if x else -np.inf, rel=2e-15, abs=0)


@pytest.mark.parametrize(("x", "expected"), [(-1e9, 0), (-np.inf, 0), (1e4, np.inf), (np.nan, np.nan)])
def test_exp_out_of_range(x, expected):
    run_compiled(maths := Maths(x))
    np.testing.assert_equal(maths.exp.values[0, 0], expected)


class Solve(Compiled):
    def __init__(self, arms):
        self.leader, self.a, self.b = FtrlSolver(arms), 1.0, 0.0

    def run(self):
        self.leader.solve(self.a, self.b, splat(0) == 0)


SUMS = st.one_of(st.floats(0, 10), st.floats(0, 1e4), st.floats(0, 1e9), st.sampled_from([0, 1e9]))


@settings(max_examples=80)
@given(st.data(), st.integers(2, 12))
def test_the_ftrl_solver_agrees_with_scipy_from_any_start(data, arms):
    solve = Solve(arms)
    for _ in range(3):
        summed = np.array(data.draw(st.lists(SUMS, min_size=arms, max_size=arms)))
        solve.a = data.draw(st.floats(0.01, 3e4))
        solve.b = data.draw(st.one_of(st.just(0.0), st.floats(0, 100), st.floats(0, 1e9)))
        solve.leader.summed.values[:] = summed[:, None]
        run_compiled(solve)
        found = solve.leader.x.values[:, 0] / solve.leader.total.values[0, 0]
        assert found == pytest.approx(reference.ftrl(summed, solve.a, solve.b), rel=1e-8, abs=1e-10)


def test_the_ftrl_solver_does_not_cycle_when_many_arms_start_far_away():
    solve, rng = Solve(40), np.random.default_rng(0)
    summed = solve.leader.summed.values
    for _ in range(2000):
        summed[:] = rng.random(summed.shape) * 10.0 ** rng.integers(0, 10, summed.shape)
        solve.a, solve.b = 10 ** rng.uniform(-2, 4), 10 ** rng.uniform(2, 9)
        run_compiled(solve)
    found = solve.leader.x.values[:, 0] / solve.leader.total.values[0, 0]
    assert found == pytest.approx(reference.ftrl(summed[:, 0], solve.a, solve.b), rel=1e-8, abs=1e-10)


def test_a_large_rate_keeps_the_probabilities_finite():
    p = play("exp3", np.tile([1, 0.9], (5000, 1)), np.zeros(5000), eta=1)["best_arm_probability"]
    assert ((p >= 0) & (p <= 1)).all()


class Charges(Compiled):
    def __init__(self, arms, eta, charges):
        self.weights, self.losses = ExponentialWeights(arms, eta), np.zeros(arms)
        self.charged, self.amounts = np.array(charges, float).T.copy()
        self.arm, self.weight = Lanes(), Lanes()

    def run(self):
        for i in range(len(self.charged)):
            self.weights.charge(splat(self.charged[i]), splat(self.amounts[i]))
        weights, total = self.weights.play()
        self.arm, self.weight, _, _ = draw_arm(weights, self.losses, (1 - 2.0**-53) * total)


def test_a_weight_that_underflowed_comes_back():
    run_compiled(charges := Charges(2, 1, [(0, 2000), *[(1, 1)] * 2001]))
    weights = charges.weights.weights.values[:, 0]
    assert weights[0] / weights[1] == pytest.approx(np.e)


@pytest.mark.parametrize("arms", [3, 1000])
def test_the_last_draw_is_an_arm_with_positive_probability(arms):
    run_compiled(charges := Charges(arms, 50, [(arm, 100) for arm in range(2, arms)]))
    assert charges.arm.values[0, 0] == 1
    assert charges.weight.values[0, 0] > 0


def test_late_feedback_is_divided_by_the_probability_at_play_time():
    traces = play("exp3", [[1, 1]] * 4, [2, 0, 0, 0], range(64), eta=0.5)
    first = traces["best_arm_probability"]
    odds = np.log(first / (1 - first))
    third = -0.5 / first[:, 2], 0.5 / (1 - first[:, 2])
    # The change after round 3 is that round's own estimate, and round 1's of eta / 0.5.
    rest = np.abs([np.abs(odds[:, 3] - odds[:, 2] - own) - 1 for own in third]).min(axis=0)
    assert rest == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("name", ["uniform", "exp3", "dada_exp3", "zimmert_seldin"])
def test_no_arm_is_favoured(name):
    for arm in range(3):  # equal losses, and then a round that shows the probability of one arm
        losses = np.vstack([np.full((20, 3), 0.5), np.eye(3)[arm]])
        runs = lagbandit.simulate(name, losses, np.ones(21), seeds=3000)
        assert runs["realised_regret"].mean() == pytest.approx(1 / 3, abs=0.035)


def test_a_row_outside_a_table_is_an_error():
    class Overreach(Compiled):
        def __init__(self):
            self.table = Table(2)

        def run(self):
            self.table[2] = 1

    with pytest.raises(IndexError):
        run_compiled(Overreach())


def digest():
    summed = hashlib.sha256()
    for name in ("skipper_doubling", "zimmert_seldin"):
        for arms in (3, 10, 40):
            traces = play(name, *random_game(0, arms, 600, 5), range(20), scale=20)
            summed.update(traces["regret"].tobytes() + traces["realised_regret"].tobytes())
    return summed.hexdigest()


@pytest.mark.slow
@pytest.mark.skipif(WIDTH == 8, reason="this processor already runs the narrowest code")
def test_the_same_bits_with_vector_extensions_switched_off():
    code = "import test_numerics as t; print(t.WIDTH, t.digest())"
    plain = os.environ | {
        "PYTHONPATH": os.pathsep.join(str(Path(file).parents[1]) for file in (__file__, lagbandit.__file__)),
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
    }
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=plain, cwd=Path(__file__).parent, text=True
    )
    assert output.split() == ["8", digest()]
