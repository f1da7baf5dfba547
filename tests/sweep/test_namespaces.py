"""What needs network namespaces, and so root: real separate hosts, a real S3 server, and no route out."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from ipaddress import ip_address

import polars as pl
import pytest

from support import sweep_tools
from support.ray_clusters import Cluster, Namespace, Seaweed, in_namespaces, network, storm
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
        head, *hosts = network(stack, 3)
        server = Seaweed(stack, head, data)
        wanted = storm(stack.enter_context(Cluster(head, hosts)), server, out, tmp_path, faults, seed=2)
        head.run(
            sys.executable, sweep_tools.__file__, "fetch", out, tmp_path / "fetched", env=server.variables
        )
    complete(tmp_path / "undisturbed", wanted)
    assert_identical(pl.read_parquet(tmp_path / "fetched"), plain_scan(tmp_path / "undisturbed"))


def is_loopback(text):
    address = ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_a_local_run_stays_on_loopback_and_refuses_a_client_without_the_token(tmp_path):
    trace = tmp_path / "calls"
    strace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        trace,
        "-e",
        "trace=connect,bind,sendto,sendmsg,sendmmsg",
    ]
    wanted = want([cell(number, tmp_path, "queue") for number in range(4)])
    with ExitStack() as stack:
        host, _ = network(stack, 2)  # with a LAN address for Ray to be tempted by
        local = {"kind": "local", "cpus": 1}
        running = stack.enter_context(
            driver(tmp_path, tmp_path / "out", wanted, local, [*host.prefix, *strace])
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

    calls = trace.read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls))
    assert addresses and all(map(is_loopback, addresses)), addresses
    assert "htons(53)" not in calls  # nor a name looked up through a resolver on loopback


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
