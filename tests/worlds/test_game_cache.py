"""The cells of a sweep share tables of losses and sequences of delays, and no result shows it."""

from collections import Counter

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from support.internals import _Generated, game_cache
from support.internals import running_driver as driver
from support.internals import worlds_draw as draw
from support.requests import request_of


def play(sweep, folder):
    """Plays a sweep into the folder and returns its summary. These tests have no use for its report."""
    request = request_of(f"learner=exp3 seeds=2 instances=2 cluster=inline {sweep}".split())
    summary = driver.run(request, str(folder)).summary
    assert "failed" not in summary["status"]
    return summary


@pytest.fixture
def generated(monkeypatch):
    """How often each generator is called, once the cells are planned."""
    calls, generate = Counter(), _Generated.generate

    def counted(model, *arguments):
        calls[model.part.name] += 1
        return generate(model, *arguments)

    monkeypatch.setattr(_Generated, "generate", counted)
    return calls


def stored(folder):
    traces = pl.read_parquet(folder / "traces").sort("cell", "seed", "t")
    return traces, pl.read_parquet(folder / "facts").drop("seconds", "written", "shard_bytes").sort("cell")


def test_each_table_and_each_sequence_of_delays_is_made_once(generated, tmp_path):
    sweep = "learner=exp3,uniform losses=bernoulli delays.d=0,1,2 arms=2 horizon=50,60"
    assert len(play(sweep, tmp_path)) == 24
    assert generated == {"bernoulli": 2 * 2, "fixed": 3 * 2}  # by instance or by d, and by horizon


def test_delays_past_the_room_for_them_are_made_again(generated, monkeypatch, tmp_path):
    monkeypatch.setattr(game_cache, "KEPT_DELAYS", game_cache.OVERHEAD + 50)
    play("losses=bernoulli delays.d=0,1,2 arms=2 horizon=50", tmp_path)
    assert generated == {"bernoulli": 2, "fixed": 2 * 3}


def test_a_sweep_stores_what_its_cells_would_if_each_were_drawn_alone(monkeypatch, tmp_path):
    losses = "losses=bernoulli,gap,coin_blocks"  # random, not random, and made from the delays
    sweep = f"{losses} delays=fixed,geometric delays.d=1,7 arms=2,3 horizon=40,50 seed=0,1"
    play(sweep, tmp_path / "shared")
    monkeypatch.setattr(game_cache.GameCache, "draw", staticmethod(draw.draw))
    play(sweep, tmp_path / "alone")
    for shared, alone in zip(stored(tmp_path / "shared"), stored(tmp_path / "alone"), strict=True):
        assert_frame_equal(shared, alone, check_exact=True)
