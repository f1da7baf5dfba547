"""Starts or joins Ray, with its outside connections off and token authentication on.

This changes the environment and Ray itself, so it belongs in a process of its own that has yet to import Ray.
"""

import inspect
import logging
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lagbandit.machine import allowed_cores, allowed_memory
from lagbandit.sweep.cluster import RAY_JOB
from lagbandit.sweep.ray.messages import ClusterError

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` has Ray copy the folder and build a new venv
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or Ray looks up its LAN address, and listens there
}
# Arrow follows OMP_NUM_THREADS.
ONE_THREAD = dict.fromkeys(
    ["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"
)
LEAST_OBJECT_STORE = 80 << 20  # bytes; Ray refuses much less


def import_ray(dashboard: bool = False) -> Any:
    os.environ.update(QUIET)
    if RAY_JOB not in os.environ:  # a job has its cluster's own setting
        os.environ.setdefault("RAY_AUTH_MODE", "token")
    import ray

    if not dashboard:  # its server asks cloud metadata addresses, even with usage reports off
        ray._private.node.Node.start_api_server = _nothing  # type: ignore[method-assign]
    return ray


def resources(ray: Any) -> dict[str, int]:
    """Returns the `num_cpus` of a new node, and its `memory` where Ray would count on more than it has."""
    quota = ray._private.utils.get_num_cpus(override_docker_cpu_warning=True)  # a container's, if any
    found = {"num_cpus": max(1, min(allowed_cores(), quota))}
    if (memory := allowed_memory()) < ray._common.utils.get_system_memory():
        found |= {"memory": memory * 7 // 10, "object_store_memory": max(memory // 10, LEAST_OBJECT_STORE)}
    return found


@contextmanager
def started(cpus: int | None, folder: str) -> Iterator[Any]:
    """Gives Ray, running on this machine alone, with its files in `folder`."""
    os.environ.pop(RAY_JOB, None)  # the job's files and packages are known only to the cluster that runs it
    os.environ.update(ONE_THREAD, RAY_TMPDIR=folder)
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    ray = import_ray()
    node = ray._private.node.Node
    node.start_monitor = node.start_log_monitor = _nothing  # unused here, and they cost two seconds
    options = resources(ray) | ({"num_cpus": cpus} if cpus else {})
    memory = options.pop("memory", None)
    try:
        _init(ray, "local", **options, _memory=memory, num_gpus=0, include_dashboard=False)
    except Exception as error:  # Ray's start-up has no error class of its own
        raise ClusterError(f"Cannot start Ray (cluster=inline runs without it): {error}") from error
    yield ray
    can_wait = "wait_for_processes" in inspect.signature(ray.shutdown).parameters  # older ones cannot
    ray.shutdown(**({"wait_for_processes": True} if can_wait else {}))


@contextmanager
def joined(address: str) -> Iterator[Any]:
    """Gives Ray, connected to a running cluster."""
    os.environ["RAY_OVERRIDE_JOB_RUNTIME_ENV"] = "1"  # in a job, ONE_THREAD wins over the job's own variables
    ray = import_ray()
    try:
        if address == "auto":
            address = ray._private.services.get_ray_address_from_environment("auto", None)
    except ConnectionError:
        raise ClusterError("Found no Ray cluster. Start one, or set cluster.address=HOST:PORT.") from None
    if not answers(address, tries=1):
        raise ClusterError(f"No Ray cluster answers at {address}.")
    try:
        _require_a_node_here(ray, address)
        _init(ray, address, runtime_env={"env_vars": ONE_THREAD})
    except ray.exceptions.AuthenticationError:
        raise ClusterError(
            f"The Ray cluster at {address} needs its token, which is missing or wrong. Set RAY_AUTH_TOKEN "
            "or RAY_AUTH_TOKEN_PATH. For a cluster without one, set RAY_AUTH_MODE=disabled."
        ) from None
    except Exception as error:
        raise ClusterError(f"Cannot join Ray at {address}: {error}") from error
    yield ray
    ray.shutdown()


def answers(address: str, tries: int) -> bool:
    """Whether anything listens there. Ray's own calls block for a minute or more when nothing does."""
    host, _, port = address.rpartition(":")
    for _ in range(tries):
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
        except (OSError, ValueError, OverflowError):  # RAY_ADDRESS may have no port, or a wrong one
            time.sleep(0.5)
        else:
            return True
    return False


def _require_a_node_here(ray: Any, address: str) -> None:
    """A driver needs a node on its own machine. Without one, Ray would end this process without a word."""
    ray._private.authentication.authentication_token_setup.ensure_token_if_auth_enabled(None, False)
    nodes = ray._raylet.GcsClient(address=address).get_all_node_info(timeout=30).values()
    if not any(
        _is_ours(node.node_manager_address) and os.path.exists(node.raylet_socket_name) for node in nodes
    ):
        raise ClusterError(
            f"{socket.gethostname()} runs none of its nodes, or none that this user can reach. "
            "Run the command on a node of the cluster, or send it there with `ray job submit`."
        )


def _is_ours(address: str) -> bool:
    """Whether the address is one of this machine's."""
    try:
        socket.create_server((address, 0), family=socket.getaddrinfo(address, 0)[0][0]).close()
    except OSError:
        return False
    return True


def _nothing(*arguments: Any, **options: Any) -> None:
    pass


def _init(ray: Any, address: str, **options: Any) -> None:
    ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
