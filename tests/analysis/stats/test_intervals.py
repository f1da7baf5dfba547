import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from support.internals import interval, moments


def estimates(values):
    sample = moments(pl.DataFrame({"row": 0, "x": np.asarray(values, float)}), "x")
    return sample.select("mean", *interval(0.95, "x")).row(0, named=True)


def test_a_symmetric_sample_gets_students_interval():
    values = np.arange(-10.0, 11)
    found = estimates(values)
    expected = stats.t.interval(0.95, 20, scale=stats.sem(values))
    assert (found["x_low"], found["x_high"]) == pytest.approx(expected)


def test_the_long_side_inverts_halls_transformation():
    values = np.random.default_rng(0).exponential(size=64)
    t, skew = (values.mean() - estimates(values)["x_high"]) / stats.sem(values), stats.skew(values) / 8
    assert t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6 == pytest.approx(stats.t.ppf(0.025, 63))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=80))
def test_the_interval_encloses_the_mean(values):
    found = estimates(values)
    assert np.isfinite(list(found.values())).all()
    assert found["x_low"] <= found["mean"] <= found["x_high"]
