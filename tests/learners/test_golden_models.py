"""Means, bounds and pull counts from an implementation that shares no code with this one.

In golden_models.json, `mean` and `se` are over `runs` seeds. A null `theorem` means that none applies.
`waiting` is the measured sum of gap_i G_i, and `without_waiting` the rest of the bound.
"""

import json
import os
from functools import cache
from math import hypot
from pathlib import Path

import numpy as np
import pytest
import yaml

from support.internals import Empirical, Game, SharedTable, Simulation, class_of, guarantee, plan
from support.internals import draw_draw as draw
from support.requests import request_of

FIVE = "losses=iid losses.means=[.7,.5,.3,.5,.7]"
CONVERSIONS = "losses=conversions losses.rates="
INSTANCES = {
    "five-none": f"horizon=5e4 {FIVE} delays=none",
    "five-fixed": f"horizon=5e4 {FIVE} delays.d=1000",
    "five-geometric": f"horizon=5e4 {FIVE} delays=geometric delays.d=200",
    "five-pareto": f"horizon=5e4 {FIVE} delays=power delays.alpha=0.5",
    "five-lossy": f"horizon=5e4 {FIVE} delays=by_arm delays.laws=[0,0,lossy:0.5,0,0]",
    "two-misleading": "horizon=5e4 losses=iid losses.means=[.6,.4] delays=by_loss delays.low=[0,1000] "
    "delays.high=[1000,0]",
    "conv-low": f"horizon=1e4 {CONVERSIONS}[.03,.1,.05] losses.window=1000 delays=geometric delays.d=500",
    "conv-high": f"horizon=1e4 {CONVERSIONS}[.3,.6,.4] losses.window=100 delays=geometric delays.d=50",
    "conv-pareto": f"horizon=5000 {CONVERSIONS}[.6,.8] delays=power delays.alpha=0.7",
    "conv-uneven": f"horizon=5000 {CONVERSIONS}[.6,.8] delays=by_arm delays.laws=[power:1,power:0.3]",
    "conv-long": f"horizon=1e5 {CONVERSIONS}[.4,.8] delays=by_arm delays.laws=[power:1,power:0.5]",
    "anon-fixed": "horizon=25e4 losses=iid losses.means=[.5,.4] delays.d=50",
    "anon-geometric": f"horizon=25e4 {FIVE} delays=geometric delays.d=50",
    "both-none": f"horizon=1e4 {FIVE} delays=none",
    "both-fixed": f"horizon=1e4 {FIVE} delays.d=20",
    "table-reactive": "horizon=2e4 losses=reactive losses.base=[.7,.5,.3,.5,.7] delays.d=5",
    "policies": "horizon=2e4 losses=policies arms=3 losses.contexts=3 delays.d=20",
}
TABLES = {
    "table-none": 0,
    "table-fixed": 20,
    "table-by-arm": [0, 0, 100, 0, 0],
}  # the delays of constant losses
CASES = json.loads(Path(__file__).with_name("golden_models.json").read_text())
QUICK = ("two-misleading elimination", "two-misleading opse", "table-fixed dada_exp3_ix")
SLOW = (
    "five-geometric",
    "conv-high",
    "conv-pareto",
    "anon-geometric",
    "table-none",
    "table-by-arm",
    "policies",
)
SEEDS = 32


def name_of(case):
    return f"{case['instance']} {case['learner']}"


def marks_of(case):
    """Most cases compile a loop of their own, which takes seconds."""
    if name_of(case) in QUICK:
        return []
    wanted = case["instance"] in SLOW or os.environ.get("LAGBANDIT_TEST_ALL_MEANS") == "1"
    return [pytest.mark.slow, pytest.mark.skipif(not wanted, reason="needs LAGBANDIT_TEST_ALL_MEANS=1")]


@cache
def game_of(instance):
    if instance not in TABLES:
        return draw(plan(request_of(["learner=uniform", *INSTANCES[instance].split()]))[0].cell.problem, {})
    losses = np.tile([0.7, 0.5, 0.3, 0.5, 0.7], (20_000, 1))
    return Game(5, 20_000, lambda _: losses, np.array([TABLES[instance]] * 20_000))


def simulation_of(instance, learner):
    name, *given = learner.split()
    params = {key: yaml.safe_load(value) for key, value in (each.split("=") for each in given)}
    return Simulation(name, class_of(name, params), game_of(instance), params)


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_bounds(case):
    bound = guarantee(simulation_of(case["instance"], case["learner"]), "theorem")
    if "theorem" in case:
        assert bound.value == (case["theorem"] and pytest.approx(case["theorem"], rel=1e-8))
    if "waiting" in case:
        assert bound.value - bound.terms["delay"] == pytest.approx(case["without_waiting"], rel=1e-8)
        assert bound.terms["delay"] >= case["waiting"] * (1 - 1e-12)


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, marks=marks_of(case)) for case in CASES],
    ids=name_of,
)
def test_means(case):
    simulation = simulation_of(case["instance"], case["learner"])
    traces, bound = simulation.play(range(SEEDS)).traces, guarantee(simulation, "theorem")
    regret = traces["regret" if simulation.game.measure == "pseudo" else "realised_regret"]
    error = hypot(case["se"], regret.std(ddof=1) / SEEDS**0.5)
    assert regret.mean() == pytest.approx(case["mean"], rel=1e-9, abs=4 * error)
    if bound.value is not None:
        assert (regret.max() if bound.probability else regret.mean()) <= bound.value


@pytest.mark.parametrize(
    ("name", "window", "pulls"),
    [
        ("delayed_ucb", None, [110, 19559, 331]),
        ("qpm_d", None, [116, 19558, 326]),
        pytest.param("elimination", None, [501, 17486, 2013], marks=pytest.mark.slow),
        ("opse", None, [524, 17389, 2087]),
        pytest.param("conversion_ucb", 15, [43, 19822, 135], marks=pytest.mark.slow),
        ("conversion_klucb", 15, [89, 19695, 216]),
        pytest.param("patient", None, [431, 18266, 1303], marks=pytest.mark.slow),
        ("odaaf", None, [2325, 11014, 6661]),
    ],
)
def test_exact_pull_counts(name, window, pulls):
    t, arm = np.arange(1, 20_001)[:, None], np.arange(3)
    losses = ((t * (37 + 16 * arm) + 11 * arm) % 101 < [70, 30, 50]).astype(float)
    laws = [Empirical(np.arange(23))] * 3
    environment = SharedTable(lambda _: losses)
    environment.window = window
    game = Game(3, 20_000, environment, 7 * t[:, 0] % 23, 20_000, laws=laws)
    for counted in (0, 1):  # the traces hold the probability of the leader, in every round
        game.losses.leaders[:] = counted
        traces = Simulation(name, class_of(name), game).play(range(1)).traces
        assert traces["best_arm_probability"].sum() == pulls[counted]
