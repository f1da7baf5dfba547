"""Folders of earlier formats, and folders whose own records are hurt, through the real command."""

import json
import shutil
from collections import Counter

import polars as pl
import pytest

import lagbandit
from lagbandit.cli import main
from lagbandit.store.folder import Folder
from lagbandit.store.schema import FORMAT
from support.sweep_tools import ROOT, assert_identical, plain_scan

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


def test_a_run_migrates_format_1_and_then_reads_only_its_own_shards_once(old, reads, capsys):
    before, then = contents(old), lagbandit.load(old, everything=True)
    facts = then.summary.select("cell", "total_delay", "best_loss")
    (old / "format.json").write_text('{"format": 2}')  # as a migration that was killed at once leaves it
    reads.clear()
    assert main([*FIRST_SWEEP.split(), "seeds=6", f"out={old}"]) == 0
    assert set(reads.values()) == {1} and len(reads) == 3
    assert all(contents(old)[name] == data for name, data in before.items() if name.startswith("traces/"))
    plain = pl.concat(
        pl.read_parquet(file, columns=facts.columns) for file in (old / "facts").iterdir()
    ).unique()
    assert plain.sort("cell").equals(facts.sort("cell"))
    now = lagbandit.load(old, everything=True).traces.collect()
    assert_identical(now, plain_scan(old))
    assert_identical(now.join(then.traces.collect(), ["cell", "seed"], "semi"), then.traces)
    assert len(now) == len(then.traces.collect()) + 2 * 4

    reads.clear()
    results = lagbandit.load(old)
    assert set(reads.values()) == {1} and len(reads) == 2
    shutil.rmtree(old / "traces")
    assert results.summary["seeds"].to_list() == [6], "Polars went back to the files"


@pytest.mark.parametrize("marker", ['{"format": 1}', "", None], ids=["sound", "empty", "deleted"])
def test_a_sweep_resumes_whatever_became_of_its_marker(old, marker, capsys):
    (old / "format.json").unlink()
    if marker is not None:
        (old / "format.json").write_text(marker)
    assert main(["status", str(old)]) == 0
    assert main([*FIRST_SWEEP.split(), "seeds=4", f"out={old}"]) == 0
    assert "0 simulated, 1 reused" in capsys.readouterr().err
    assert json.loads((old / "format.json").read_text()) == {"format": FORMAT}


@pytest.mark.parametrize("text", ["{}", "[]", "", "null", '{"plan": 3, "about": {}}', '{"plan": "p"}'])
def test_a_damaged_record_of_the_latest_sweep_is_named(old, text, capsys):
    (old / "latest.json").write_text(text)
    for command in "status", "report":
        assert main([command, str(old)]) == 2
        assert "latest.json is damaged" in capsys.readouterr().err
