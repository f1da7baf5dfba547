"""The studies of stochastic losses, conversions, contexts and high probability."""

import polars as pl
import pytest

import lagbandit


def ledger(command, study, *overrides):
    assert command(f"run study={study} cluster=inline out=out", *overrides).status == 0
    return lagbandit.load("out").ledger


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "grid", "control"),
    [
        ("stochastic", "adversarial", "exp3"),
        ("conversions", "impatient", "window"),
        ("contexts", "blind", "blind"),
        ("high_probability", "tail", "tail"),
    ],
)
def test_a_studys_negative_control_is_violated(command, study, grid, control):
    claims = ledger(command, study, f"grids={grid}", "budget=0")
    assert claims.filter(name=control)["verdict"].item() == "violated as expected"
    assert set(claims["verdict"]) <= {"violated as expected", "holds", "unrefuted", "not run"}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("study", "grids", "overrides", "verdict"),
    [
        ("contexts", "figure,as_written", ["seeds=48"], "unrefuted"),
        ("stochastic", "misleading,misled", [], "holds"),
    ],
)
def test_a_claim_stands_where_its_control_fails(command, study, grids, overrides, verdict):
    claims = ledger(command, study, f"grids={grids}", *overrides).filter(pl.col("verdict") != "not run")
    assert claims["verdict"].to_list() == [verdict, "violated as expected"]
    assert not claims["evidence"].str.contains("vacuous|not applicable|uniform play").any()


@pytest.mark.exhaustive
def test_the_separation_example_at_full_length(command):
    assert command("run study=paper grids=separation cluster=inline out=out").status == 0
    assert lagbandit.load("out").ledger.filter(name="separation")["verdict"].to_list() == ["unrefuted"]
