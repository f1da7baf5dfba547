import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from lagbandit.analysis.intervals import interval, limits, moments


def estimates(values, tail=0.01, floor=-1e9, ceiling=1e9):
    sample = moments(pl.DataFrame({"row": 0, "x": np.asarray(values, float)}), "x")
    bounded = limits(sample, tail, pl.lit(floor), pl.lit(ceiling))
    return sample.select("mean", *interval(0.95, "x"), *bounded).row(0, named=True)


def test_a_symmetric_sample_gets_students_interval():
    values = np.arange(-10.0, 11)
    found = estimates(values)
    expected = stats.t.interval(0.95, 20, scale=stats.sem(values))
    assert (found["x_low"], found["x_high"]) == pytest.approx(expected)


def test_the_long_side_inverts_halls_transformation():
    values = np.random.default_rng(0).exponential(size=64)
    t, skew = (values.mean() - estimates(values)["x_high"]) / stats.sem(values), stats.skew(values) / 8
    assert t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6 == pytest.approx(stats.t.ppf(0.025, 63))


def test_the_upper_limit_is_gaffkes_when_the_ceiling_is_near():
    rng = np.random.default_rng(0)
    values = rng.beta(1, 4, 64)
    means = rng.dirichlet(np.ones(65), 100_000) @ np.append(values, 1.0)
    assert estimates(values, ceiling=1.0)["upper"] == pytest.approx(np.quantile(means, 0.99), rel=0.005)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=80), st.floats(1e-9, 0.05))
def test_limits_enclose_the_mean_and_widen_with_confidence(values, tail):
    found, stricter = estimates(values, tail), estimates(values, tail / 10)
    assert np.isfinite(list(found.values())).all()
    assert found["x_low"] <= found["mean"] <= found["x_high"]
    assert stricter["lower"] <= found["lower"] <= found["mean"] <= found["upper"] <= stricter["upper"]
