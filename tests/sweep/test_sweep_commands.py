"""Faults and S3 as the command line shows them."""

import shutil

import polars as pl
import pytest

import lagbandit
from support.internals import FORMAT, Folder, main
from support.sweep_tools import ROOT, assert_identical, moto, plain_scan
from support.unreported_runs import run_keys

SMALL = ["learner=exp3", "horizon=200", "seeds=8"]

PLUGIN = """
import polars as pl

class Fixed:
    def __init__(self, arms, arm):
        if arm == 4:
            raise RuntimeError("no arm 4")
        assert pl.thread_pool_size() == 1
        self.arm = arm

    def act(self, t):
        return self.arm

    def learn(self, t, feedback):
        pass
"""


@pytest.mark.slow
def test_a_users_learner_and_file_run_on_ray_and_a_failed_cell_gives_status_3(tmp_path, capsys):
    (tmp_path / "learner").mkdir()
    (tmp_path / "fixed_arm.py").write_text(PLUGIN)
    (tmp_path / "learner" / "fixed.yaml").write_text("_target_: fixed_arm.Fixed\narm: ${delays.d}\n")
    (tmp_path / "table.csv").write_text("a,b\n" + "10,30\n" * 20)
    out = tmp_path / "out"
    arguments = ["learner=fixed", "delays.d=0,1,4", "seeds=2", "cluster.cpus=2", f"out={out}"]
    arguments += ["losses=file", f"losses.path={tmp_path / 'table.csv'}", "losses.rescale=true"]
    assert main(["run", "--config-dir", str(tmp_path), *arguments]) == 3
    assert lagbandit.load(out).summary["regret_mean"].to_list() == [0, 20, None]
    capsys.readouterr()
    assert main(["status", str(out)]) == 3
    assert "RuntimeError: no arm 4" in capsys.readouterr().out


@pytest.mark.slow
def test_seeds_on_demand_give_the_same_bits_on_ray_and_after_an_interruption(tmp_path):
    keys = {"learner": ["exp3", "delayed_exp3"], "losses": "iid", "delays": "geometric", "arms": 2}
    keys |= {
        "horizon": [200, 400, 800],
        "params": {"delays.d": 1},
        "bound": "rate",
        "seeds": 8,
        "budget": 0.25,
    }
    whole = run_keys(**keys, cluster="inline", out=tmp_path / "whole")
    assert whole.summary["seeds"].n_unique() > 2 and "unrefuted" in whole.verdicts["verdict"]
    shutil.copytree(tmp_path / "whole", tmp_path / "cut")
    for shard in sorted((tmp_path / "cut" / "traces").iterdir())[::2]:
        shard.unlink()
    resumed = run_keys(**keys, cluster="local", out=tmp_path / "cut")
    assert_identical(resumed.traces, whole.traces)
    for table in ("summary", "verdicts", "scaling"):
        assert getattr(resumed, table).equals(getattr(whole, table))


@pytest.mark.slow
def test_run_resume_status_report_and_load_on_s3(monkeypatch, capsys):
    with moto(monkeypatch) as (_, out):
        assert main(["run", *SMALL, "cluster=inline", f"out={out}"]) == 0
        folder = Folder(out)
        folder.write(shard := folder.names("traces")[0], b"torn")
        folder.delete("report.html")
        capsys.readouterr()
        assert main(["status", out]) == 0 and main(["report", out]) == 0
        shown = capsys.readouterr().out
        assert "1 unfinished" in shown and shard in shown and b"<html" in folder.read("report.html")
        assert main(["run", *SMALL, "cluster=inline", f"out={out}"]) == 0
        assert lagbandit.load(out).summary["seeds"].to_list() == [8]
        assert_identical(lagbandit.load(out).traces, plain_scan(out))


def test_a_store_that_cannot_be_written_gives_one_line_and_status_2(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["run", *SMALL, f"out={tmp_path}/file/out"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "Cannot" in line and "Not a directory" in line


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_results_stored_by_every_earlier_format_still_open(version, tmp_path):
    """These folders are never made again. Their summaries were written by the release that made them."""
    out = shutil.copytree(ROOT / "tests" / "fixtures" / f"format-{version}", tmp_path / "out")
    results, then = lagbandit.load(out), pl.read_parquet(out / "summary.parquet")
    assert len(then) > 0 and results.summary["cell"].equals(then["cell"])
    for column in "seeds", "total_delay", "regret_mean", "regret_se":
        assert results.summary[column].to_list() == pytest.approx(then[column].to_list())
    assert {"holds", "ratio_only"} <= set(results.verdicts["verdict"]) and len(results.scaling) > 0
    everything = lagbandit.load(out, everything=True)
    assert len(everything.summary) > len(then)
    assert_identical(everything.traces, plain_scan(out))
