"""The studies of stochastic losses, conversions, contexts and high probability."""

import polars as pl
import pytest

import lagbandit


def ledger(command, study, *overrides):
    assert command(f"run study={study} cluster=inline out=out", *overrides).status == 0
    return lagbandit.load("out").ledger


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
    claims = ledger(command, study, f"grids={grid}")
    assert claims.filter(name=control)["verdict"].item() == "violated as expected"
    assert set(claims["verdict"]) <= {"violated as expected", "holds", "not run"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "grids", "overrides"),
    [("contexts", "figure,as_written", ["seeds=48"]), ("stochastic", "misleading,misled", [])],
)
def test_a_claim_holds_where_its_control_fails(command, study, grids, overrides):
    claims = ledger(command, study, f"grids={grids}", *overrides).filter(pl.col("verdict") != "not run")
    assert claims["verdict"].to_list() == ["holds", "violated as expected"]
    assert not claims["evidence"].str.contains("vacuous|not applicable|uniform play").any()
