"""The sampler of Thompson sampling, against SciPy's Beta distribution."""

import numpy as np
import pytest
from scipy import stats

from lagbandit.compiled import Coins, Compiled, Table, run_compiled, splat
from support.internals import WIDTH, beta

DRAWS = 1 << 21
TAILS = np.array([1e-5, 1e-4, 1e-3, 1e-2])


class Sample(Compiled):
    def __init__(self, a, b):
        self.rng = Coins(np.random.PCG64(0).random_raw(WIDTH))
        self.a, self.b, self.drawn = float(a), float(b), Table(DRAWS // WIDTH)
        run_compiled(self)

    def run(self):
        for counter in range(len(self.drawn)):
            self.drawn[counter] = beta(self.rng, counter, splat(self.a), splat(self.b))


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 40), (9, 1), (2, 3), (30, 70), (1, 10**7), (10**8, 10**9)])
def test_the_draws_are_beta_in_the_bulk_and_in_both_tails(a, b):
    drawn, law = Sample(a, b).drawn.values, stats.beta(a, b)
    edges = law.ppf(shares := np.concatenate([[0], TAILS, np.arange(1, 50) / 50, 1 - TAILS[::-1], [1]]))
    counts, _ = np.histogram(drawn, edges)
    assert counts.sum() == DRAWS
    assert stats.chisquare(counts, DRAWS * np.diff(shares)).pvalue > 1e-4
    for tail, share in enumerate(TAILS, 1):
        for count in counts[:tail].sum(), counts[-tail:].sum():
            assert stats.binomtest(count, DRAWS, share).pvalue > 1e-4
    for one, other in (drawn[1:], drawn[:-1]), (drawn[:, 1:], drawn[:, :-1]):  # the next draw, the next seed
        assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 4 / np.sqrt(DRAWS)
