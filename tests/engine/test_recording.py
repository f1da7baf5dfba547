"""`record()`: when it is called, where its numbers go, and what is refused."""

from math import e

import numpy as np
import polars as pl
import pytest

import lagbandit
from lagbandit.compiled import ExponentialWeights, Lanes, Learner, Table
from support.games import random_game
from support.unreported_runs import run_keys


class Plain:
    def __init__(self, arms, total_delay):
        self.eta, self.summed, self.pulls = 1 / (5 + total_delay), np.zeros(arms), np.zeros(arms)
        self.acts = 0

    def act(self, t):
        self.acts += 1
        weights = np.exp(-self.eta * self.summed)
        return weights / weights.sum()

    def learn(self, t, feedback):
        self.pulls[feedback.arm] += 1
        self.summed[feedback.arm] += feedback.loss / feedback.probability

    def record(self):
        return {"eta": self.eta, "acts": self.acts, "pulls": self.pulls[0], "seen": self.pulls.sum() > 3}


class Fast(Learner):
    def __init__(self, arms, total_delay):
        self.eta = 1 / (5 + total_delay)
        self.weights, self.pulls, self.arrived = ExponentialWeights(arms, self.eta), Table(arms), Lanes()
        self.acts = 0

    def act(self, t):
        self.acts += 1
        return self.weights.play()

    def learn(self, t, feedback):
        self.pulls[feedback.arm] += 1
        self.arrived += 1
        self.weights.charge(feedback.arm, feedback.loss / feedback.probability)

    def record(self):
        return {"eta": self.eta, "acts": self.acts, "pulls": self.pulls[0], "seen": self.arrived > 3}


RECORDS = ["record.eta", "record.acts", "record.pulls", "record.seen"]


def test_it_is_called_after_act_and_before_learn():
    always_first = type("First", (Plain,), {"act": lambda self, t: Plain.act(self, t) * 0 + [1, 0]})
    traces = lagbandit.simulate(always_first, np.zeros((9, 2)), 0, seeds=1, curves=[1, 4])
    assert traces.select("t", "record.acts", "record.pulls").rows() == [(1, 1, 0), (4, 4, 3), (9, 9, 8)]


@pytest.mark.slow
def test_a_compiled_learner_records_what_its_plain_form_does():
    losses, delays = random_game(0, 3, 60, 5)
    plain, fast = (lagbandit.simulate(cls, losses, delays, seeds=40, curves=7) for cls in (Plain, Fast))
    assert fast.select(RECORDS).equals(plain.select(RECORDS))
    assert fast["record.pulls"].n_unique() > 10


@pytest.mark.slow
def test_numbers_that_all_seeds_share_are_recorded_at_each_width(tmp_path):
    class Shared(Fast):
        def record(self):
            return {"acts": self.acts}

    keys = {"arms": 2, "horizon": 20, "seeds": 2, "cluster": "inline", "out": tmp_path}
    results = run_keys({}, learner=Shared, losses=["gap", "reactive"], **keys)  # in lanes, then one by one
    assert results.summary["record.acts"].to_list() == [20, 20]


@pytest.mark.slow
def test_seeds_with_their_own_delays_record_their_own_numbers(tmp_path):
    keys = {"losses": "iid", "delays": "geometric", "arms": 3, "horizon": 80, "seeds": 32}
    results = run_keys(
        {"delays.d": 4}, learner=[Plain, Fast, "uniform"], cluster="inline", out=tmp_path, **keys
    )
    plain, fast, uniform = (
        results.traces.filter(cell=cell).sort("seed", "t").select(RECORDS).collect()
        for cell in results.summary["cell"]
    )
    assert fast.equals(plain)
    assert fast["record.eta"].n_unique() > 10
    assert uniform.null_count().row(0) == (uniform.height,) * 4


@pytest.mark.slow
def test_a_wrapper_passes_on_what_its_base_records():
    losses, delays = random_game(1, 2, 30, 3)
    wrapped = lagbandit.simulate("skipper", losses, delays, seeds=3, base=Plain, beta=100)
    assert wrapped.select(RECORDS).equals(lagbandit.simulate(Plain, losses, delays, seeds=3).select(RECORDS))


class Stability:
    """Exp3 that measures the stability lemma for itself."""

    feedback = "announced"

    def __init__(self, arms, eta):
        self.eta, self.summed, self.due, self.growth = eta, np.zeros(arms), {}, 1.0

    def act(self, t, delay):
        weights = np.exp(-self.eta * (self.summed - self.summed.min()))
        now = weights / weights.sum()
        self.due.setdefault(t + delay, []).append(now)
        self.growth = max([self.growth, *((now / then).max() for then in self.due.pop(t, []))])
        return now

    def learn(self, t, feedback):
        self.summed[feedback.arm] += feedback.loss / feedback.probability

    def record(self):
        return {"growth": self.growth}


@pytest.mark.slow
def test_the_stability_lemma_agrees_with_the_audit(tmp_path):
    claims = {"mine": "record.growth <= e", "audited": "max_growth <= e"}
    params = {"learner.eta": [1 / (2 * e * 20), 0.2], "delays.d": 5, "losses.phase": 40}
    keys = {"losses": "switching", "delays": "uniform", "arms": 3, "horizon": 200, "seeds": 8, "audit": True}
    results = run_keys(params, claim=claims, learner=Stability, cluster="inline", out=tmp_path, **keys)
    traces = results.traces.collect()
    assert traces["record.growth"].to_numpy() == pytest.approx(traces["max_growth"].to_numpy(), rel=1e-12)
    mine, audited = (results.verdicts.filter(bound=name).select("verdict", "seed", "t") for name in claims)
    assert mine.equals(audited)
    assert mine["verdict"].to_list() == ["unrefuted", "violated"]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (lambda self: [1.0], "mapping"),
        (lambda self: {"rate": None}, "rate"),
        (lambda self: {"pulls": self.pulls}, "pulls"),
        (lambda self: {"p(0)": 1}, r"p\(0\)"),
        (lambda self: {"lambda": 1}, "lambda"),
        (lambda self: {f"at_{self.acts}": 1}, "same names"),
        (lambda self: {f"n{i}": i for i in range(101)}, "limit"),
        (lambda self: 1 / 0, "seed 0, round 1.*ZeroDivisionError"),
    ],
)
def test_a_bad_record_names_its_cause(record, cause):
    with pytest.raises(lagbandit.InputError, match=cause):
        lagbandit.simulate(
            type("Bad", (Plain,), {"record": record}), np.zeros((5, 2)), 0, seeds=2, curves=True
        )


def filled_in(self):
    numbers = {"eta": self.eta}
    numbers["acts"] = self.acts
    return numbers


def by_keywords(self):
    return dict(eta=self.eta)  # noqa: C408


def two_dictionaries(self):
    if self.acts > 1:
        return {"acts": self.acts}
    return {"eta": self.eta}


def updated(self):
    numbers = {}
    numbers.update({"eta": self.eta})
    return numbers


def unpacked(self):
    return {**self.numbers(), "eta": self.eta}


@pytest.mark.parametrize("record", [filled_in, by_keywords, two_dictionaries, updated, unpacked])
def test_a_compiled_record_must_write_out_its_dictionary(record):
    with pytest.raises(lagbandit.InputError, match=f"line {record.__code__.co_firstlineno}.*written out"):
        lagbandit.simulate(type("Bad", (Fast,), {"record": record}), np.zeros((5, 2)), 0, seeds=1)


@pytest.mark.slow
@pytest.mark.parametrize("count", [16, 36])  # Python builds each of these in its own way
def test_a_compiled_record_may_be_long(count):
    scope = {}
    entries = ", ".join(f'"n{i}": self.eta + {i}' for i in range(count))
    exec(f"def record(self): return {{{entries}}}", scope)
    long = type("Long", (Fast,), {"record": scope["record"]})
    last = lagbandit.simulate(long, np.zeros((5, 2)), 0, seeds=1, curves=True).select("^record.*$").row(-1)
    assert np.array(last) - last[0] == pytest.approx(np.arange(count))


def test_a_method_called_record_that_takes_arguments_is_left_alone():
    own = type("Own", (Plain,), {"record": lambda self, arm, loss: None})
    assert lagbandit.simulate(own, np.zeros((5, 2)), 0, seeds=1).columns == [
        "seed",
        "regret",
        "realised_regret",
    ]


COUNTER = """
import os

class Counter:
    def __init__(self, arms):
        self.arms, self.loss = arms, 0.0

    def act(self, t):
        return [1 / self.arms] * self.arms

    def learn(self, t, feedback):
        self.loss += feedback.loss

    def record(self):
        return {"loss": self.loss * float(os.environ["FACTOR"])}
"""


@pytest.mark.slow
def test_recorded_numbers_are_in_bounds_and_figures_and_are_never_stale(command, write, monkeypatch):
    write("counter.py", COUNTER)
    line = "run learner=counter.Counter,uniform arms=2 horizon=50 delays=none seeds=32 cluster=inline out=out"
    for factor, verdict in (("2", "holds"), ("0.01", "violated")):
        monkeypatch.setenv("FACTOR", factor)
        assert command(line, "--bound", "record.loss/2").status == (verdict == "violated")
        results = lagbandit.load("out")
        mean = results.traces.filter(t=50).select(pl.mean("record.loss")).collect().item()
        assert mean == pytest.approx(24.5 * float(factor), rel=0.05)
        assert results.summary["record.loss"].to_list() == [pytest.approx(mean), None]
        assert results.verdicts.filter(bound="conjecture")["verdict"].to_list() == [verdict, "not_applicable"]
    refused = command(line.replace("out=out", "out=other"), "--claim", "record.los <= t")
    assert refused.status == 2 and "record.loss" in refused.err
