"""Folders of earlier formats, and folders whose own records are hurt, through the real command."""

import json
import shlex
import shutil
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lagbandit
from support.internals import FORMAT, Folder, main
from support.sweep_tools import ROOT

FIRST_SWEEP = "run learner=exp3 delays=none arms=2 horizon=256 checkpoints=4 cluster=inline"


def contents(out):
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", tmp_path / "out")


@pytest.fixture
def reads(monkeypatch):
    """How often each shard has been read."""
    counts, read = Counter(), Folder.read

    def counted(folder, name):
        if name.startswith("traces/"):
            counts[name] += 1
        return read(folder, name)

    monkeypatch.setattr(Folder, "read", counted)
    return counts


def test_reading_format_1_changes_nothing(old):
    before = contents(old)
    assert main(["status", str(old)]) == 0
    assert main([*FIRST_SWEEP.split(), "--dry-run", f"out={old}"]) == 0
    assert lagbandit.load(old, everything=True).summary["total_delay"].null_count() == 0
    assert contents(old) == before


def test_a_run_migrates_format_1_and_then_reads_only_its_own_shards_once(old, reads):
    before, then = contents(old), lagbandit.load(old, everything=True)
    facts = then.summary.select("cell", "total_delay", "best_loss")
    (old / "format.json").write_text('{"format": 2}')  # as a migration that was killed at once leaves it
    reads.clear()
    assert main([*FIRST_SWEEP.split(), "seeds=6", f"out={old}"]) == 0
    assert set(reads.values()) == {1} and len(reads) == 4  # three of format 1, and the new one
    assert all(contents(old)[name] == data for name, data in before.items() if name.startswith("traces/"))
    plain = pl.concat(pl.read_parquet(file, columns=facts.columns) for file in (old / "facts").iterdir())
    assert facts.join(plain, facts.columns, "anti").is_empty()

    reads.clear()
    results = lagbandit.load(old)
    assert set(reads.values()) == {1} and len(reads) == 1
    shutil.rmtree(old / "traces")
    assert results.summary["seeds"].to_list() == [6], "Polars went back to the files"


def runs_of(results):
    """The traces, with each cell named by what it is, and not by its id."""
    names = results.summary.select("cell", "learner", "losses", "delays", "arms")
    return results.traces.collect().join(names, "cell").drop("cell")


@pytest.mark.slow
@pytest.mark.parametrize(  # with fewer seeds than the folder has, and with more
    ("fixture", "seeds"), [("format-1", 4), ("format-2", 12)]
)
def test_a_run_in_an_older_folder_loses_nothing_and_counts_nothing_twice(command, unreported, fixture, seeds):
    shutil.copytree(ROOT / "tests" / "fixtures" / fixture, "out")
    before = lagbandit.load("out", everything=True)
    typed = json.loads(Path("out/latest.json").read_text())["about"]["command"]
    assert unreported(" ".join(typed), f"seeds={seeds}", "out=out").status == 0
    latest, after = lagbandit.load("out"), lagbandit.load("out", everything=True)
    assert set(latest.summary["cell"]).isdisjoint(before.summary["cell"])
    assert set(latest.summary["seeds"]) == {seeds}
    assert after.summary.height == before.summary.height
    assert after.verdicts.height == before.verdicts.height
    wanted = pl.concat([runs_of(before), runs_of(latest)]).unique()
    assert_frame_equal(runs_of(after), wanted, check_row_order=False, check_exact=True)
    assert command("report out --all").status == 0


@pytest.mark.slow
def test_cells_that_differ_in_what_they_record_are_both_kept(unreported):
    for more in ("checkpoints=4", "checkpoints=5", "checkpoints=4 audit=true"):
        assert unreported(f"{FIRST_SWEEP} {more} seeds=2 out=out").status == 0
    assert lagbandit.load("out", everything=True).summary.height == 3


@pytest.mark.slow
def test_the_command_that_settles_a_check_of_an_older_folder_runs(command):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-2-own-delays", "old")
    record = json.loads(Path("old/latest.json").read_text())
    record["about"]["command"].append(f"settle={lagbandit.load('old').summary['cell'].item()}")
    Path("old/latest.json").write_text(json.dumps(record))
    assert command("report old --bound 120").status == 0
    settling = pl.read_csv("old/tables/inconclusive.csv")["settling_command"].drop_nulls()[0]
    assert command("", *shlex.split(settling)[1:]).status == 0
    assert "budget" not in settling and lagbandit.load("old").summary["seeds"].item() > 8


@pytest.mark.parametrize("marker", ['{"format": 1}', "", None], ids=["sound", "empty", "deleted"])
def test_a_folder_takes_a_sweep_whatever_became_of_its_marker(old, unreported, marker):
    (old / "format.json").unlink()
    if marker is not None:
        (old / "format.json").write_text(marker)
    assert main(["status", str(old)]) == 0
    assert unreported(FIRST_SWEEP, "seeds=4", f"out={old}").status == 0
    assert lagbandit.load(old).summary["seeds"].to_list() == [4]
    assert json.loads((old / "format.json").read_text()) == {"format": FORMAT}


@pytest.mark.parametrize("text", ["{}", "[]", "", "null", '{"plan": 3, "about": {}}', '{"plan": "p"}'])
def test_a_damaged_record_of_the_latest_sweep_is_named(old, text, capsys):
    (old / "latest.json").write_text(text)
    for command in "status", "report":
        assert main([command, str(old)]) == 2
        assert "latest.json" in capsys.readouterr().err
