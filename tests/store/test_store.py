"""The results folder: its format, its shards, and reading one sweep out of it."""

import errno
import io
import json
import os
import subprocess
import sys

import duckdb
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lagbandit import InputError
from support.internals import (
    FACTS,
    FORMAT,
    PLAN,
    TRACES,
    Folder,
    Runner,
    StoreError,
    Sweep,
    local_copies,
    parquet,
    read,
    without,
)
from support.made_up_shards import filled, keys, made_up, overlapping, ranges, view_of
from support.sweep_tools import INLINE, PAYLOAD, assert_identical, cell, complete, plain_scan, sweep_of, want


@given(ranges, st.sets(st.integers(0, 20)))
def test_without_is_set_difference(seeds, taken):
    parts = without(seeds, [range(seed, seed + 1) for seed in sorted(taken)])
    assert [seed for part in parts for seed in part] == [seed for seed in seeds if seed not in taken]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(overlapping, st.dictionaries(st.sampled_from("abd"), st.integers(1, 20), min_size=1))
def test_reading_gives_each_wanted_row_once(tmp_path_factory, stored, wanted):
    folder, rows = filled(tmp_path_factory.mktemp("out"), stored)
    view = view_of(folder, wanted)
    expected = [row for row in rows if row[1] < wanted.get(row[0], 0)]
    assert keys(view.traces) == expected
    for name, seeds, total_delay in view.cells.select("cell", "seeds", "total_delay").rows():
        assert seeds == sum(row[0] == name for row in expected) / 2
        assert total_delay == (ord(name) if seeds else None)
    assert view.other_cells == len({row[0] for row in rows} - wanted.keys())


@pytest.fixture
def out(tmp_path):
    """Named as people name folders, with what a glob or a URL would misread."""
    out = str(tmp_path / "r\u00e9sultats [2] k=10 100%25")
    wanted = want([cell(0), cell(1)])
    Folder(out).publish(sweep_of(wanted, study="first", config={"arms": 3}, versions={"numpy": "2"}))
    complete(out, wanted)
    return out


def test_a_view_has_the_documented_schemas(out):
    view = read(out)
    assert view.traces.collect().schema == TRACES
    assert view.cells.schema == pl.Schema({**PLAN, **FACTS, "seeds": pl.Int64, "error": pl.String})
    assert view.cells["total_delay"].to_list() == [3 * 200 - 6] * 2
    assert view.traces.collect()["max_growth"].is_null().all()
    assert json.loads(Folder(out).read("format.json")) == {"format": FORMAT}
    assert json.loads(Folder(out).read("latest.json"))["about"]["config"] == {"arms": 3}


def test_pandas_and_duckdb_read_the_traces(tmp_path):
    complete(tmp_path, want([cell(0), cell(1)]))
    traces = plain_scan(tmp_path)
    assert len(pd.read_parquet(tmp_path / "traces")) == len(traces)
    most = duckdb.connect().execute(
        "select max(regret) from read_parquet(?)", [f"{tmp_path}/traces/**/*.parquet"]
    )
    assert most.fetchone() == (traces["regret"].max(),)


def test_duckdb_reads_the_facts(tmp_path):
    complete(tmp_path, want([cell(0), cell(1)]))
    query = "select cell, seed_stop, total_delay, theorem_terms.penalty from read_parquet(?) order by cell"
    found = duckdb.connect().execute(query, [f"{tmp_path}/facts/*.parquet"]).fetchall()
    cells = read(tmp_path, sweep_of(want([cell(0), cell(1)]))).cells.sort("cell")
    penalty = pl.col("theorem_terms").struct.field("penalty")
    assert found == cells.select("cell", "seeds", "total_delay", penalty).rows() and found[0][2] == 594


def test_what_a_file_lacks_is_null_and_what_the_schema_lacks_is_left_out():
    old, new = io.BytesIO(), io.BytesIO()
    pl.DataFrame({"a": [1], "claims": [[{"x": 1}]]}).write_parquet(old)
    pl.DataFrame({"b": [2], "later": [3], "claims": [[{"y": 4, "x": 5, "z": 6}]]}).write_parquet(new)
    claim = pl.Struct({"x": pl.Int64, "y": pl.Int64})
    schema = pl.Schema({"a": pl.Int64, "b": pl.Int64, "claims": pl.List(claim), "long": pl.List(pl.Int64)})
    assert parquet.scan([old.getvalue(), new.getvalue()], schema).collect().rows() == [
        (1, None, [{"x": 1, "y": None}], None),
        (None, 2, [{"x": 5, "y": 4}], None),
    ]


def test_a_kill_between_a_shards_two_files_stores_nothing(tmp_path):
    folder, rows = filled(tmp_path, [({"a": range(4)}, 1)])
    shard, _ = made_up({"b": range(4)}, 2)
    folder.write(shard.facts_name, shard.facts)
    view = view_of(folder, {"a": 4, "b": 4})
    assert view.cells["seeds"].to_list() == [4, 0] and keys(view.traces) == rows and not view.damaged


def test_shards_past_the_memory_for_them_read_the_same(out, monkeypatch):
    in_memory = read(out).traces.collect()
    monkeypatch.setattr(local_copies, "MEMORY", len(Folder(out).read(Folder(out).names("traces")[0])))
    assert_identical(read(out).traces, in_memory)


def test_a_changed_grid_reuses_what_applies_and_deletes_nothing(out):
    before = Folder(out).names("traces")
    wanted = [(cell(1), 4), (cell(2), 8), (cell(0, horizon=300), 8)]
    Folder(out).publish(sweep_of(wanted, study="second"))
    assert read(out).cells["seeds"].to_list() == [4, 0, 0]
    assert complete(out, wanted) == (2, 1, 0)
    assert set(before) < set(Folder(out).names("traces"))
    latest, everything = read(out), read(out, everything=True)
    assert (latest.about.study, latest.other_cells) == ("second", 1)
    assert latest.traces.select("cell", "seed").unique().collect().height == 20
    assert everything.cells["seeds"].to_list() == [8] * 4 and everything.other_cells == 0


def test_everything_merges_the_grids_and_claims_of_a_cell(tmp_path):
    def claim(name, formula):
        unset = dict.fromkeys(["expect", "measure", "probability", "average"])
        return {"name": name, "formula": formula, "kind": "bound", **unset}

    for grid, claims in ("old", [claim("a", "T"), claim("b", "K")]), ("new", [claim("a", "2*T")]):
        plan = pl.DataFrame(
            [{"cell": "c", "seeds_wanted": 1, "grids": [grid], "claims": claims}], schema=PLAN
        )
        Folder(tmp_path).publish(Sweep(sweep_of([]).about, plan))
    merged = read(tmp_path, everything=True).cells.row(0, named=True)
    assert merged["grids"] == ["new", "old"] and merged["claims"] == [claim("a", "2*T"), claim("b", "K")]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:]],
    ids=["empty", "cut short", "one bit"],
)
@pytest.mark.parametrize("part", ["traces", "facts"])
def test_a_damaged_shard_is_named_and_computed_again(out, part, damage, caplog):
    folder, sound = Folder(out), read(out).traces.collect().sort("cell", "seed", "t")
    name, hurt = folder.names("traces")[0], folder.names(part)[0]
    folder.write(hurt, damage(folder.read(hurt)))
    view = read(out)
    assert view.damaged == [name] and view.cells["seeds"].sum() < 16 and name in folder.names("traces")
    with Runner(out, INLINE, PAYLOAD) as runner:
        runner.read(sweep_of(want([cell(0), cell(1)])))  # one bit shows only to a reader
        assert runner.complete(want([cell(0), cell(1)])).simulated > 0
    assert name in caplog.text and folder.names("damaged") == [name.replace("traces", "damaged")]
    assert read(out).traces.collect().sort("cell", "seed", "t").equals(sound) and not read(out).damaged


def test_a_damaged_plan_is_named(out):
    (name,) = Folder(out).names("plans")
    Folder(out).write(name, b"")
    with pytest.raises(StoreError, match=f"{name} is missing or damaged"):
        read(out)


def test_a_newer_format_is_refused_and_left_alone(out):
    Folder(out).write_json("format.json", {"format": FORMAT + 1})
    for action in (
        read,
        lambda out: complete(out, want([cell(5)])),
        lambda out: Folder(out).publish(sweep_of([])),
    ):
        with pytest.raises(InputError, match=rf"is in format {FORMAT + 1}.*Upgrade"):
            action(out)
    assert json.loads(Folder(out).read("format.json")) == {"format": FORMAT + 1}


def test_what_is_not_a_results_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    for name, message in ("", "no format.json"), ("absent", "no format.json"), ("file", "is a file"):
        with pytest.raises(InputError, match=message):
            read(tmp_path / name)
    assert os.listdir(tmp_path) == ["file"]
    for out in "", "gs://bucket/x", "s3://":
        with pytest.raises(InputError, match="a folder or s3://"):
            Folder(out)


def test_only_our_own_old_leftovers_are_cleared(tmp_path):
    folder = Folder(tmp_path)
    theirs = ["failures/notes.json", "tmp/1999.txt", "traces/mine.parquet"]
    for name in [*theirs, "tmp/20200101T000000.000000-0123abcd"]:
        folder.write(name, json.dumps([]).encode())
    complete(tmp_path, [])
    assert [name for part in ("failures", "tmp", "traces") for name in folder.names(part)] == theirs


def test_a_full_disk_is_a_plain_error_and_harms_nothing(out, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = read(out).traces.collect()
    with (
        monkeypatch.context() as patch,
        pytest.raises(StoreError, match=r"^Cannot write .*No space left.*\.$"),
    ):
        patch.setattr(os, "fsync", full)
        complete(out, want([cell(2)]))
    assert read(out, everything=True).traces.collect().height == len(before) and not Folder(out).names("tmp")
    assert complete(out, want([cell(0), cell(2)])) == (1, 1, 0)


def test_the_store_imports_neither_the_engine_ray_nor_numba():
    code = "import sys, lagbandit.store.reading; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"ray", "numba", "lagbandit.engine"} & set(modules.stdout.split())


def test_a_file_that_another_host_deletes_on_nfs_is_absent(tmp_path, monkeypatch):
    def stale(path):
        raise OSError(errno.ESTALE, "Stale file handle")

    Folder(tmp_path).write("shard", b"rows")
    monkeypatch.setattr("pathlib.Path.read_bytes", stale)
    assert Folder(tmp_path).read("shard") is None
