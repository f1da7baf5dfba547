"""Results on S3, against moto on loopback."""

import threading

import polars as pl
import pytest

from lagbandit import InputError
from support.internals import Folder, StoreError, compaction, read, shard_files
from support.sweep_tools import assert_identical, cell, complete, moto, plain_scan, sweep_of, want


@pytest.fixture
def s3(monkeypatch):
    with moto(monkeypatch) as server_and_out:
        yield server_and_out


def test_run_resume_repair_and_read(s3, tmp_path):
    _, out = s3
    out += "/my results"
    cells = [cell(number) for number in range(3)]
    with pytest.raises(InputError, match="not a results folder"):
        read(out)
    assert complete(out, want(cells, 4)) == (3, 0, 0)
    folder = Folder(out + "/")
    folder.write(damaged := folder.names("traces")[0], b"torn")
    folder.publish(sweep_of(want(cells, 6)))
    assert read(out).damaged == [damaged]
    assert complete(out, want(cells, 8)) == (3, 0, 0)
    compaction.merge(folder, list(shard_files.listing(folder).values()))
    assert complete(out, want(cells, 8)) == (0, 3, 0) and len(folder.names("traces")) == 1
    complete(tmp_path, want(cells, 8))
    assert_identical(plain_scan(out), plain_scan(tmp_path))
    assert_identical(read(out).traces, plain_scan(tmp_path).filter(pl.col("seed") < 6))


def test_a_missing_bucket_is_named(s3, command):
    missing = command("status s3://absent/x")
    assert missing.status == 2 and "bucket does not exist" in missing.err
    with pytest.raises(StoreError, match=r"s3://absent/x.*bucket does not exist"):
        complete("s3://absent/x", want([cell(0)]))


@pytest.mark.slow
def test_a_restart_is_waited_for_and_a_lost_server_is_a_plain_error(s3, monkeypatch):
    server, out = s3
    folder = Folder(out)
    folder.create()
    server.stop()
    (restart := threading.Timer(0.5, server.start)).start()
    folder.write("late", b"1")
    restart.join()
    assert folder.read("late") == b"1"

    server.stop()
    monkeypatch.setattr("lagbandit.store.s3.PATIENCE", 0.2)
    for action in (
        lambda: folder.write("a", b"1"),
        lambda: folder.read("late"),
        lambda: folder.names("traces"),
    ):
        with pytest.raises(StoreError, match=f"^Cannot .* {out}: [^\n]*$"):
            action()
    server.start()
