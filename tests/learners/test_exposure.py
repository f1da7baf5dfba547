"""The exposures of the conversion learners, against the sum that defines them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lagbandit.compiled import Compiled, Table, run_compiled
from support.internals import (
    WIDTH,
    Empirical,
    Fixed,
    Geometric,
    GeometricExposure,
    Pareto,
    Uniform,
    exposure_under,
)

ARMS, ROUNDS = 3, 700


class Replay(Compiled):
    """Keeps the exposures after each round's pull, for pulls that differ in every lane."""

    def __init__(self, exposure, pulls):
        self.exposure, self.pulls, self.found = exposure, Table(ROUNDS), Table(ROUNDS * ARMS)
        self.pulls.values[:] = pulls
        exposure.reserve(ROUNDS)
        run_compiled(self)

    def run(self):
        for row in range(ROUNDS):
            self.exposure.pull(row + 1, self.pulls[row])
            for arm in range(ARMS):
                self.found[row * ARMS + arm] = self.exposure.of(arm)


@pytest.mark.parametrize("window", [0, 1, 5, 254, 400, 10**6])
@pytest.mark.parametrize(
    "law",
    [
        Fixed(0),
        Fixed(30),
        Uniform(9),
        Empirical([2, 2, 90, np.inf]),
        Geometric(40),
        Pareto(1, 0.5, 1),
        Pareto(30, 2),
    ],
    ids=lambda law: type(law).__name__,
)
def test_an_exposure_is_the_sum_of_the_cdf_at_the_ages_of_the_pulls(law, window):
    rng = np.random.default_rng(window)
    changes = rng.random((ROUNDS, WIDTH)) < np.geomspace(0.003, 1, WIDTH)
    pulls = (changes * rng.integers(1, ARMS, changes.shape)).cumsum(axis=0) % ARMS
    exposure = exposure_under(law, law.cdf_below(window + 1), ARMS)
    if not 0 < window < 254:  # in between, it depends on the number of terms
        assert isinstance(exposure, GeometricExposure) == (isinstance(law, Geometric | Pareto) and window > 0)
    found = Replay(exposure, pulls).found.values.reshape(ROUNDS, ARMS, WIDTH)

    ages = np.arange(ROUNDS)[:, None] - np.arange(ROUNDS)
    reported = law.cdf(np.minimum(ages, window))
    expected = np.stack([reported @ (pulls == arm) for arm in range(ARMS)], axis=1)
    assert np.abs(found - expected).max() < 1e-9 * ROUNDS
    assert ((found > 0) == (expected > 0)).all()


@given(st.floats(0.1, 1000), st.floats(0.01, 1e6), st.integers(0, 1), st.integers(1, 10**7))
def test_a_few_geometric_terms_give_a_pareto_law_over_any_window(shape, scale, least, window):
    law = Pareto(scale, shape, least)
    weights, ratios = np.array(law.geometric_terms(window)).T
    ages = np.geomspace(1, window + 1, 200).round() - 1
    assert np.abs(ratios ** ages[:, None] @ weights - (1 - law.cdf(ages))).max() < 1e-9
    assert len(weights) < 150
