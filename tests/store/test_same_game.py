"""A cell's seeds all play one game, even where NumPy has come to draw another."""

import shutil

import numpy as np
import polars as pl
import pytest

import lagbandit
from support.internals import ENTRIES, Game, SharedTable, digest, main, random_streams, read, same_game
from support.sweep_tools import assert_identical, cell, complete, plain_scan, sweep_of

SWEEP = "run learner=skipper losses=bernoulli delays.d=2 arms=2 horizon=1024 checkpoints=4 cluster=inline"


@pytest.fixture
def upgrade_numpy(monkeypatch):
    def upgrade():
        generator = random_streams.generator
        monkeypatch.setattr(random_streams, "generator", lambda *names: generator(*names).spawn(1)[0])

    return upgrade


def test_a_cell_is_not_topped_up_on_another_game(upgrade_numpy, tmp_path):
    out = tmp_path / "out"
    assert main([*SWEEP.split(), "seeds=8", f"out={out}"]) == 0
    before = plain_scan(out)
    upgrade_numpy()
    assert main([*SWEEP.split(), "seeds=12", f"out={out}"]) == 3
    assert lagbandit.load(out).summary["error"].item() == same_game.ANOTHER_GAME
    assert_identical(plain_scan(out), before)


def test_the_digest_tells_games_with_equal_totals_apart(tmp_path, monkeypatch):
    assert complete(tmp_path, [(cell(0), 4)]).simulated == 1
    blocks = SharedTable._stream
    with monkeypatch.context() as patch:
        patch.setattr(SharedTable, "_stream", lambda *args: (block[::-1].copy() for block in blocks(*args)))
        assert complete(tmp_path, [(cell(0), 8)]).failed == 1
    assert complete(tmp_path, [(cell(0), 8)]).simulated == 1


def test_seeds_of_two_games_in_merged_folders_are_not_averaged(upgrade_numpy, tmp_path):
    complete(tmp_path / "out", [(cell(0), 4), (cell(1), 8)])
    upgrade_numpy()
    complete(tmp_path / "other", [(cell(0), 8)])
    shutil.copytree(tmp_path / "other", tmp_path / "out", dirs_exist_ok=True)
    view = read(tmp_path / "out", sweep_of([(cell(0), 8), (cell(1), 8)]))
    assert view.cells["seeds"].to_list() == [0, 8] and view.cells["error"][0] == same_game.TWO_GAMES
    assert view.traces.select(pl.col("cell").unique()).collect().item() == cell(1).id


def test_the_digest_sees_each_part_of_a_game_and_stays_as_it_is_stored():
    horizon = ENTRIES // 3 + 10
    losses, delays = np.tile([0.25, 0.5, 0.75], (horizon, 1)), np.arange(horizon) % 3

    def digest_of(losses, delays):
        return digest(Game(3, horizon, lambda game: losses, delays))

    swapped, late = losses.copy(), losses.copy()
    swapped[7, 1:], late[-1, 2] = (0.75, 0.5), 1
    games = [(losses, delays), (swapped, delays), (late, delays), (losses, np.roll(delays, 1))]
    assert len({digest_of(*game) for game in games}) == 4
    assert digest_of(losses, delays) == digest_of(np.nextafter(losses, 1), delays) == "efc82faa69195e3d"
