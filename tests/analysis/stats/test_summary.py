import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from support.internals import analyse
from support.made_up_sweeps import around, cell, sweep

FRAMES = ["summary", "verdicts", "scaling", "paired", "leaderboard", "averages", "ledger"]


def test_statistics_come_from_the_last_checkpoint():
    regrets = around(100, 10)
    results = analyse(sweep(cell(around(7)), cell(regrets)))
    row = results.summary.row(1, named=True)
    assert (row["regret_mean"], row["regret_se"]) == pytest.approx((100, stats.sem(regrets)))
    quantiles = [row[f"realised_{name}"] for name in ["q05", "median", "q95", "max"]]
    assert quantiles == pytest.approx(np.quantile(2 * regrets, [0.05, 0.5, 0.95, 1]))


def test_status():
    cells = cell([1, 2]), cell([1, 2], seeds_wanted=4), cell([], seeds_wanted=4), cell([1], error="Boom")
    summary = analyse(sweep(*cells)).summary
    assert summary["status"].to_list() == ["done", "unfinished", "unfinished", "failed"]
    assert summary["regret_mean"].to_list() == [1.5, 1.5, None, None]
    assert summary["regret_high"].is_null().to_list() == [False, False, True, True]


def test_a_mean_that_rests_on_a_few_seeds_is_flagged():
    samples = [[100] * 62 + [5000] * 2, around(100, 20), around(0), [0] * 64]
    assert analyse(sweep(*map(cell, samples))).summary["few_seeds"].to_list() == [True, False, False, False]


@pytest.mark.parametrize(
    ("values", "kind", "column"),
    [
        ([1, None], pl.Int64, [1, None]),
        ([1, 0.5], pl.Float64, [1.0, 0.5]),
        ([True, False], pl.Boolean, [True, False]),
        ([None, None], pl.Float64, [None, None]),
        (["auto", 0.5, True], pl.String, ["auto", "0.5", "true"]),
        ([["é", 1], {"a": None}], pl.String, ['["é", 1]', '{"a": null}']),
        ([2**70, 1], pl.String, [str(2**70), "1"]),
    ],
)
def test_parameters_of_any_type(values, kind, column):
    results = analyse(sweep(*(cell([1, 2], learner_params={"x": x}) for x in values), cell([1, 2])))
    assert results.summary["learner.x"].dtype == kind
    assert results.summary["learner.x"].to_list() == [*column, None]


def test_series_and_problems():
    changes = [{}, {"horizon": 5}, {"instance": 1}, {"learner_params": {"eta": 1}}, {"arms": 3}]
    summary = analyse(sweep(*(cell([1], **change) for change in changes))).summary
    assert summary["series"].to_list() == ["c0", "c0", "c0", "c3", "c4"]
    assert summary["problem"].to_list() == ["c0", "c1", "c2", "c0", "c4"]


@pytest.mark.parametrize("name", FRAMES)
def test_frames_are_flat_and_keep_their_types_without_results(name, tmp_path):
    cells = [cell(around(9), horizon=T, learner=learner) for T in (10, 100, 1000) for learner in "ab"]
    frame = getattr(analyse(sweep(*cells)), name)
    assert not any(kind.is_nested() for kind in frame.dtypes)
    frame.write_parquet(path := tmp_path / "frame.parquet")
    assert pd.read_parquet(path).shape == duckdb.read_parquet(str(path)).df().shape == frame.shape
    for unplayed in [sweep(), sweep(cell([], seeds_wanted=4))]:
        assert getattr(analyse(unplayed), name).schema == frame.schema


def test_the_public_surface():
    assert {name for name in dir(analyse(sweep())) if name[0] != "_"} == {
        "traces",
        "plot",
        "table",
        "analysis",
        *FRAMES,
    }


def test_analysis_loads_neither_ray_nor_numba():
    code = "import sys, lagbandit.analysis.results; print(sorted({'ray', 'numba'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
