"""A large sweep is analysed in batches. Their size changes no result."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from support.internals import View, analyse, csv, curves, finals, publishing, varying_facts
from support.made_up_sweeps import cell, claim, sweep

FRAMES = ["summary", "verdicts", "scaling", "paired", "leaderboard", "averages", "ledger"]
CLAIMS = [
    claim("3*sqrt(T)"),
    claim("2*sqrt(T+D)", "own"),
    claim("T/4", "likely", probability=0.5),
    claim("T/3", "average", average=True),
    claim("ln(T)", "logarithm", "order"),
]


@pytest.fixture(scope="module")
def stored():
    """Two learners on three horizons, one problem with instances, and a cell that lacks its second seed."""
    rng = np.random.default_rng(0)
    cells = [
        cell(
            rng.gamma(20, horizon**0.5 / 10, 24),
            learner=learner,
            horizon=horizon,
            arms=arms,
            instance=instance,
            claims=CLAIMS,
            varying=["total_delay"],
            runs={"total_delay": rng.integers(0, 50, 24)},
        )
        for arms, instance in [(2, 0), (2, 1), (3, 0)]
        for horizon in (100, 400, 1600)
        for learner in ("a", "b")
    ]
    whole = sweep(*cells, ledger=[{"claim": "a wins", "checks": [{"check": "wins", "learner": "a"}]}])
    traces = whole.traces.filter((pl.col("cell") != "c0") | (pl.col("seed") != 1)).collect()
    return replace(
        whole,
        cells=whole.cells.with_columns(pl.col("seeds") - (pl.col("cell") == "c0")),
        traces=traces.sample(fraction=1, shuffle=True, seed=0).lazy(),
    )


def everything(stored):
    results = analyse(stored)
    return {name: getattr(results, name) for name in FRAMES} | {"scores": results.table().frame}


def test_batches_change_no_frame(stored, monkeypatch):
    at_once = everything(stored)
    monkeypatch.setattr(finals, "RUNS_AT_ONCE", 400)
    monkeypatch.setattr(varying_facts, "RUNS_AT_ONCE", 400)
    for name, frame in everything(stored).items():
        assert frame.height, name
        assert_frame_equal(frame, at_once[name], check_exact=True)


def test_a_batch_is_small_and_keeps_a_group_together(stored, monkeypatch):
    monkeypatch.setattr(finals, "RUNS_AT_ONCE", 100)
    held, cells = finals.Finals.read(stored), stored.cells.with_row_index("row")
    every_run = held.of(cells["row"])
    assert every_run.height == 18 * 24 - 1
    for batches in (list(held.by_cells(cells)), list(held.by_seeds(cells))):
        assert max(batch.height for batch in batches) <= 100
        assert_frame_equal(pl.concat(batches).sort("row", "seed"), every_run)
    assert [set(batch["horizon"]) for batch in held.batches(cells, "horizon")] == [{100}, {400}, {1600}]


@pytest.mark.parametrize("rows", [30, 200])  # fewer and more than one cell has
def test_batches_change_no_curve(stored, monkeypatch, rows):
    cells = stored.cells.head(6)
    at_once = curves.over_seeds(stored.traces, cells, "regret")
    monkeypatch.setattr(curves, "ROWS_AT_ONCE", rows)
    assert_frame_equal(curves.over_seeds(stored.traces, cells, "regret"), at_once, check_exact=True)


def test_files_that_are_written_in_batches_hold_every_row(stored, monkeypatch):
    view = View(analyse(stored))
    verdicts = view.results.verdicts
    text = csv.render(verdicts)
    monkeypatch.setattr(publishing, "ROWS_AT_ONCE", 50)
    monkeypatch.setattr(csv, "ROWS_AT_ONCE", 50)
    assert csv.render(verdicts) == text
    written = publishing.verdicts_file(view)
    assert_frame_equal(pl.read_parquet(BytesIO(written)), verdicts, check_exact=True)
    assert publishing.verdicts_file(view) == written  # by which a report is known to be current
