"""Choosing a wrapper's base from the command line."""

import polars as pl
import pytest

import lagbandit

SMALL = "--config-dir conf out=out arms=2 horizon=50 seeds=3 delays.d=2"
STUBBORN = """
from choice import ARM

class Stubborn:
    def __init__(self, flip=False):
        self.arm = 1 - ARM if flip else ARM

    def act(self, t):
        return self.arm

    def learn(self, t, feedback):
        pass
"""


@pytest.fixture(autouse=True)
def stubborn(write):
    write("stubborn.py", STUBBORN)
    write("choice.py", "ARM = 0\n")
    write("conf/learner/stubborn.yaml", "_target_: stubborn.Stubborn")


@pytest.mark.slow
def test_a_bases_parameters_and_source_are_part_of_the_cell(unreported, write):
    line = f"run learner=qpm_d learner.base=stubborn,delayed_ucb learner.base.flip=false,true {SMALL}"
    cells = []
    for arm, regrets in ((0, [0, 25]), (0, [0, 25]), (1, [25, 0])):
        write("choice.py", f"ARM = {arm}\n")
        assert unreported(line, "cluster=inline").status == 0
        summary = lagbandit.load("out").summary
        cells.append(set(summary["cell"]))
        own = summary.filter(pl.col("learner.base") == "stubborn").sort("learner.base.flip")
        assert own["regret_mean"].to_list() == regrets
    first, again, edited = cells
    assert (len(first), again, len(edited - first)) == (3, first, 2)


@pytest.mark.slow
def test_a_base_travels_to_ray_workers(unreported):
    line = (
        f"run learner=skipper,bold,qpm_d learner.base=stubborn learner.base.flip=true {SMALL} cluster=local"
    )
    done = unreported(line, "cluster.cpus=1")
    assert done.status == 0, done.err
    assert lagbandit.load("out").summary["regret_mean"].to_list() == [25] * 3


def test_a_base_goes_to_the_wrappers_and_a_regulariser_to_anonymous(command):
    keys = "learner=skipper,anonymous learner.base=thompson learner.regulariser=tsallis"
    assert command(f"run {keys} {SMALL} cluster=inline").status == 0
    rows = lagbandit.load("out").summary.select("learner", "learner.base", "learner.regulariser").rows()
    assert set(rows) == {("skipper", "thompson", None), ("anonymous", None, "tsallis")}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("learner=bold learner.base=thomson", "'thompson'"),
        ("learner=bold learner.base=exp3 learner.base.etta=1", "'learner.base.eta'"),
        ("learner=bold learner.base=exp3 learner.base.eta=-1", "learner.eta"),
        ("learner=bold learner.base.eta=1", "learner.base.eta"),
        ("learner=skipper learner.base=conversion_ucb delays=by_arm delays.laws=[0,5]", "'skipper'"),
    ],
)
def test_a_bad_base_is_refused_before_any_work(command, tmp_path, overrides, message):
    done = command(f"run {overrides} arms=2 horizon=50 cluster=inline out=out")
    assert (done.status, message in " ".join(done.err.split())) == (2, True), done.err
    assert not (tmp_path / "out").exists()
