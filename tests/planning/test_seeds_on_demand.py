"""Seeds are added where a verdict needs them, within the budget."""

import re
import shlex

import pytest

import lagbandit

RUN = "run cluster=inline checkpoints=2 out=out"


def theorem():
    return lagbandit.load("out").verdicts.filter(bound="theorem").row(0, named=True)


def test_by_default_seeds_come_until_the_theorem_holds(unreported):
    assert unreported(f"{RUN} learner=skipper").status == 0
    assert theorem()["verdict"] == "holds" and theorem()["seeds"] > 64
    first = lagbandit.load("out")
    assert "0 simulated" in unreported(f"{RUN} learner=skipper").err
    assert lagbandit.load("out").verdicts.equals(first.verdicts)


@pytest.mark.slow
def test_the_users_limits_stop_the_seeds(unreported):
    for keys, seeds in [("seeds=8", 8), ("budget=0", 64), ("max_seeds=70", 64), ("seeds=8 budget=0.001", 8)]:
        unreported(f"{RUN} learner=skipper {keys}")
        assert (theorem()["verdict"], theorem()["seeds"]) == ("unrefuted", seeds)
    unreported(f"{RUN} learner=skipper seeds=8 budget=inf")
    assert theorem()["verdict"] == "holds"


def test_the_users_claim_gets_the_budget_before_a_cheaper_guarantee(unreported, write):
    grids = "- {horizon: 8192}\n- {horizon: 32768, claims: {mine: theorem}}"
    write("mine.yaml", f"learner: exp3\ndelays: none\narms: 2\nbudget: 0.02\ngrids:\n{grids}")
    unreported(f"{RUN} study=mine.yaml")
    short, long = lagbandit.load("out").summary["seeds"]
    assert short == 64 < long


@pytest.mark.parametrize("keys", ["budget=-1", "budget=lots", "budget=1,2", "settle=nothing/theorem"])
def test_a_bad_budget_is_refused(command, keys):
    refused = command(f"{RUN} learner=exp3 horizon=10 {keys}")
    assert refused.status == 2 and keys.partition("=")[0] in refused.err


@pytest.mark.slow
def test_the_printed_command_settles_that_check_and_plays_no_other_cell(command, unreported):
    unreported(f"{RUN} learner=exp3 delays=none arms=2 horizon=400,500 seeds=16 max_seeds=20")
    said = command("report out --bound", "my bound=1.2*sqrt(T)").out
    for settled in (1, 2):
        (printed,) = re.findall(r"^lagbandit (run .*)", said, re.MULTILINE)
        said = command("", *shlex.split(printed)).out
        rows = lagbandit.load("out").verdicts.filter(bound="my bound")
        assert (rows["verdict"] == "holds").sum() == (rows["seeds"] > 16).sum() == settled


@pytest.mark.slow
def test_a_report_of_all_sweeps_prints_the_command_of_the_cells_own_sweep(command, unreported):
    for horizon in (400, 4000):
        unreported(f"{RUN} learner=exp3 delays=none arms=2 horizon={horizon} seeds=16")
    (printed,) = re.findall(r"^lagbandit (run .*)", command("report out --all").out, re.MULTILINE)
    assert "horizon=400 " in printed and command("", *shlex.split(printed)).status == 0
    assert theorem()["verdict"] == "holds"
    assert command("", *shlex.split(printed.replace("/theorem", "/theorm"))).status == 2


def test_seeds_go_only_to_the_cells_that_need_them(unreported):
    sizes = "arms=3 horizon=2000 delays.d=2"
    unreported(f"{RUN} learner=uniform,exp3 losses=bernoulli {sizes} seeds=32 precision=0.02 max_seeds=1024")
    uniform, exp3 = lagbandit.load("out").summary.iter_rows(named=True)
    assert uniform["seeds"] == 32 < exp3["seeds"] < 1024
    assert exp3["regret_high"] - exp3["regret_low"] <= 2 * 0.02 * exp3["regret_mean"]
