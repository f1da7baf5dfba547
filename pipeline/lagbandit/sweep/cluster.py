"""Starts or joins Ray, with its outside connections off and token authentication on."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

from lagbandit.errors import InputError, unknown
from lagbandit.store.folder import StoreError

KEYS = {"local": ["cpus"], "attach": ["address"], "inline": []}

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` has Ray copy the folder and build a new venv
}
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # or Ray finds its LAN address and listens there
ONE_THREAD = dict.fromkeys(
    ["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"
)  # Arrow follows OMP_NUM_THREADS


@dataclass(frozen=True)
class Cluster:
    """The `cluster` config group, checked."""

    kind: str
    cpus: int | None = None
    address: str = "auto"

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Cluster":
        settings = dict(config)
        kind = settings.pop("kind", None)
        if kind not in KEYS:
            raise unknown("cluster", kind, KEYS)
        for key in settings.keys() - KEYS[kind]:
            raise unknown(f"setting of cluster={kind}", key, KEYS[kind])
        cpus, address = settings.get("cpus"), settings.get("address", "auto")
        if cpus is not None and (type(cpus) not in (int, float) or not 1 <= cpus <= 4096 or cpus % 1):
            raise InputError(f"cluster.cpus must be a whole number from 1 to 4,096, not {cpus!r}.")
        if address != "auto":
            host, _, port = str(address).rpartition(":")
            if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
                raise InputError(
                    f"cluster.address must be the host:port of Ray's head, or auto, not {address!r}. "
                    "Run the command on a node of the cluster."
                )
        return cls(kind, cpus and int(cpus), address)

    @property
    def cores(self) -> int | None:
        """Unknown for a cluster that has not been joined."""
        if self.kind != "local":
            return 1 if self.kind == "inline" else None
        affinity = getattr(os, "sched_getaffinity", None)
        return self.cpus or (len(affinity(0)) if affinity else os.cpu_count())


def is_loopback(address: str) -> bool:
    return address.startswith(("127.", "localhost", "[::1]"))


def answers(address: str) -> bool:
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except OSError:
        return False
    return True


@contextmanager
def tamed(variables: Mapping[str, str]) -> Iterator[None]:
    """Ray imported with these variables in force, even if it was imported before."""
    with patch.dict(os.environ, {**QUIET, **variables}):
        import ray
        from ray._private import ray_constants
        from ray._private.authentication import authentication_token_setup

        ray._config.initialize("")
        authentication_token_setup.AuthenticationTokenLoader.instance().reset_cache()
        lan = not LOOPBACK.items() <= os.environ.items()
        with (
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", lan),
            # This server asks cloud metadata addresses even with the dashboard and usage reports off.
            patch("ray._private.node.Node.start_api_server"),
        ):
            yield


@contextmanager
def connected(cluster: Cluster) -> Iterator[str]:
    """Ray for the length of the block. Yields the head's address."""
    options: dict[str, Any]
    with ExitStack() as stack:
        if cluster.kind == "local":
            token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
            stack.enter_context(tamed(LOOPBACK | token))
            options = {
                "address": "local",
                "num_cpus": cluster.cpus,
                "num_gpus": 0,
                "include_dashboard": False,
            }
        else:
            address = _find() if cluster.address == "auto" else cluster.address
            if not answers(address):
                raise StoreError(f"No Ray cluster answers at {address}.")
            mode = {"RAY_AUTH_MODE": os.environ.get("RAY_AUTH_MODE", "token")}
            stack.enter_context(tamed(mode | (LOOPBACK if is_loopback(address) else {})))
            options = {"address": address, "runtime_env": {"env_vars": ONE_THREAD}}
        import ray

        stack.callback(ray.shutdown)
        yield _init(options)


def _find() -> str:
    with tamed(LOOPBACK):
        from ray._private.services import get_ray_address_from_environment

        try:
            return Cluster.from_config(
                {"kind": "attach", "address": get_ray_address_from_environment("auto", None)}
            ).address
        except ConnectionError:
            raise StoreError(
                "No Ray cluster runs on this machine. Start one, or set cluster.address."
            ) from None


def _init(options: dict[str, Any]) -> str:
    import ray

    try:
        # Local workers inherit the variables. SIGTERM stays ours.
        with patch.dict(os.environ, ONE_THREAD), patch("ray._private.utils.set_sigterm_handler"):
            ray.init(**options, logging_level=logging.ERROR, log_to_driver=False)
    except ray.exceptions.AuthenticationError:
        raise StoreError(
            f"The Ray cluster at {options['address']} needs its token, which is missing or wrong. Set "
            "RAY_AUTH_TOKEN or RAY_AUTH_TOKEN_PATH. For a cluster without one, set RAY_AUTH_MODE=disabled."
        ) from None
    except Exception as error:  # Ray's start-up has no error class of its own
        verb = "start Ray" if options["address"] == "local" else f"join Ray at {options['address']}"
        raise StoreError(f"Cannot {verb}: {' '.join(str(error).split())[:500]}") from error
    return ray.get_runtime_context().gcs_address
