"""Sick nodes, and the surroundings that clusters give a command, through the real command."""

import json
import os
import re
import socket
import sys

import pytest

from support.internals import main
from support.ray_clusters import Cluster, Host
from support.sweep_tools import Process, until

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
            assert ray.cluster_resources()["memory"] < 700 << 20
        if act == "linger":
            assert open("data.txt").read() == "by a relative path"
            time.sleep(0.3)
        if os.environ.get("SICK") == "crash":
            os._exit(1)
        if os.environ.get("SICK") == "raise":
            import a_package_that_this_node_lacks
        if act == "kill node" and "SPARED" not in os.environ:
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
    (folder / "data.txt").write_text("by a relative path")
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
def test_a_local_ray_runs_in_a_job_within_a_slurm_allocation_and_a_long_tmpdir(tmp_path):
    (long := tmp_path / ("t" * 45)).mkdir()
    job = {"working_dir": "gcs://_ray_pkg_0123.zip", "env_vars": {"OMP_NUM_THREADS": "4"}}
    variables = {JOB: json.dumps({"runtime_env": job, "metadata": {}}), "TMPDIR": str(long)}
    variables |= {"SLURM_CPUS_PER_TASK": "1", "SLURM_MEM_PER_NODE": "700"}
    command = [*RUN, *probe(tmp_path, "one core"), "cluster=local"]
    command[command.index("out=out")] = f"out={tmp_path}/out"
    with Process(command, tmp_path, variables) as running:
        assert running.wait(240) == 0, running.output()


SHORT_OF_MEMORY = {"RAY_memory_usage_threshold": "0.001", "RAY_min_memory_free_bytes": "-1"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sickness", "cause"),
    [
        ({"SICK": "crash"}, "its worker crashed"),
        pytest.param({"SICK": "raise"}, "a_package_that_this_node_lacks", marks=pytest.mark.exhaustive),
        pytest.param(SHORT_OF_MEMORY, "out of memory", marks=pytest.mark.exhaustive),
    ],
    ids=["crash", "raise", "memory"],
)
def test_a_job_uses_its_own_cluster_and_leaves_a_sick_node(tmp_path, sickness, cause):
    job = {"runtime_env": {"env_vars": {"OMP_NUM_THREADS": "4"}}, "metadata": {}}
    with Cluster(Host, [Host]) as cluster:
        cluster.join(Host, sickness)
        command = [*RUN, *probe(tmp_path, "linger"), "losses=bernoulli", "instances=6"]
        variables = cluster.variables | {JOB: json.dumps(job), "RAY_ADDRESS": cluster.address}
        with Process(command, tmp_path, variables) as running:
            assert running.wait(240) == 0, running.output()
            (barred,) = set(re.findall(r"Not using (node .*?\))", running.output()))
            assert socket.gethostname() in barred and cause in running.output(), running.output()
            assert "6 simulated" in running.output()


@pytest.mark.exhaustive
def test_a_cell_outlives_more_lost_nodes_than_it_has_tries(tmp_path):
    with Cluster(Host, [Host] * 5) as cluster:
        command = [*RUN, *probe(tmp_path, "kill node"), *attach(cluster)]
        with Process(command, tmp_path, cluster.variables) as running:
            until(lambda: running.output().count("no longer has") == 5 or running.poll(), "five lost nodes")
            cluster.join(Host, {"SPARED": "1"})
            assert running.wait(240) == 0 and "1 simulated" in running.output(), running.output()
