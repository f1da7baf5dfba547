"""Starts or joins Ray, with its outside connections off and token authentication on.

This changes the environment and Ray itself, so it belongs in a process of its own that has yet to import Ray.
"""

import logging
import os
import secrets
import socket
import time
from typing import Any

from lagbandit.machine import allowed_cores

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
JOB = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # what `ray job submit` tells its command
LONGEST_TMPDIR = 32  # bytes; Ray's sockets add about 70, and a socket's path is limited to 103 or 107


class ClusterError(Exception):
    """Ray could not be started or reached. The message is written for the user."""


def import_ray() -> Any:
    os.environ.update(QUIET)
    if JOB not in os.environ:  # a job has its cluster's own setting
        os.environ.setdefault("RAY_AUTH_MODE", "token")
    import ray

    # This server asks cloud metadata addresses, even with the dashboard and usage reports off.
    ray._private.node.Node.start_api_server = _nothing  # type: ignore[method-assign]
    return ray


def prepare_node(ray: Any) -> int:
    """Find room for the sockets of a node that is about to start, and return the cores that it may use."""
    if len(os.fsencode(ray._common.utils.get_default_system_temp_dir())) > LONGEST_TMPDIR:
        os.environ["RAY_TMPDIR"] = "/tmp"
    quota = ray._private.utils.get_num_cpus(override_docker_cpu_warning=True)  # a container's, if any
    return max(1, min(allowed_cores(), quota))


def start(cpus: int | None) -> Any:
    os.environ.pop(JOB, None)  # the job's files and packages are known only to the cluster that runs it
    os.environ.update(ONE_THREAD, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    ray = import_ray()
    node = ray._private.node.Node
    node.start_monitor = node.start_log_monitor = _nothing  # unused here, and they cost two seconds
    cores = prepare_node(ray)
    try:
        _init(ray, "local", num_cpus=cpus or cores, num_gpus=0, include_dashboard=False)
    except Exception as error:  # Ray's start-up has no error class of its own
        raise ClusterError(f"Cannot start Ray (cluster=inline runs without it): {error}") from error
    return ray


def join(address: str) -> Any:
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
        _init(ray, address, runtime_env={"env_vars": ONE_THREAD})
    except ray.exceptions.AuthenticationError:
        raise ClusterError(
            f"The Ray cluster at {address} needs its token, which is missing or wrong. Set RAY_AUTH_TOKEN "
            "or RAY_AUTH_TOKEN_PATH. For a cluster without one, set RAY_AUTH_MODE=disabled."
        ) from None
    except ConnectionError:
        raise ClusterError(f"Cannot join Ray at {address}. Run the command on one of its nodes.") from None
    except Exception as error:
        raise ClusterError(f"Cannot join Ray at {address}: {error}") from error
    return ray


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


def _nothing(*arguments: Any, **options: Any) -> None:
    pass


def _init(ray: Any, address: str, **options: Any) -> None:
    ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
