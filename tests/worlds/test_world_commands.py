"""The worlds, through the command line."""

import re
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lagbandit
from support.internals import plan
from support.requests import request_of

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
LOG = Path(__file__).parents[3] / "shared/data/obd_men.csv.gz"
OWN = "losses=log losses.path=a.csv losses.arm=arm"


def summary(command, line, *more):
    result = command(f"run cluster=inline out=out {line}", *more)
    assert result.status == 0, result.err
    return lagbandit.load("out").summary


def final_regrets():
    traces = lagbandit.load("out").traces.lazy().filter(pl.col("t") == pl.col("horizon"))
    return traces.sort("cell", "seed").collect()["regret"].to_numpy()


@pytest.mark.slow
def test_ucb_on_iid_losses_is_many_runs_and_on_one_table_is_one(command):
    cells = summary(
        command, "learner=delayed_ucb losses=iid losses.means=[0.7,0.5,0.3,0.5,0.7] delays=none horizon=5e4"
    )
    assert cells.select("arms", "measure", "single_run").row(0) == (5, "pseudo", False)
    regrets = final_regrets()  # an outside implementation has 275.5, with a standard error of 3.0
    assert regrets.mean() == pytest.approx(275.5, abs=4 * np.hypot(3.04, regrets.std() / 8))
    assert regrets.std() > 15
    cells = summary(command, "learner=delayed_ucb losses=bernoulli,gap delays=none horizon=500").sort(
        "losses"
    )
    assert cells.select("measure", "single_run", "drawn_table").rows() == [
        ("best_arm", True, True),
        ("best_arm", False, False),  # the exact answer, and no sample
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learner=exp3 losses=conversions", "exp3.*successes"),
        ("learner=exp3 losses=arya_yang", "unbounded"),
        ("learner=skipper_doubling delays=by_arm", "skipper_doubling.*delay"),
        ("losses=iid losses.means=[0.1,0.2] arms=3", "arms .*3.*losses=iid .*2"),
        ("losses=iid losses.means=[0.1,0.2] delays=by_arm delays.laws=[1,2,3]", "delays=by_arm .*3"),
        ("losses=iid losses.means=0.1,0.2", "losses.means .*list"),
        ("losses=iid losses.means=[0.1]", "losses.means"),
        ("losses=iid losses.means=[0.1,2]", "losses.means.*2"),
        ("losses=conversions losses.window=-1", "losses.window"),
        ("delays=by_arm delays.laws=[geometrc:5,1]", "'geometric'"),
        ("delays=by_arm delays.laws=[geometric:5:1,1]", "geometric:d"),
        ("delays=by_arm delays.laws=[1.5,1]", "delays.laws.*1.5"),
        ("losses=policies losses.contexts=12", "policies .*limit"),
        (OWN, "losses.outcome"),
        (f"{OWN} losses.outcome=sale", "losses.kind=reward"),
        (f"{OWN} losses.outcome=sale losses.kind=reward", "1 of 4 .*losses.unknown"),
        (f"{OWN} losses.action=at losses.feedback=back delays=fixed", "losses=log .*`delays`"),
        (f"{OWN} losses.action=at losses.feedback=back", "successes"),
        (
            f"learner=delayed_hedge {OWN} losses.outcome=sale losses.kind=loss losses.unknown=0",
            r"delayed_hedge.*\blog\b",
        ),
        ("delays=table delays.path=b.csv", "row 3, column 'b'"),
    ],
)
def test_what_cannot_be_played_is_refused_before_any_work(command, write, line, message):
    write("a.csv", "arm,at,back,sale\nx,1,3.5,1\ny,2,,\ny,3,3,0\nx,4,4,0\n")
    write("b.csv", "a,b\n1,2\n0,-1\n")
    result = command(f"run cluster=inline out=out {line}")
    assert result.status == 2
    assert re.search(message, " ".join(result.err.split()))
    assert not Path("out").exists()


def test_a_glob_leaves_out_what_cannot_be_played(caplog):
    def planned(line):
        problems = [each.cell.problem for each in plan(request_of(line.split()))]
        return {each.losses.name for each in problems}, {each.delays.name for each in problems}

    losses, delays = planned(
        "learner=skipper_doubling losses=glob(*,exclude=file) delays=glob(*,exclude=[file,log]) arms=100"
    )
    assert losses >= {"gap", "bernoulli", "iid", "reactive"}
    assert delays >= {"fixed", "pareto", "power"}
    assert not losses & {"log", "conversions", "arya_yang", "policies"}
    assert not delays & {"table", "by_arm", "by_loss"}
    assert caplog.text.count("successes") == 1
    learners = {
        each.cell.learner.name for each in plan(request_of(["learner=glob(*)", "losses=conversions"]))
    }
    assert learners == {"conversion_ucb", "conversion_klucb", "conversion_thompson", "patient", "uniform"}
    with pytest.raises(lagbandit.InputError, match=r"(?i)nothing"):
        planned("learner=glob(exp3*) losses=conversions")


@pytest.mark.slow
def test_a_log_becomes_a_world_with_a_warning(command, write):
    write("a.csv", "arm,at,back,sale\nx,1,3.5,1\ny,2,,\ny,3,3,0.5\nx,4,4,0\n")
    columns = "losses.outcome=sale losses.kind=reward losses.action=at losses.feedback=back"
    result = command(
        f"run cluster=inline out=out learner=uniform horizon=100 {OWN} {columns} losses.unknown=0"
    )
    assert "random" in result.err
    assert lagbandit.load("out").summary.select("delays", "best_loss").row(0) == ("none", 50)
    assert final_regrets() == pytest.approx(100 * 0.25 / 2)


@pytest.mark.slow
@pytest.mark.skipif(not LOG.exists(), reason="needs the Open Bandit Dataset's sample")
def test_a_real_log_of_clicks(command):
    line = "learner=uniform seeds=2 losses=log losses.arm=item_id losses.outcome=click losses.kind=reward"
    cell = summary(command, line, f"losses.path={LOG}").row(0, named=True)
    assert (cell["arms"], cell["horizon"], cell["best_arm"]) == (34, 10_000, 0)
    assert 1 - cell["best_loss"] / 10_000 == pytest.approx(4 / 272)


@pytest.mark.slow
def test_a_file_of_delays_by_arm_plays_as_in_python(command, write):
    delays = np.random.default_rng(0).integers(0, 9, (200, 3)).astype(float)
    delays[5, 1] = np.inf
    write("d.csv", "a,b,c\n" + "".join(f"{a:.0f},{b:.0f},{c:.0f}\n" for a, b, c in delays).replace("inf", ""))
    summary(command, "learner=exp3 seeds=4 delays=table delays.path=d.csv")
    expected = lagbandit.simulate("exp3", np.tile([0.25, 0.75, 0.75], (200, 1)), delays, seeds=4)
    assert final_regrets().tolist() == expected["regret"].to_list()


@pytest.mark.slow
def test_a_plug_in_world_gives_the_same_seeds_however_they_are_split(command, tmp_path):
    shutil.copytree(EXAMPLES / "worlds", tmp_path, dirs_exist_ok=True)
    line = "--config-dir conf learner=exp3 losses=fatigue delays=geometric delays.d=5 arms=3 horizon=1000"
    for seeds in (2, 5):
        cells = summary(command, f"{line} seeds={seeds}")
    topped_up = final_regrets()
    shutil.rmtree("out")
    summary(command, f"{line} seeds=5")
    assert topped_up.tolist() == final_regrets().tolist()
    assert len(set(topped_up)) == 5
    assert "adversary" in cells["sharp_reason"][0]


def test_conversion_rates_that_change_pass_from_arm_to_arm(command):
    line = "losses=changing_conversions losses.rates=[0.5,0.1,0.2] losses.after=0.25 horizon=400 delays.d=3"
    cell = summary(command, f"learner=uniform seeds=200 checkpoints=[100] {line}").row(0, named=True)
    assert (cell["best_arm"], cell["best_loss"]) == pytest.approx((1, 100 * 0.9 + 300 * 0.5))
    assert (cell["least_regret"], cell["worst_regret"]) == pytest.approx((-40, 120))
    traces = lagbandit.load("out").traces.group_by("t").agg(pl.col("^.*regret$").mean()).sort("t").collect()
    assert traces["regret"].to_list() == pytest.approx([100 * (0.5 - 0.8 / 3), 160 - 400 * 0.8 / 3])
    assert traces["realised_regret"].to_list() == pytest.approx(traces["regret"].to_list(), abs=2)
