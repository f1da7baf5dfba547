"""The commands, from their arguments to the results folder."""

import doctest
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import lagbandit
from lagbandit import api
from lagbandit.planning.cells import plan
from lagbandit.sweep.cell_player import CellPlayer
from support.requests import request_of

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
SMALL = "cluster=inline out=out arms=3 horizon=2000 delays.d=2"
BROKEN = "learner=exp3 arms=2 horizon=65536 delays.d=256 losses=switching cluster=inline out=out"


def test_a_run_writes_what_plain_tools_read(command):
    assert command(f"run learner=exp3,skipper seeds=5 {SMALL}").status == 0
    results = lagbandit.load("out")
    assert results.summary.equals(pl.read_parquet("out/summary.parquet"))
    assert set(pd.read_parquet("out/verdicts.parquet")["bound"]) == {
        "rate",
        "oracle_rate",
        "theorem",
        "sharp",
    }
    assert duckdb.connect().sql("select count(*) from 'out/traces/**/*.parquet'").fetchall() == [
        (2 * 5 * 32,)
    ]
    assert "2 of 2 done" in command("status out").out
    assert "0 simulated, 2 reused" in command(f"run learner=exp3,skipper seeds=5 {SMALL}").err


def test_the_command_and_the_python_interface_agree(command):
    command(f"run learner.beta=20 seeds=5 {SMALL}")
    losses, delays = np.tile([0.25, 0.75, 0.75], (2000, 1)), np.full(2000, 2)
    results = lagbandit.load("out")
    finals = results.traces.filter(t=2000).select("seed", "regret", "realised_regret").collect()
    assert finals.equals(lagbandit.simulate("skipper", losses, delays, seeds=5, beta=20))
    assert dict(results.verdicts.select("bound", "value").rows()) == pytest.approx(
        lagbandit.bounds("skipper", losses, delays, beta=20)
    )


def test_exp3_under_delay_breaks_its_undelayed_bound(command):
    assert command(f"run {BROKEN}").status == 0
    assert command("report out --bound", "undelayed = sqrt(2*K*T*ln(K))").status == 1
    row = pl.read_parquet("out/verdicts.parquet").filter(bound="undelayed").row(0, named=True)
    assert (row["verdict"], round(row["value"])) == ("violated", 426)
    assert row["regret_mean"] == pytest.approx(5500, rel=0.05)


@pytest.mark.parametrize(("formula", "status"), [("1", 0), ("T/3", 1)])
def test_a_negative_control_must_be_violated(command, write, formula, status):
    write("control.yaml", f"grids: [{{horizon: 500, claims: {{claim: {formula} * 2}}, expect: violated}}]")
    assert command("run study=control.yaml cluster=inline").status == status


@pytest.mark.parametrize(
    ("check", "status"), [("at_most: 2*d_max", 0), ("at_most: d_max/2", 1), ("most: 1", 2)]
)
def test_a_ledger_can_break_a_bound_and_is_checked_first(command, write, check, status):
    entry = f"{{claim: Span, checks: [{{check: inequality, of: stability_span, {check}}}]}}"
    write("span.yaml", f"grids: [{{horizon: 500}}]\nledger: [{entry}]")
    assert command("run study=span.yaml cluster=inline").status == status
    assert Path("results").exists() == (status != 2)


def test_seeds_go_only_to_the_cells_that_need_them(command):
    command(f"run learner=uniform,exp3 losses=bernoulli seeds=32 precision=0.02 max_seeds=1024 {SMALL}")
    uniform, exp3 = lagbandit.load("out").summary.iter_rows(named=True)
    assert uniform["seeds"] == 32 < exp3["seeds"] < 1024
    assert exp3["regret_high"] - exp3["regret_low"] <= 2 * 0.02 * exp3["regret_mean"]


def test_a_dry_run_writes_nothing(command, tmp_path):
    assert "Cells:  2, of which 0" in command(f"run learner=exp3,skipper {SMALL} --dry-run").out
    assert not list(tmp_path.iterdir())


def test_a_changed_grid_is_reported_alone_or_with_the_rest(command):
    command(f"run learner=exp3 {SMALL}")
    command(f"run learner=skipper {SMALL}")
    assert "1 cells of earlier sweeps" in command("status out").out
    assert lagbandit.load("out").summary["learner"].to_list() == ["skipper"]
    command("report out --all")
    assert set(pl.read_parquet("out/summary.parquet")["learner"]) == {"exp3", "skipper"}


def test_a_users_own_report_is_not_overwritten(command, write):
    mine = write("out/report.html", "mine")
    assert command(f"run {SMALL}").status == 2
    assert mine.read_text() == "mine"


def test_a_folder_whose_name_looks_like_a_number_keeps_it(command):
    assert "out: '2026_12_25'" in command("run arms=2 out=2026_12_25 --cfg job").out


def test_a_folder_without_results_is_refused(command):
    assert [command(f"{name} nowhere").status for name in ("report", "status")] == [2, 2]


def test_a_profile_of_a_log(command, write):
    write("log.csv", "sent;back\n3;4\n1;3,5\n2;\n4;4\n")  # delays 2, never, 0, 0
    log = "delays=log delays.path=log.csv delays.action=sent delays.feedback=back cluster=inline out=out"
    shown = command(f"profile {log} learner=skipper,dada_exp3")
    assert shown.status == 0
    for text in ("D        4 ", "d_max  2", "N     2", "dada_exp3", "nothing", "Least regret"):
        assert text in shown.out
    table = pl.read_csv("out/tables/profile_learners.csv").filter(learner="dada_exp3")
    losses = np.tile([0.25] + [0.75] * 9, (4, 1))
    assert table["guarantee"][0] == pytest.approx(
        lagbandit.bounds("dada_exp3", losses, [2, 2, 0, 0])["theorem"]
    )
    assert table["regret"][0] == pytest.approx(
        lagbandit.simulate("dada_exp3", losses, [2, 2, 0, 0])["regret"].mean()
    )
    assert Path("out/profile.html").read_text().count("<figure") == 4


def test_a_profile_gives_the_threshold_with_the_least_guarantee(command):
    command("profile delays=pareto delays.d=5 horizon=3000 out=out --no-simulation")
    assert not Path("out/traces").exists()
    best = pl.read_csv("out/tables/profile_learners.csv").filter(must_know="its threshold")["guarantee"][0]
    request = request_of(["delays=pareto", "delays.d=5", "horizon=3000", "learner.beta=range(1,80)"])
    others = [
        CellPlayer().play(each.cell, range(1), request.payload).facts["theorem"] for each in plan(request)
    ]
    assert best == pytest.approx(min(others), rel=0.01)
    assert best <= min(others) + 0.1
    assert command("profile delays.d=1,2").status == 2


def test_analysis_needs_neither_the_engine_ray_nor_numba(command):
    command(f"run {SMALL}")
    code = (
        "import sys, lagbandit, lagbandit.commands.report; lagbandit.load('out').verdicts;"
        "print({'ray', 'numba', 'lagbandit.engine'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_examples_in_docstrings():
    failed, tried = doctest.testmod(api)
    assert (failed, tried) == (0, 2)
