"""Where a sweep runs: the `cluster` config group, checked."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lagbandit.errors import InputError, unknown
from lagbandit.machine import allowed_cores

KEYS = {"auto": ["cpus"], "local": ["cpus"], "attach": ["address"], "slurm": [], "inline": []}
RAY_JOB = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # what `ray job submit` tells its command


@dataclass(frozen=True)
class Cluster:
    kind: str
    cpus: int | None = None
    address: str = "auto"
    optional: bool = False  # whether work that is not worth Ray's start may go without it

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
        optional = kind == "auto" and cpus is None
        if kind == "auto":
            kind = _kind_of_this_job() if optional else "local"
        if kind == "slurm" and not _in_batch_script():
            raise InputError("cluster=slurm works only in a batch script. See `lagbandit template slurm`.")
        if address != "auto":
            _check_address("cluster.address", address)
        elif kind == "attach" and "://" in os.environ.get("RAY_ADDRESS", ""):
            _check_address("RAY_ADDRESS", os.environ["RAY_ADDRESS"])
        return cls(kind, cpus and int(cpus), address, optional)

    @property
    def cores(self) -> int | None:
        """The number of cores, or None for a cluster that has not been joined yet."""
        if self.kind != "local":
            return 1 if self.kind == "inline" else None
        return self.cpus or allowed_cores()


def _kind_of_this_job() -> str:
    """Returns what `cluster=auto` stands for here."""
    if RAY_JOB in os.environ:
        return "attach"
    return "slurm" if _in_batch_script() and os.environ.get("SLURM_JOB_NUM_NODES", "1") != "1" else "local"


def may_release_nodes() -> bool:
    """Whether this is a SLURM job that has said that it needs its other nodes for this command alone."""
    return _in_batch_script() and os.environ.get("LAGBANDIT_RELEASE_NODES") == "1"


def _in_batch_script() -> bool:
    """A command under `srun` has only its own step's share of the job."""
    return "SLURMD_NODENAME" in os.environ and "SLURM_STEP_ID" not in os.environ


def _check_address(source: str, address: object) -> None:
    host, _, port = str(address).rpartition(":")
    if not host or {"/", "@"} & {*host} or not port.isdecimal() or int(port) > 65535:
        raise InputError(
            f"{source} must be the host:port of Ray's head, or auto. "
            "Ray Client's ray:// and the dashboard's http:// do not work. "
            "Run the command on a node of the cluster."
        )
