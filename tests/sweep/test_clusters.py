"""Sweeps on clusters of several nodes, on loopback."""

import os
import sys

import pytest

from support.internals import Folder, StoreError
from support.ray_clusters import Cluster, Host, storm
from support.sweep_tools import admit, assert_identical, cell, complete, moto, plain_scan, until, want

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray supports several nodes only on Linux")


@pytest.fixture(scope="module")
def cluster():
    with Cluster(Host, [Host]) as cluster:
        yield cluster


@pytest.fixture
def joined(cluster, monkeypatch):
    for name, value in cluster.variables.items():
        monkeypatch.setenv(name, value)
    return cluster.config


@pytest.mark.slow
def test_a_wrong_token_is_refused(joined, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "not-the-token")
    with pytest.raises(StoreError, match="token, which is missing or wrong"):
        complete(tmp_path, want([cell(0)]), joined)


@pytest.mark.slow
def test_workers_that_cannot_reach_the_folder_send_their_shards_to_the_driver(joined, tmp_path, caplog):
    wanted = want([cell(number, tmp_path) for number in range(6)])
    ours = os.open(tmp_path, os.O_RDONLY)  # a path that no other process has
    assert complete(f"/proc/self/fd/{ours}/out", wanted, joined) == (6, 0, 0)
    os.close(ours)
    assert caplog.text.count("go through this command") == 1
    complete(tmp_path / "inline", wanted)
    assert_identical(plain_scan(tmp_path / "out"), plain_scan(tmp_path / "inline"))


@pytest.mark.slow
def test_a_node_with_another_version_is_named_and_never_used(cluster, joined, tmp_path):
    release = tmp_path / "site" / "lagbandit-0.0.1.dist-info"
    release.mkdir(parents=True)
    (release / "METADATA").write_text("Name: lagbandit\nVersion: 0.0.1\n")
    wanted = want([cell(number, tmp_path, "queue") for number in range(12)])
    running = cluster.driver(tmp_path / "out", wanted)
    admit(tmp_path, 1, running)
    with cluster.join(Host, {"PYTHONPATH": str(release.parent)}) as stranger:
        until(lambda: "Not using node" in running.output(), "the late node to be named")
        (tmp_path / "calm").touch()
        assert running.wait(120) == 0
        assert "it has lagbandit 0.0.1" in running.output() and "simulated=12" in running.output()
        assert not any((tmp_path / f"worker-{pid}").exists() for pid in stranger.family())

        with pytest.raises(StoreError, match=r"Cannot use node .*127\.0\.0\.1.* has lagbandit 0\.0\.1"):
            complete(tmp_path / "refused", wanted, joined)
        assert not Folder(tmp_path / "refused").names("traces")


@pytest.mark.exhaustive
def test_chaos(tmp_path, monkeypatch):
    """Needs no root. CI deals the same faults in test_namespaces.py, across separate hosts."""
    with Cluster(Host, [Host, Host]) as cluster, moto(monkeypatch) as (server, out):
        wanted = storm(cluster, server, out, tmp_path, ["worker", "node", "driver", "store"], seed=1)
        complete(tmp_path / "undisturbed", wanted)
        assert_identical(plain_scan(out), plain_scan(tmp_path / "undisturbed"))
