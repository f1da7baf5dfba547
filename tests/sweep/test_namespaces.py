"""What needs network namespaces, and so root: real separate hosts, a real S3 server, and no route out."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack

import polars as pl
import pytest

from support import sweep_tools
from support.ray_clusters import (
    Cluster,
    Namespace,
    Seaweed,
    in_namespaces,
    is_loopback,
    network,
    outside_addresses,
    storm,
    traced,
)
from support.sweep_tools import ROOT, admit, assert_identical, cell, complete, driver, plain_scan, until, want

pytestmark = in_namespaces

FEW_FAULTS = ["worker"] * 3 + ["node", "driver", "store"]
MANY_FAULTS = ["worker"] * 12 + ["node"] * 3 + ["driver"] * 3 + ["store"] * 2


@pytest.mark.parametrize(
    "faults", [FEW_FAULTS, pytest.param(MANY_FAULTS, marks=pytest.mark.exhaustive)], ids=["few", "many"]
)
def test_chaos_across_hosts(tmp_path, faults):
    (data := tmp_path / "s3").mkdir()
    out = "s3://results/chaos"
    with ExitStack() as stack:
        head, login, *hosts = network(stack, 4)
        server, cluster = Seaweed(stack, head, data), stack.enter_context(Cluster(head, hosts))
        with driver(
            tmp_path, "out", want([cell(0)]), cluster.config, login.prefix, cluster.variables
        ) as away:
            assert away.wait(120) != 0 and "runs none of its nodes" in away.output(), away.output()
        wanted = storm(cluster, server, out, tmp_path, faults, seed=2)
        head.run(
            sys.executable, sweep_tools.__file__, "fetch", out, tmp_path / "fetched", env=server.variables
        )
    complete(tmp_path / "undisturbed", wanted)
    assert_identical(pl.read_parquet(tmp_path / "fetched"), plain_scan(tmp_path / "undisturbed"))


def test_a_local_run_stays_on_loopback_and_refuses_a_client_without_the_token(tmp_path):
    trace = tmp_path / "calls"
    wanted = want([cell(number, tmp_path, "queue") for number in range(4)])
    with ExitStack() as stack:
        host, _ = network(stack, 2)  # with a LAN address for Ray to be tempted by
        local = {"kind": "local", "cpus": 1}
        running = stack.enter_context(
            driver(tmp_path, tmp_path / "out", wanted, local, traced(host, trace).prefix)
        )
        admit(tmp_path, 1, running)

        listening = [line.split() for line in host.run("ss", "-Hltunp").splitlines()]
        assert all(is_loopback(row[4].rpartition(":")[0].strip("[]")) for row in listening), listening
        (port,) = {row[4].rpartition(":")[2] for row in listening if "gcs_server" in row[-1]}
        attach = {"kind": "attach", "address": f"127.0.0.1:{port}"}
        for variables in {"RAY_AUTH_MODE": "disabled"}, {"RAY_AUTH_TOKEN": "not-the-token"}:
            with driver(tmp_path, tmp_path / "other", wanted, attach, host.prefix, variables) as client:
                assert client.wait(120) != 0 and "needs its token" in client.output()

        (tmp_path / "calm").touch()
        assert running.wait(120) == 0 and "simulated=4" in running.output()

    assert not outside_addresses(trace)


def test_the_script_starts_a_cluster_and_losing_it_is_a_plain_error(tmp_path):
    wanted = want([cell(number, tmp_path, "queue") for number in range(8)])
    with ExitStack() as stack:
        host, script = Namespace(stack), ROOT / "scripts" / "cluster"
        short = stack.enter_context(tempfile.TemporaryDirectory(prefix="lb", dir="/tmp"))
        env = {"LAGBANDIT_CLUSTER": f"{short}/c", "PYTHON": sys.executable}
        exports = host.run(script, "start", "2", env=env)
        try:
            shell = [*host.prefix, "bash", "-c", f'{exports}\nexec "$@"', "-"]
            attach = {"kind": "attach", "address": "auto"}
            running = stack.enter_context(driver(tmp_path, tmp_path / "out", wanted, attach, shell))
            admit(tmp_path, 6, running)
            until(lambda: any(tmp_path.glob("out/traces/*")), "a shard")
        finally:
            host.run(script, "stop", env=env)
        running.wait(120)
        assert running.output().splitlines()[-1].startswith("error: Lost the Ray cluster.")
        until(
            lambda: not subprocess.check_output(["ip", "netns", "pids", host.name]), "every node to end", 30
        )
        assert not os.listdir(short)
    (tmp_path / "calm").touch()
    assert complete(tmp_path / "out", wanted).reused > 0
