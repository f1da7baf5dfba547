import numpy as np
import pytest
from scipy import stats

from support.internals import analyse
from support.made_up_sweeps import around, cell, claim, sweep

HORIZONS = [1000, 4000, 16_000]
NO_THEOREM = {"theorem": None, "uniform_regret": 1e9}


def series(regrets, horizons=HORIZONS, **fields):
    return [cell(regrets(T), horizon=T, rate=T**0.5, **NO_THEOREM | fields) for T in horizons]


def fit(cells, bound="rate", **about):
    return analyse(sweep(*cells, **about)).scaling.filter(bound=bound).row(0, named=True)


@pytest.mark.parametrize(
    ("power", "verdict"), [(0.3, "tracks"), (0.5, "tracks"), (0.6, "inconclusive"), (0.75, "outgrows")]
)
def test_growth_against_the_formula(power, verdict):
    row = fit(series(lambda T: T**power * around(3, 0.3, seed=T)))
    assert (row["exponent"], row["slope"]) == pytest.approx((power, power - 0.5))
    assert row["constant"] == pytest.approx(max(3 * T ** (power - 0.5) for T in HORIZONS))
    assert row["constant_low"] < row["constant"] < row["constant_high"]
    assert row["verdict"] == verdict


def test_slopes_use_the_largest_horizons_and_the_constant_uses_all():
    row = fit(series(lambda T: around(T**0.5)) + series(lambda T: around(50), [100]))
    assert (row["exponent"], row["constant"]) == pytest.approx((0.5, 5))
    assert (row["horizons"], row["first_horizon"], row["horizon"]) == (4, 1000, 16_000)


def test_each_cause_of_an_inconclusive_fit_has_a_reason_of_its_own():
    causes = {
        "few horizons": [
            series(around, HORIZONS[:2]),
            series(lambda T: around(T) if T < 5000 else [], seeds_wanted=64),
        ],
        "regret is not positive": [series(lambda T: around(T - 2000)), series(lambda T: around(T - 1000, 0))],
        "one seed": [series(lambda T: [T])],
        "one seed makes regret positive": [series(lambda T: [-1, -1, T])],
        "too close": [series(lambda T: T**0.6 * around(3, 0.3, seed=T))],
    }
    fits = [(cause, fit(cells)) for cause, sweeps in causes.items() for cells in sweeps]
    assert {row["verdict"] for _, row in fits} == {"inconclusive"}
    reasons = {(cause, row["reason"]) for cause, row in fits}
    assert len(reasons) == len({reason for _, reason in reasons}) == len(causes)


def test_noise_that_horizons_share_cancels():
    row = fit(series(lambda T: T**0.5 * around(3, 1)))
    assert row["exponent_high"] == pytest.approx(0.5)


def test_the_interval_is_the_jackknife_over_seed_indices():
    table = np.array([T**0.5 * around(3, 1, seeds=16, seed=T) for T in HORIZONS])
    slopes = [np.polyfit(np.log(HORIZONS), np.log(np.delete(table, s, 1).mean(1)), 1)[0] for s in range(16)]
    margin = stats.t.isf(0.05 / 2, 15) * np.sqrt(15 / 16 * np.sum((np.array(slopes) - 0.5) ** 2))
    row = fit(series(lambda T: table[HORIZONS.index(T)]), confidence=0.975)
    assert row["exponent_high"] == pytest.approx(0.5 + margin)


@pytest.mark.parametrize("instances", [1, 5])
def test_limits_keep_their_level_with_uneven_seeds_and_instances(instances):
    rng, count, cells = np.random.default_rng(0), 400, []
    for index in range(count):
        shared = rng.normal(0, 0.3, 128)
        for instance in range(instances):
            for T, seeds in zip(HORIZONS, [128, 32, 64], strict=True):
                level = 3 + (rng.normal(0, 0.3) if instances > 1 else 0)
                regrets = T**0.6 * (level + shared[:seeds] + rng.normal(0, 0.3, seeds))
                cells.append(cell(regrets, horizon=T, rate=T**0.5, instance=instance, root_seed=index))
    # This confidence undoes the division among series, leaving each limit wrong 5% of the time.
    scaling = analyse(sweep(*cells, confidence=1 - 0.05 * count)).scaling.filter(bound="rate")
    assert scaling.height == count
    assert 0.05 <= ((scaling["slope_low"] > 0.1) | (scaling["slope_high"] < 0.1)).mean() <= 0.14


def leaving_uniform_play(horizon, pace):
    """The regret of exponential weights with a rate of pace / sqrt(T), on a gap of 1."""
    x = pace * horizon**0.5
    return around(horizon * (1 - np.exp(-x)) / x, 0.01)


@pytest.mark.parametrize("pace", [0.0002, 0.001, 0.005, 0.02])
@pytest.mark.parametrize("horizons", [HORIZONS, [4000, 8000, 16_000], [100, 1000, 10_000]])
def test_a_learner_that_is_warming_up_is_told_which_horizons_to_add(pace, horizons):
    cells = [
        each | {"uniform_regret": each["horizon"]}
        for each in series(lambda T: leaving_uniform_play(T, pace), horizons)
    ]
    row = fit(cells)
    assert row["slope_low"] > 0.1 and row["verdict"] == "inconclusive"
    assert (
        row["horizons_to_add"].startswith(f"{4 * horizons[-1]},") and row["horizons_to_add"] in row["reason"]
    )


@pytest.mark.parametrize(
    ("theorem", "orders", "verdict"),
    [
        (lambda T: 300 * T**0.5, [], "inconclusive"),  # it has the order itself
        (lambda T: 300 * T**0.7, ["rate"], "inconclusive"),  # it says that it has
        (lambda T: 300 * T, [], "outgrows"),
        (lambda T: T**0.5, ["rate"], "outgrows"),  # a theorem that is violated proves nothing
    ],
)
def test_no_learner_outgrows_an_order_that_its_theorem_proves(theorem, orders, verdict):
    cells = [each | {"theorem": theorem(each["horizon"]), "proved_orders": orders} for each in series(around)]
    assert fit(cells)["verdict"] == verdict


def test_a_claimed_order_is_fitted():
    row = fit(series(lambda T: around(T**0.75), claims=[claim("T^(3/4)", kind="order")]), bound="mine")
    assert (row["verdict"], row["formula"], row["constant"]) == ("tracks", "T^(3/4)", pytest.approx(1))
