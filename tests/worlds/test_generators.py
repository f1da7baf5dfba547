"""The generators, the replay of files, and the checks on a game."""

import json
import tracemalloc
from math import log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagbandit
from lagbandit import InputError
from support.internals import (
    Cell,
    CellPlayer,
    LossTable,
    Part,
    Problem,
    WorkerPayload,
    log_spaced,
    loss_generators,
)
from support.internals import draw_draw as draw


def part(module, name, params):
    return Part(name, f"lagbandit.worlds.{module}_generators.{name}", json.dumps(params))


def problem(losses=("gap", {}), delays=("none", {}), arms=3, horizon=1000, **rest):
    return Problem(part("loss", *losses), part("delay", *delays), arms, horizon, **rest)


def table(*args, **kwargs):
    return np.concatenate(list(draw(problem(*args, **kwargs), {}).blocks()))


def delays(name, horizon=200_000, **params):
    return draw(problem(delays=(name, params), horizon=horizon), {}).delays


def test_gap_and_bernoulli():
    assert (table(("gap", {"gap": 0.2})) == [0.4, 0.6, 0.6]).all()
    coins = table(("bernoulli", {}), horizon=20_000)
    assert set(coins.flat) == {0, 1}
    assert coins.mean(axis=0) == pytest.approx([0.25, 0.75, 0.75], abs=0.015)


def test_switching():
    assert (
        table(("switching", {"phase": 2}), horizon=7).tolist()
        == (1 - np.eye(3)[[0, 0, 1, 1, 2, 2, 0]]).tolist()
    )


def test_coin_blocks_last_one_round_longer_than_the_delay():
    blocks = table(("coin_blocks", {}), ("fixed", {"d": 4}), horizon=5000).reshape(1000, 5, 3)
    assert (blocks == blocks[:, :1]).all()
    assert (blocks[1:, 0] == blocks[:-1, 0]).mean() == pytest.approx(0.5, abs=0.04)


def test_the_hidden_arm_is_drawn_for_each_instance():
    means = np.array(
        [table(("hidden_arm", {}), arms=2, horizon=2, instance=i).mean(axis=0) for i in range(800)]
    )
    assert means.mean(axis=0) == pytest.approx([0.375, 0.375], abs=0.04)  # eps = 1/4, half of the time


@pytest.mark.parametrize(
    "losses", [("bernoulli", {}), ("switching", {"phase": 7}), ("coin_blocks", {"block": 7})]
)
@pytest.mark.parametrize("entries", [3, 10, 100])
def test_losses_depend_neither_on_the_block_size_nor_on_the_horizon(losses, entries, monkeypatch):
    whole = table(losses, horizon=300)
    monkeypatch.setattr(loss_generators, "BLOCK_ENTRIES", entries)
    assert np.array_equal(table(losses, horizon=200), whole[:200])


def test_delay_families():
    assert delays("fixed", 5, d=2).tolist() == [2, 2, 2, 1, 0]
    assert delays("at_end", 4).tolist() == [3, 2, 1, 0]
    assert delays("separation", 100).tolist() == [
        100 - t if t < sqrt(300 / log(3)) else 0 for t in range(1, 101)
    ]
    assert delays("uniform", d=10).mean() == pytest.approx(10, rel=0.01)
    assert delays("geometric", d=10).mean() == pytest.approx(10, rel=0.01)
    assert np.median(delays("pareto")) == pytest.approx(100, abs=2)
    spikes = delays("spikes", d=1, size=50, probability=0.1)[:-50]
    assert set(spikes) == {1, 50}
    assert (spikes == 50).mean() == pytest.approx(0.1, abs=0.005)


def test_instances_and_root_seeds_give_other_draws():
    tables = [table(("bernoulli", {}), **which).tobytes() for which in ({}, {}, {"instance": 1}, {"seed": 1})]
    assert len(set(tables)) == 3


def replayed(extend, horizon, block=4):
    file = Part("file", "lagbandit.file", json.dumps({"extend": extend, "block": block}), "digest")
    game = draw(
        Problem(file, part("delay", "none", {}), 2, horizon),
        {("losses", "digest"): LossTable(np.arange(20).reshape(10, 2) / 20)},
    )
    return (np.concatenate(list(game.blocks()))[:, 0] * 10).round().astype(int)


def test_a_file_is_cut_cycled_or_resampled():
    assert replayed("none", 3).tolist() == [0, 1, 2]
    assert replayed("cycle", 23).tolist() == [t % 10 for t in range(23)]
    runs = replayed("resample", 400).reshape(100, 4)
    assert (np.diff(runs) % 10 == 1).all()
    assert set(runs[:, 0]) == set(range(10))
    with pytest.raises(InputError, match=r"losses\.extend=cycle.*losses\.extend=resample"):
        replayed("none", 11)


@given(st.integers(1, 10**9), st.integers(1, 200))
def test_checkpoints_rise_and_end_at_the_horizon(horizon, count):
    rounds = log_spaced(horizon, count)
    assert (len(rounds), rounds[-1]) == (min(count, horizon), horizon)
    assert (np.diff(rounds, prepend=0) > 0).all()


@pytest.mark.slow
def test_a_long_game_never_holds_its_loss_table():
    cell = Cell(
        "id", Part("skipper", "lagbandit.learners.skipper.Skipper"), problem(arms=100, horizon=400_000)
    )
    CellPlayer().play(Cell("id", cell.learner, problem()), range(1), WorkerPayload())
    tracemalloc.start()
    CellPlayer().play(cell, range(1), WorkerPayload())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 100 * 400_000 / 10


@pytest.mark.parametrize(
    ("losses", "waits", "params", "message"),
    [
        ([[0, 1], [np.nan, 1]], [0, 0], {}, "row 2, column 1.*nan"),
        ([[0, 1.5], [0, 1]], [0, 0], {}, "row 1, column 2.*1.5"),
        ([[0], [1]], [0, 0], {}, "at least 2"),
        ([0, 1], [0, 0], {}, "T x K"),
        ([[0, 1], [0]], [0, 0], {}, "T x K"),
        ([["a", "b"]], [0], {}, "(?i)losses.*numbers"),
        ([[0, 1], [0, 1]], [0], {}, "2 numbers"),
        ([[0, 1], [0, 1]], [0, -1], {}, "row 2.*-1"),
        ([[0, 1], [0, 1]], [0.5, 0], {}, "row 1.*0.5"),
        ([[0, 1]], [0], {"betta": 1}, "'beta'"),
        ([[0, 1]], [0], {"beta": 0}, "beta.* 0"),
        ([[0, 1]], [0], {"eta": "big"}, "eta.*'big'"),
    ],
)
def test_bad_input_to_the_python_interface(losses, waits, params, message):
    for function in (lagbandit.simulate, lagbandit.bounds):
        with pytest.raises(ValueError, match=message):
            function("skipper", losses, waits, **params)


def test_delays_are_clipped_before_anything_else():
    losses = np.random.default_rng(0).random((5, 2))
    forms = [4, 3, 0, 0, 0], [np.inf, 99, 0, 0, 7], np.array([200, 200, 0, 0, 0], np.uint8)
    assert len({repr(lagbandit.bounds("skipper", losses, waits)) for waits in forms}) == 1
