"""Sick nodes, and the surroundings that clusters give a command, through the real command."""

import json
import os
import socket
import sys
import tempfile
from contextlib import suppress

import pytest

import lagbandit
from support.internals import main
from support.ray_clusters import Cluster, Host
from support.sweep_tools import ROOT, Process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray supports several nodes only on Linux")

RUN = [sys.executable, "-m", "lagbandit", "run"]
SMALL = ["arms=2", "horizon=100", "delays.d=2", "seeds=2", "out=out"]
JOB = "RAY_JOB_CONFIG_JSON_ENV_VAR"

PLUGIN = """
import os, signal, time

import polars as pl
import ray


class Probe:
    def __init__(self, arms, act):
        assert ray.is_initialized()
        assert pl.thread_pool_size() == 1 and os.environ["OMP_NUM_THREADS"] == "1"
        if act == "one core":
            assert ray.cluster_resources()["CPU"] == 1
        if act == "linger":
            time.sleep(0.3)
        if act == "kill node":
            os.kill(int(os.environ["RAY_RAYLET_PID"]), signal.SIGKILL)
            time.sleep(60)

    def act(self, t):
        return 0

    def learn(self, t, feedback):
        pass
"""


def probe(folder, act):
    (folder / "learner").mkdir()
    (folder / "learner" / "probe.yaml").write_text(f"_target_: probe_learner.Probe\nact: {act}\n")
    (folder / "probe_learner.py").write_text(PLUGIN)
    return ["--config-dir", str(folder), "learner=probe", *SMALL]


def attach(cluster):
    return ["cluster=attach", f"cluster.address={cluster.address}"]


@pytest.mark.parametrize("address", ["ray://127.0.0.1:10001", "http://127.0.0.1:8265"])
def test_an_address_of_another_kind_in_the_environment_is_named(address, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAY_ADDRESS", address)
    assert main(["run", "learner=exp3", *SMALL, "cluster=attach"]) == 2
    error = capsys.readouterr().err
    assert "RAY_ADDRESS must be" in error and address not in error and not os.listdir(tmp_path)


@pytest.mark.slow
def test_a_local_ray_runs_in_a_job_with_one_core_and_a_long_tmpdir(tmp_path):
    (long := tmp_path / ("t" * 45)).mkdir()
    job = {"working_dir": "gcs://_ray_pkg_0123.zip", "env_vars": {"OMP_NUM_THREADS": "4"}}
    variables = {JOB: json.dumps({"runtime_env": job, "metadata": {}}), "TMPDIR": str(long)}
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    command = [*pinned, *RUN, *probe(tmp_path, "one core"), "cluster=local"]
    command[command.index("out=out")] = f"out={tmp_path}/out"
    with Process(command, tmp_path, variables) as running:
        assert running.wait(240) == 0, running.output()


@pytest.mark.slow
def test_a_job_attaches_and_its_tasks_leave_a_node_that_is_short_of_memory(tmp_path):
    job = {"runtime_env": {"env_vars": {"OMP_NUM_THREADS": "4"}}, "metadata": {}}
    with Cluster(Host, [Host]) as cluster:
        cluster.join(Host, {"RAY_memory_usage_threshold": "0.001", "RAY_min_memory_free_bytes": "-1"})
        command = [*RUN, *probe(tmp_path, "linger"), "losses=bernoulli", "instances=6", *attach(cluster)]
        with Process(command, tmp_path, cluster.variables | {JOB: json.dumps(job)}) as running:
            assert running.wait(240) == 0, running.output()
            assert "Memory is short on node" in running.output() and "6 simulated" in running.output()


@pytest.mark.exhaustive
def test_a_cell_that_kills_every_node_that_it_meets_is_given_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lagbandit.sweep.ray.pool.CRASHES", 2)
    with Cluster(Host, [Host] * 3) as cluster:
        for name, value in cluster.variables.items():
            monkeypatch.setenv(name, value)
        assert main(["run", *probe(tmp_path, "kill node"), *attach(cluster)]) == 3
    assert "in the last of 2 tries" in lagbandit.load("out").summary["error"].item()


# Stand-ins for SLURM on one machine. As on Debian, the first node takes its own name for 127.0.1.1.
SLURM = {
    "scontrol": '[[ $2 == hostnames ]] && printf "one\\ntwo\\n" || echo "  NodeAddr=$3.lan NodeHostName=$3"',
    "getent": "[[ $2 == one.lan && ${NODE:-one} == one ]] && echo 127.0.1.1 RAW || echo 127.0.0.1 RAW",
    "srun": """
while [[ $1 == --* ]]; do [[ $1 == --nodelist=* ]] && export NODE=${1#*=}; shift; done
[[ $1 == getent ]] && exec "$@"
[[ $NODE == "${DOWN:-}" ]] && exit 1
exec setsid "$@" --num-cpus=1 --min-worker-port=0 --max-worker-port=0 --object-store-memory=100000000 \\
  --no-monitor --include-log-monitor=false
""",
}


@pytest.mark.slow
@pytest.mark.parametrize(("down", "status", "joined"), [("", 0, 2), ("two", 2, 1)])
def test_the_slurm_script_finds_its_address_and_counts_its_nodes(tmp_path, down, status, joined):
    for name, script in SLURM.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    with tempfile.TemporaryDirectory(prefix="lb", dir="/tmp") as short:
        variables = {
            "PATH": os.pathsep.join([str(tmp_path), os.path.dirname(sys.executable), os.environ["PATH"]]),
            "SLURM_JOB_NODELIST": "one,two",
            "SLURM_JOB_ID": str(free_job_id()),
            "JOIN_SECONDS": "1" if down else "120",
            "DOWN": down,
            "RAY_TMPDIR": short,
        }
        command = ["bash", ROOT / "scripts" / "slurm.sbatch", "learner=exp3", *SMALL]
        with Process(command, tmp_path, variables) as job:
            assert job.wait(300) == status, job.output()
            assert f"{joined} of 2 nodes have joined the cluster at 127.0.0.1:" in job.output()
    assert (tmp_path / "out").exists() == (status == 0)


def free_job_id():
    """The script takes its port from the job's id."""
    for number in range(10000):
        with suppress(OSError), socket.create_server(("127.0.0.1", 20000 + number)):
            return number
