"""The cores and the memory that this process may use.

A SLURM allocation is read from its environment variables, since many clusters do not enforce it.
"""

import os
import resource
from contextlib import suppress
from pathlib import Path


def allowed_cores() -> int:
    """Returns the number of cores: the machine's, or fewer under `taskset` or in a SLURM job."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(cores, _slurm_cores() or cores)


def allowed_memory() -> int:
    """Returns the bytes of memory: the machine's, or less in a container, a SLURM job or under `ulimit`."""
    found = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), _slurm_memory()]
    found += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition("::")[2].strip().lstrip("/"))
        files = (Path("/sys/fs/cgroup", each, "memory.max") for each in (group, *group.parents))
        texts = (file.read_text().strip() for file in files if file.exists())
        found += [int(text) for text in texts if text.isdecimal()]
    return min(limit for limit in found if limit > 0)


def _slurm_cores() -> int:
    """Returns the cores that SLURM gave this task, or 0 outside a job."""
    return _number("SLURM_CPUS_PER_TASK") or _number("SLURM_CPUS_ON_NODE")


def _slurm_memory() -> int:
    """Returns the bytes that SLURM gave this task, or 0 if it set no limit. Its megabyte is 2^20 bytes."""
    return (_number("SLURM_MEM_PER_NODE") or _number("SLURM_MEM_PER_CPU") * _slurm_cores()) << 20


def _number(variable: str) -> int:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else 0
