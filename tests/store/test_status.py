"""What the commands read of a folder with many shards, and what `status` says of its pace."""

import re
import time
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import lagbandit
from support.internals import Folder, shards
from support.made_up_shards import filled, made_up
from support.sweep_tools import assert_identical, cell, plain_scan, sweep_of

SWEEP = "run learner=exp3 losses=bernoulli arms=2 horizon=64 checkpoints=2 seeds=2 cluster=inline out=out"


def test_a_run_compacts_and_mends_its_folder_and_only_the_analysis_reads_traces(
    command, unreported, monkeypatch
):
    assert unreported(SWEEP, "instances=2").status == 0
    folder, _ = filled("out", [({f"other {number}": range(2)}, 1) for number in range(40)])
    assert unreported(SWEEP, "instances=3").status == 0
    assert len(folder.names("traces")) == len(folder.names("facts")) < 4
    sound = lagbandit.load("out").traces.collect()
    assert plain_scan("out").height == sound.height + 40 * 4

    largest = max(Path("out/traces").iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-1] + b"?")
    reads, read = Counter(), Folder.read
    monkeypatch.setattr(Folder, "read", lambda self, name: reads.update([name[:6]]) or read(self, name))
    assert "3 of 3 done" in command("status out").out
    assert "3 already done" in command(SWEEP, "instances=3", "--dry-run").out
    assert reads["facts/"] and not reads["traces"]
    assert unreported(SWEEP, "instances=3").status == 0
    assert folder.names("damaged") == [f"damaged/{largest.name}"]
    assert_identical(lagbandit.load("out").traces, sound)


@pytest.mark.parametrize(
    ("ages", "began", "shown"),
    [
        ([], 5, "Last shard: none yet"),
        ([10, 0], 20, "Rate: 3,600 seeds an hour\nTime left: about 0:01:20"),
        ([10, 10.001, 0, 0.001], 20, "Rate: 7,200 seeds an hour\nTime left: about 0:00:30"),  # two cores
        ([10, 10.001, 0, 0.001], 3, "about 0:00:30"),  # another task of a job array has just begun
        ([55, 45, 10, 0], 22, "about 0:01:00"),  # resumed
        ([900, 890, 10, 0], 2000, "about 0:01:00"),  # no node for a while
        ([900, 0], 12, "unknown"),
        ([910, 900], 920, "0:15:0.* ago\n.*unknown"),
    ],
)
def test_status_measures_the_rate_since_the_last_pause(command, ages, began, shown):
    """Each of ten cells has ten seeds, and takes ten seconds."""
    now, (folder, _) = time.time(), filled("out", [])
    started = datetime.fromtimestamp(now - began, UTC).isoformat()
    sweep = sweep_of([(replace(cell(0), id=name), 10) for name in "abcdefghij"], started=started)
    folder.publish(replace(sweep, plan=sweep.plan.with_columns(horizon=pl.lit(1, pl.Int64))))
    for name, age in zip("abcd", ages, strict=False):
        shards.save(folder, *made_up({name: range(10)}, int(1e9 * (now - age))))
    assert re.search(shown, command("status out").out)
