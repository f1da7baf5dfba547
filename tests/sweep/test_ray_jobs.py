"""A real `ray job submit` and Ray's own autoscaler, on loopback in a namespace. They need lagbandit[jobs]."""

import json
import os
import shutil
import sys
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from support import staged
from support.ray_clusters import Cluster, Namespace, in_namespaces, outside_addresses, traced
from support.sweep_tools import Process, assert_identical, plain_scan, until

has_the_extra = pytest.mark.skipif(not find_spec("opencensus"), reason="needs lagbandit[jobs]")
pytestmark = [in_namespaces, has_the_extra, pytest.mark.exhaustive]

BIN = os.path.dirname(sys.executable)
SWEEP = "run learner=exp3 losses=staged.losses losses.stage=stage losses.act=queue arms=3 horizon=200 "
SWEEP += "delays.d=3 instances=6 seeds=8"
FAKE_HEAD = "f" * 51 + "00000"  # the id that Ray's fake node provider expects
AUTOSCALING = {
    "cluster_name": "test",
    "max_workers": 2,
    "upscaling_speed": 10,
    "idle_timeout_minutes": 0.1,
    "provider": {
        "type": "fake_multinode",
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    },
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
        "worker": {
            "resources": {"CPU": 1, "object_store_memory": 10**8},
            "node_config": {},
            "min_workers": 0,
            "max_workers": 2,
        },
    },
    "head_node_type": "ray.head.default",
    **{key: {} for key in ("auth", "docker", "file_mounts")},
    **{f"{step}_commands": [] for step in ("initialization", "setup", "head_setup", "worker_setup")},
    **{f"{node}_start_ray_commands": [] for node in ("head", "worker")},
    "cluster_synced_files": [],
}


@pytest.fixture
def project(tmp_path):
    """A job's working directory. Its plug-in goes on only if it finds stage/calm by a relative path."""
    (tmp_path / "project" / "stage").mkdir(parents=True)
    (tmp_path / "project" / "stage" / "calm").write_text("Ray does not send an empty file.\n" * 10_000)
    shutil.copy(staged.__file__, tmp_path / "project")
    return tmp_path / "project"


def submit(cluster, project, out):
    ray = [*cluster.head.prefix, f"{BIN}/ray", "job", "submit", "--address=http://127.0.0.1:8265"]
    command = [*ray, f"--working-dir={project}", "--", f"{BIN}/lagbandit", *SWEEP.split(), f"out={out}"]
    with Process(command, project.parent, cluster.variables | {"RAY_USAGE_STATS_ENABLED": "0"}) as job:
        assert job.wait(240) == 0 and "6 simulated" in job.output(), job.output()
        return job.output()


def test_a_job_uses_its_own_cluster_whose_autoscaler_starts_from_no_workers(project, tmp_path, unreported):
    with ExitStack() as stack:
        host = Namespace(stack)
        (tmp_path / "autoscaling.json").write_text(json.dumps(AUTOSCALING))
        options = ["--include-dashboard=true", f"--autoscaling-config={tmp_path}/autoscaling.json"]
        variables = {"RAY_FAKE_CLUSTER": "1", "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
        variables |= {"RAY_enable_autoscaler_v2": "0", "RAY_OVERRIDE_NODE_ID_FOR_TESTING": FAKE_HEAD}
        cluster = stack.enter_context(Cluster(traced(host, tmp_path / "calls"), [], options, variables, 6379))
        cluster.head = host
        assert "no cores yet" in submit(cluster, project, tmp_path / "out")
        # The autoscaler can take its nodes back only if the command has withdrawn its request.
        log = cluster.folder / "session_latest" / "logs" / "monitor.log"
        until(lambda: "(idle)" in log.read_text(), "the autoscaler to take a node back")
        assert "'CPU': 1}: 1 from request_resources()" in log.read_text()
    assert not outside_addresses(tmp_path / "calls")

    os.chdir(project)  # the fixture goes back
    unreported(f"{SWEEP} cluster=inline out=inline")
    assert_identical(plain_scan(tmp_path / "out"), plain_scan(project / "inline"))


def test_a_node_with_no_room_for_the_jobs_working_directory_is_left_out(project, tmp_path):
    with ExitStack() as stack:
        host = Namespace(stack)
        cluster = stack.enter_context(Cluster(host, [host], ["--include-dashboard=true"]))
        full = f'mount -t tmpfs -o size=4k tmpfs {cluster.folder}/session_latest/runtime_resources; exec "$@"'
        cluster.join(host.with_prefix("unshare", "--mount", "sh", "-c", full, "-"))
        output = submit(cluster, project, tmp_path / "out")
    assert output.count("Not using node") == 1 and "No space left" in output, output
