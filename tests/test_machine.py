"""A SLURM allocation limits the cores and the memory, even where SLURM does not enforce it."""

import os

import pytest

from support.internals import allowed_cores, allowed_memory


@pytest.fixture
def allocate(monkeypatch):
    """Puts the test on a machine of 8 cores, outside any job, and returns what sets SLURM's variables."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def allocate(variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"SLURM_{name}", str(value))

    return allocate


@pytest.mark.parametrize(
    ("variables", "cores"),
    [
        ({}, 8),
        ({"CPUS_PER_TASK": 1, "CPUS_ON_NODE": 4}, 1),
        ({"CPUS_ON_NODE": 4}, 4),
        ({"CPUS_ON_NODE": 64}, 8),
        ({"CPUS_PER_TASK": "", "CPUS_ON_NODE": "2(x3)"}, 8),
    ],
)
def test_the_cores_of_a_job(allocate, variables, cores):
    allocate(variables)
    assert allowed_cores() == cores


@pytest.mark.parametrize(
    ("variables", "megabytes"),
    [
        ({"MEM_PER_NODE": 500, "CPUS_ON_NODE": 4}, 500),
        ({"MEM_PER_CPU": 100, "CPUS_ON_NODE": 4}, 400),
        ({"MEM_PER_CPU": 100, "CPUS_ON_NODE": 4, "CPUS_PER_TASK": 2}, 200),
        ({"MEM_PER_NODE": 0, "CPUS_ON_NODE": 4}, None),
        ({"MEM_PER_NODE": 10**9}, None),
    ],
)
def test_the_memory_of_a_job(allocate, variables, megabytes):
    whole = allowed_memory()
    allocate(variables)
    assert allowed_memory() == (megabytes << 20 if megabytes else whole)


def test_a_cell_that_is_larger_than_its_job_is_refused(allocate, command):
    allocate({"MEM_PER_NODE": 500})
    refused = command("run arms=2 horizon=1e8 cluster=inline")
    assert refused.status == 2
    assert "524.3 MB" in refused.err
