"""Requests that cannot fit are refused before any work."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

import lagbandit
from support.internals import CellBuilder, estimate, plan
from support.internals import draw_draw as draw
from support.requests import request_of

OVERSIZED = [
    ("run learner=bold delays=separation arms=3000 horizon=1e6", "GB .*pending"),
    ("run arms=2 horizon=1e9", "GB .*cluster=attach"),
    ("profile arms=2 horizon=1e9", "GB .*cluster=attach"),
    ("run arms=2 horizon=1e5 checkpoints=1e5 seeds=1e4 delays.d=range(0,1000)", "traces .*`out`"),
    ("run arms=2 horizon=16 seeds=1e6 delays.d=range(0,2000)", "2,000,000,000 runs .*GB .*fewer"),
    ("run arms=2 checkpoints=range(0,1000000000)", "checkpoints .*limit"),
]


@pytest.mark.parametrize(("line", "message"), OVERSIZED)
def test_an_oversized_request_is_refused(command, tmp_path, monkeypatch, line, message):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "24000")
    refused = command(f"{line} cluster=inline")
    assert refused.status == 2
    assert re.search(message, refused.err)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap")
@pytest.mark.parametrize(("line", "message"), OVERSIZED)
def test_the_refusal_fits_in_two_gigabytes(tmp_path, line, message):
    capped = "ulimit -v 2097152 -t 20; exec " + shlex.join([sys.executable, "-m", "lagbandit", *line.split()])
    done = subprocess.run(["bash", "-c", capped], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.search(message, done.stderr)


@pytest.mark.parametrize(
    "delays", ["separation", "at_end", "fixed delays.d=30000", "pareto", "file delays.path=outage.npy"]
)
def test_the_forecast_of_pending_feedback_follows_the_true_peak(tmp_path, monkeypatch, delays):
    monkeypatch.chdir(tmp_path)
    outage = np.zeros(400_000, int)
    outage[100_000:120_000] = np.arange(20_000, 0, -1)
    np.save("outage.npy", outage)
    request = request_of(f"learner=bold arms=30 horizon=4e5 seeds=64 delays={delays}".split())
    payload, (planned,) = request.payload, plan(request)
    tables = 8 * 64 * 30 * int(draw(planned.cell.problem, payload.files).outstanding.max())
    assert 0.6 < estimate(planned.cell, 64, payload).pending_bytes / tables < 1.6


def test_too_many_cells_are_refused_before_any_is_built(command, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "2000")
    monkeypatch.delattr(CellBuilder, "cells")
    for more, advice in [("cluster=attach", "fewer cells"), ("part=1/2", "each part")]:
        refused = command(f"run losses=bernoulli horizon=16 seeds=1 instances=2e6 {more}")
        assert refused.status == 2
        assert re.search(f"2,000,000 cells .*GB .*2.1 GB .*{advice}", refused.err)


def test_a_sweep_too_large_to_analyse_can_be_played_in_parts_but_not_read(command, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "500")
    sweep = "run learner=exp3 arms=2 horizon=16 seeds=1e6 out=large"
    assert command(sweep).status == 2
    assert command(f"{sweep} part=1/100000").status == 0
    for line in ("report large", "table large", "plot large -o regret.pdf"):
        refused = command(line)
        assert refused.status == 2
        assert re.search("1,000,000 runs .*GB .*524.3 MB", refused.err)
    with pytest.raises(lagbandit.InputError, match="memory"):
        lagbandit.load("large")


def test_seeds_on_demand_stop_where_memory_ends_and_the_sweep_is_still_judged(unreported, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "383")  # room for about 1,400 runs
    ran = unreported("run learner=exp3 losses=iid arms=2 horizon=16 delays.d=1 precision=1e-4 out=out")
    assert ran.status == 0 and "No more seeds are added" in ran.err
    assert lagbandit.load("out").summary["status"].to_list() == ["done"]
