"""A made-up sweep of two learners on three delays, for the tests of `results.plot` and `results.table`."""

import pytest

from support.staged_sweeps import cell, sweep

DELAYS = [("fixed", {"d": 10}), ("fixed", {"d": 100}), ("pareto", {"alpha": 1.5})]


class Mine:
    pass


def two_learners():
    return sweep(
        cell(regret * (place + 1), learner=learner, delays=family, delays_params=params)
        for learner, regret in (("skipper", 200), ("Mine", 100))
        for place, (family, params) in enumerate(DELAYS)
    )


def ends(axes):
    return [pytest.approx(line.get_ydata()[-1]) for line in axes.lines]
