import doctest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.internals import STAKES, WEALTH, confidence_limits, runs_needed
from support.internals import confidence_limits_limits as limits

samples = st.lists(st.floats(0, 1000), min_size=1, max_size=80).map(np.array)
risks = st.floats(1e-9, 0.1)


def wealth(values, mean):
    return WEALTH @ np.prod(1 + STAKES[:, None] * (values / mean - 1), axis=1)


def test_the_examples():
    assert doctest.testmod(confidence_limits) == (0, 2)


@given(samples, risks)
def test_each_limit_is_where_the_wealth_reaches_one_over_the_risk(values, risk):
    lower, upper = limits(values, -1, 2000, risk)
    assert -1 <= lower <= values.mean() <= upper <= 2000
    if len(values) > 4:  # a limit of fewer runs lies too near its end of the range to compute back from
        assert wealth(values + 1, lower + 1) == pytest.approx(1 / risk, rel=1e-4)
        assert wealth(2000 - values, 2000 - upper) == pytest.approx(1 / risk, rel=1e-4)


@given(samples, risks)
def test_counts_and_several_samples_give_the_same_limits(values, risk):
    alone = limits(np.repeat(values, 3), 0, 1000, risk)
    assert limits(values, 0, 1000, risk, counts=3) == pytest.approx(alone, abs=1e-6)
    lower, upper = limits([np.repeat(values, 3), np.zeros(3 * len(values))], [0, 0], [1000, 5], risk)
    assert (lower[0], upper[0], lower[1]) == (*alone, 0)


def test_with_no_floor_or_ceiling_there_is_no_limit():
    assert limits([1, 2, 3], -np.inf, np.inf, 0.05) == (-np.inf, np.inf)
    assert runs_needed([1, 2, 3], 0, np.inf, 0.05, bound=10) == np.inf


@pytest.mark.parametrize("bound", [30, 49, 52, 200])
def test_the_forecast_is_enough_runs_and_not_far_more(bound):
    values = np.array([10.0, 40, 100])
    repeats = int(np.ceil(runs_needed(values, 0, 1000, 0.01, bound) / 3))
    for counts, settled in [(repeats, True), (repeats // 2, False)]:
        lower, upper = limits(values, 0, 1000, 0.01, counts)
        assert (not lower <= bound <= upper) == settled
