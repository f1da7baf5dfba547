"""`results.plot` and `results.table`, and their commands."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import lagbandit
from lagbandit import InputError
from support.internals import analyse, main
from support.staged_sweeps import cell, sweep
from support.two_learners import ends, two_learners


@pytest.fixture(scope="module")
def results():
    return two_learners()


def bold(table):
    return table.frame.filter("bold").select("row", "column").rows()


def with_regrets(results, regret):
    stored = results.analysis.stored
    return analyse(replace(stored, traces=stored.traces.with_columns(regret=regret)))


def test_a_label_that_names_nothing_is_pointed_out(results, caplog):
    with caplog.at_level(logging.WARNING, "lagbandit"):
        results.table(labels={"skiper": "Skipper", "fixed d=10": "Ten", "theorem": "Bound"})
    (message,) = caplog.messages
    assert "'skiper'" in message and "'skipper'" in message


def test_a_table_never_averages_over_different_problems(results):
    table = results.table(rows="learner", columns="delays")
    assert table.frame["mean"].to_list() == pytest.approx([200, 400, 600, 100, 200, 300])
    assert table.frame["error"].to_list() == pytest.approx(results.summary["regret_se"].to_list())
    assert bold(table) == [("Mine", "fixed d=10"), ("Mine", "fixed d=100"), ("Mine", "pareto")]
    assert results.table().frame.equals(table.frame)
    assert bold(results.table("delays", "learner")) == [(column, row) for row, column in bold(table)]


def test_ties_are_decided_on_paired_seeds():
    """All three intervals overlap. `steady` is a little worse on every seed, and `noisy` only on average."""
    seed, learner = pl.col("seed"), pl.col("cell").str.slice(-1).cast(int)
    regret = 100.0 + 10 * (seed % 8) + learner.replace_strict({0: 0.0, 1: 1.0, 2: 2.0})
    swing = pl.when(learner == 2).then(20.0 * (seed % 2) - 10).otherwise(0.01 * learner * (seed % 3))
    table = with_regrets(
        sweep(cell(learner=name) for name in ("best", "steady", "noisy")), regret + swing
    ).table()
    assert table.frame["error"].min() > 3
    assert table.frame["bold"].to_list() == [True, False, True]
    assert table.to_latex().count(r"\textbf") == table.to_markdown().count("**") // 2 == 2


@pytest.mark.parametrize(("rival", "tied"), [([110, 210, 311, 409], False), ([160, 160, 360, 360], True)])
def test_instances_are_averaged_and_compared_as_pairs(rival, tied):
    means = {"skipper": [100, 200, 300, 400], "exp3": rival}
    results = sweep(
        cell(mean, learner=name, instance=i) for name in means for i, mean in enumerate(means[name])
    )
    table = results.table()
    assert table.frame["mean"].to_list() == pytest.approx([250, 260])
    assert table.frame["error"][0] == pytest.approx(np.std(means["skipper"], ddof=1) / 2)
    assert table.frame["bold"].to_list() == [True, tied]
    assert "4 instances" in table.note and "32 seeds" in table.note
    (axes,) = results.plot().axes
    assert ends(axes) == [250, 260]
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(
        250 + 3.182 * 64.55, rel=1e-3
    )
    assert results.table(columns="instance").frame.height == 8


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    sweep = "learner=exp3,uniform delays.d=1,20 arms=2 horizon=400 seeds=8 checkpoints=linear cluster=inline"
    assert main(["run", *sweep.split(), f"out={out}"]) == 0
    return str(out)


def test_the_commands_write_a_figure_and_a_table(folder, tmp_path, capsys):
    figure, table = tmp_path / "figure.svg", tmp_path / "table.tex"
    options = ["--label", "exp3", "Ours", "--where", "delays.d=20"]
    assert (
        main(["plot", folder, *options, "--colour", "Ours", "#123456", "--width", "4", "-o", str(figure)])
        == 0
    )
    assert all(text in figure.read_text() for text in ("Ours", "#123456", 'width="288pt"', "d=20"))
    assert main(["table", folder, *options, "--out", str(table)]) == 0
    assert r"Ours & \textbf{" in table.read_text()
    capsys.readouterr()
    assert main(["table", folder, "--columns", "delays.d", "--format", "csv"]) == 0
    printed = pl.read_csv(capsys.readouterr().out.encode())
    assert sorted(printed["mean"]) == pytest.approx(sorted(lagbandit.load(folder).summary["regret_mean"]))


@pytest.mark.parametrize(
    "line", ["plot -o a.doc", "plot -o a.pdf --where d", "table --rows lerner", "table -o a.xls"]
)
def test_the_commands_refuse_a_mistake(folder, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    name, *options = line.split()
    assert main([name, folder, *options]) == 2
    assert not list(tmp_path.iterdir())


def test_cells_can_be_chosen_by_their_grid():
    results = sweep([cell(learner="a", grids=["one", "both"]), cell(learner="b", grids=["both"])])
    assert [results.table(where={"grids": grid}).frame.height for grid in ("one", "both")] == [1, 2]
    with pytest.raises(InputError, match="grids"):
        results.table(where={"grids": "neither"})
