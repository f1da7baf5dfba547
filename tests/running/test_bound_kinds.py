"""Probabilities, averages and single runs, through the real command."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import lagbandit


def conjecture(out):
    return pl.read_parquet(out / "verdicts.parquet").filter(bound="conjecture").row(named=True)


def test_a_probability_is_judged_on_the_runs(command, unreported, tmp_path):
    """Uniform play pays 1 on a coin's heads, so one run's regret is binomial. Its mean is 50 exactly."""
    run = f"run learner=uniform losses.gap=1 arms=2 horizon=100 delays=none cluster=inline out={tmp_path}"
    assert command(run, "seeds=2000", "--bound=53", "--probability=0.95").status == 1
    row = conjecture(tmp_path)
    assert (row["verdict"], row["estimate"], row["regret_mean"]) == ("violated", 58, 50)
    assert row["share_low"] < stats.binom.sf(53, 100, 0.5) < row["share_high"]

    # The stored claim has that name, and is of another kind.
    assert command(f"report {tmp_path} --bound=53").status == 2
    refused = command(f"report {tmp_path} --probability=0.95")
    assert refused.status == 2 and "--bound" in refused.err

    assert unreported(run, "seeds=32").status == 0
    assert command(f"report {tmp_path} --bound=70 --probability=0.95").status == 0
    assert conjecture(tmp_path)["verdict"] == "unrefuted" and conjecture(tmp_path)["runs_needed"] > 59


def test_one_drawn_table_is_a_single_run_and_instances_give_an_average(command, tmp_path):
    keys = {"learner": "delayed_ucb", "losses": "bernoulli", "arms": 2, "horizon": 500, "seeds": 2}
    results = lagbandit.run(**keys, instances=32, bound="30", average=True, cluster="inline", out=tmp_path)
    assert results.summary["single_run"].all() and not results.summary["regret_low"].count()
    assert results.verdicts.filter(bound="conjecture")["instances"].item() == 32
    average = results.averages.row(named=True)
    assert average["regret_low"] < np.mean(results.summary["regret_mean"].to_numpy()) < average["regret_high"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("claims: {a: {formula: T, probabilty: 0.9}}", "probability"),
        ("claims: {a: {probability: 0.9}}", "`formula`"),
        ("orders: {a: {formula: T, probability: 0.9}}", "probability"),
        ("ledger: [{claim: a, checks: {check: published, values: [1], within: 3}}]", "`against`"),
        ("ledger: [{claim: a, checks: {check: published, values: {1: t}, within: 3}}]", "'T'"),
    ],
)
def test_a_miswritten_study_is_refused_before_it_runs(command, tmp_path, lines, message):
    (study := tmp_path / "mine.yaml").write_text(f"grids: [{{learner: uniform}}]\n{lines}\n")
    refused = command(f"run study={study} cluster=inline out=out")
    assert refused.status == 2 and message in refused.err
