"""The commands, from their arguments to the results folder."""

import re
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import lagbandit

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
    assert "2 of 2" in command("status out").out
    assert "2 reused" in command(f"run learner=exp3,skipper seeds=5 {SMALL}").err


def test_the_command_and_the_python_interface_agree(unreported):
    unreported(f"run learner.beta=20 seeds=5 {SMALL}")
    losses, delays = np.tile([0.25, 0.75, 0.75], (2000, 1)), np.full(2000, 2)
    results = lagbandit.load("out")
    finals = results.traces.filter(t=2000).select("seed", "regret", "realised_regret").collect()
    assert finals.equals(lagbandit.simulate("skipper", losses, delays, seeds=5, beta=20))
    assert dict(results.verdicts.select("bound", "value").rows()) == pytest.approx(
        lagbandit.bounds("skipper", losses, delays, beta=20)
    )


@pytest.mark.slow
def test_exp3_under_delay_breaks_its_undelayed_bound(command, unreported):
    assert unreported(f"run {BROKEN}").status == 0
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


def test_a_dry_run_writes_nothing(command, tmp_path):
    forecast = command(f"run learner=exp3,skipper {SMALL} --dry-run")
    assert forecast.status == 0 and re.search(r"Cells\D+2\D+0\b", forecast.out)  # in all, and already done
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_changed_grid_is_reported_alone_or_with_the_rest(command, unreported):
    unreported(f"run learner=exp3 {SMALL}")
    unreported(f"run learner=skipper {SMALL}")
    assert re.search(r"\b1 cell.*--all", command("status out").out)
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


def test_analysis_needs_neither_the_engine_ray_nor_numba(unreported):
    unreported(f"run {SMALL}")
    code = (
        "import sys, lagbandit, lagbandit.commands.report; lagbandit.load('out').verdicts;"
        "print({'ray', 'numba', 'lagbandit.engine'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
