"""A learner gives the same results whether it is plain or compiled, and from a file or from a notebook."""

import ast
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lagbandit
import lagbandit.compiled
import lagbandit.plain
from support.games import NAMES, game, random_game
from support.internals import Simulation, class_of
from support.unreported_runs import run_keys

FOLDER = Path(__file__).with_name("forms")
FORMS = [(kind, place) for kind in ("plain", "compiled") for place in ("file", "notebook")]
GAME = {"arms": 3, "horizon": 60, "delays": "geometric", "seeds": 3, "checkpoints": [20, 40, 60]}

# Each learner in forms/, with the public names that it and its helpers stand for.
TABLE = {
    "Everything": (
        "Learner Play Stamped Coins Law Game Guarantee Terms NotApplicable validate Compiled run_compiled "
        "compiled Vector Lanes Table grown rows_of pick add_at multiply_at ExponentialWeights softmax "
        "where any_seed splat exp log sqrt minimum maximum"
    ),
    "Passes": "Wrapper Base FeedbackModel InputError",
    **{
        f"On{name}": name
        for name in ("Unstamped", "Anonymous", "Full", "Conversion", "Contextual", "Advised")
    },
}


@pytest.mark.parametrize("kind", ["plain", "compiled"])
def test_every_public_name_has_a_row_whose_learner_uses_it(kind):
    tree = ast.parse((FOLDER / f"{kind}_twins.py").read_text())
    uses = {
        node.name: {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        for node in tree.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }
    covered = set()
    for learner in TABLE.keys() & uses.keys():
        used = uses[learner].union(*(uses[helper] for helper in uses[learner] & uses.keys()))
        covered |= used & set(TABLE[learner].split())
    assert set(getattr(lagbandit, kind).__all__) - covered == set()


def in_form(name, kind, place):
    if place == "file":
        return f"{kind}_twins.{name}"
    file, notebook = FOLDER / f"{kind}_twins.py", {"__name__": "__main__"}
    exec(compile(file.read_text(), file, "exec"), notebook)
    return notebook[name]


@pytest.fixture
def sweep(command, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)

    def sweep(learner, params=None, forms=4):
        """Returns the summary, after checking that all cells have the same facts and traces."""
        params = {"delays.d": 3} | (params or {})
        results = run_keys(learner=learner, params=params, cluster="inline", out="out", **GAME)
        summary = results.summary
        assert summary["error"].to_list() == [None] * forms
        facts = summary.select("feedback", "theorem", "sharp", "sharp_reason", pl.col("^tuned.*$"))
        assert_frame_equal(facts, pl.concat([facts[0]] * forms))
        traces = results.traces.sort("seed", "t").collect()
        first, *others = (traces.filter(cell=cell).drop("cell") for cell in summary["cell"])
        for other in others:
            assert_frame_equal(other, first, rel_tol=1e-9)
        return summary, first

    return sweep


def assert_plays_everything(summary, traces):
    assert traces.filter(seed=0)["restarts"].to_list() == [1, 2, 3]
    assert traces["skipped"].max() > 60 // 7  # so `patience` has discarded some too
    assert summary["tuned.eta"][0] == pytest.approx(1 / 60)
    assert summary["theorem"][0] == summary["total_delay"][0] + 60


def test_all_forms_agree(sweep):
    assert_plays_everything(*sweep([in_form("Everything", *form) for form in FORMS]))


@pytest.mark.slow
@pytest.mark.parametrize("place", [pytest.param("file", marks=pytest.mark.exhaustive), "notebook"])
def test_all_forms_agree_as_the_base_of_a_wrapper(sweep, place):
    bases = [in_form("Everything", *form) for form in FORMS]
    assert_plays_everything(*sweep(in_form("Passes", "compiled", place), {"learner.base": bases}))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in TABLE if name.startswith("On")])
def test_all_forms_agree_under_each_feedback_model(sweep, name):
    """Where a class comes from has no bearing on its feedback, so it is compiled from only one place."""
    _, traces = sweep([in_form(name, *form) for form in FORMS[:3]], forms=3)
    assert traces["skipped"].max() > 0


class Uniform:
    def act(self, t):
        return [0.5, 0.5]

    def learn(self, t, feedback):
        pass


class RestartsOnArmZero(Uniform):
    def learn(self, t, feedback):
        self.restarts = getattr(self, "restarts", 0) + (feedback.arm == 0)


class Holder(Uniform):
    def __init__(self):
        self.skipped, self.inner = set(), RestartsOnArmZero()
        self.inner.holder = self

    def learn(self, t, feedback):
        self.inner.learn(t, feedback)


class CountsPulls(Uniform):
    pulls = 0

    def learn(self, t, feedback):
        self.pulls += feedback.arm == 0

    def tuning(self):
        return {"pulls": self.pulls}


def test_each_seed_has_its_own_counts_and_its_own_tuning(command):
    results = run_keys(
        learner=[RestartsOnArmZero, Holder, CountsPulls, "skipper"],
        params={"learner.base": CountsPulls, "delays.d": 0},
        **{"arms": 2, "horizon": 30, "seeds": 5, "cluster": "inline", "out": "out"},
    )
    alone, held, *counting = results.summary["cell"]
    finals = results.traces.filter(t=30).sort("seed").collect()
    restarts = finals.filter(cell=alone)["restarts"].to_list()
    assert len(set(restarts)) > 1
    assert finals.filter(cell=held)["restarts"].to_list() == restarts
    for cell in counting:
        runs = results.analysis.stored.runs.filter(cell=cell).sort("seed").collect()
        assert runs["tuning"].str.json_path_match("$.pulls").cast(float).to_list() == restarts
    assert results.summary["tuned.pulls"].to_list() == [None, None, *[np.mean(restarts)] * 2]


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in NAMES if hasattr(class_of(name), "tuning")])
def test_a_built_in_learner_ends_with_the_tuning_that_it_began_with(name):
    simulation, loops = Simulation(name, class_of(name), game(*random_game(0, 3, 90, 4))), []
    simulation.play(range(1), lambda loop, _: loops.append(loop))
    assert loops[0].learner.tuning() == simulation.tuning()


def test_counts_that_seeds_cannot_share_are_refused():
    def count(learner, arm):
        learner.restarts = arm

    class Hidden(Uniform):
        def learn(self, t, feedback):
            count(self, feedback.arm)

    with pytest.raises(lagbandit.InputError, match="one_seed"):
        lagbandit.simulate(Hidden, np.zeros((20, 2)), 0, seeds=8)
    Hidden.one_seed = True
    assert lagbandit.simulate(Hidden, np.zeros((20, 2)), 0, seeds=8).height == 8
