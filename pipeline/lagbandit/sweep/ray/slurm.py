"""Makes a Ray cluster of the nodes of the SLURM job that the command runs in."""

import logging
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lagbandit.sweep.ray.messages import ClusterError

log = logging.getLogger("lagbandit")

JOIN_SECONDS = 120.0  # after which the work begins without the nodes that are late
STARTED = "Ray runtime started"  # as `ray start` prints it


class Step:
    """A job step that runs a Ray node on one host, until its standard input is closed."""

    def __init__(self, host: str, folder: str, *arguments: str) -> None:
        self.host, self._log = host, Path(folder, f"{host}.log")
        srun = ["srun", "--nodes=1", "--ntasks=1", f"--nodelist={host}", "--export=ALL"]
        srun += ["--cpu-bind=none", "--mpi=none", "--job-name=ray"]
        node = [sys.executable, "-P", "-m", "lagbandit.sweep.ray.slurm_step", folder, _here(), *arguments]
        with self._log.open("wb") as output:
            self.process = subprocess.Popen(srun + node, stdin=subprocess.PIPE, stdout=output, stderr=output)

    def problem(self, deadline: float) -> str | None:
        """Waits for the node to start. Returns why it has not, or None if it has."""
        while True:
            ended, output = self.process.poll() is not None, self._log.read_text(errors="replace")
            if STARTED in output:
                return None
            if ended:
                return " ".join(output.splitlines()[-3:]) or "It ended without a word."
            if time.monotonic() > deadline:
                return f"It has not started in {JOIN_SECONDS:.0f} s."
            time.sleep(0.1)

    def stop(self) -> None:
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()


@contextmanager
def cluster(folder: str) -> Iterator[str]:
    """Starts a Ray node on each of the job's nodes, and gives the head's address. The head is on this one."""
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32), RAY_TMPDIR=folder)
    here = _here()
    others = [host for host in _hosts() if host != here]
    head = own_address(_node_address(others[0])) if others else "127.0.0.1"
    with socket.create_server((head, 0)) as free:
        port = free.getsockname()[1]
    address = f"{head}:{port}"
    steps = [Step(here, folder, address, "--head", f"--port={port}", "--no-monitor")]
    with ExitStack() as stack:
        stack.callback(_stop, steps)
        if problem := steps[0].problem(time.monotonic() + JOIN_SECONDS):
            raise ClusterError(f"Cannot start Ray's head on {here}. {problem}")
        steps += [Step(host, folder, address, f"--address={address}") for host in others]
        deadline = time.monotonic() + JOIN_SECONDS
        absent = {step.host: problem for step in steps if (problem := step.problem(deadline))}
        for host, problem in absent.items():
            log.warning("Going on without %s, which has not joined Ray at %s. %s", host, address, problem)
        log.info("Ray is running on %d of the job's %d nodes.", len(steps) - len(absent), len(steps))
        yield address


def release_other_nodes() -> None:
    """Shrinks the job to this node, so that what remains of the command holds no others."""
    with suppress(ClusterError), TemporaryDirectory() as scratch:  # scontrol leaves scripts where it runs
        if len(_hosts()) > 1:
            here, job = _here(), os.environ["SLURM_JOB_ID"]
            _output("scontrol", "update", f"JobId={job}", f"NodeList={here}", cwd=scratch)
            log.info("The job has given back all its nodes but %s.", here)


def requeue_if_lost(first_node: str) -> None:
    """Requeues the job if it has lost the node of its script. With --no-kill, SLURM would leave it idle."""
    job = os.environ["SLURM_JOB_ID"]
    if "SLURM_ARRAY_TASK_ID" in os.environ:
        job = "{SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID}".format_map(os.environ)
    with suppress(ClusterError):  # another node may have done it first
        if (hosts := _hosts()) and first_node not in hosts:
            _output("scontrol", "requeue", job)


def own_address(peer: str) -> str:
    """Returns this machine's address on the network that leads to `peer`. Nothing is sent."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect((peer, 1))
        except OSError as error:
            raise ClusterError(f"Cannot find a route to the job's node at {peer}: {error}.") from None
        return probe.getsockname()[0]


def _here() -> str:
    return os.environ["SLURMD_NODENAME"]


def _hosts() -> list[str]:
    """Returns the nodes that the job has now. SLURM's variables still list any that it has lost."""
    job = _output("scontrol", "show", "job", os.environ["SLURM_JOB_ID"])
    # The id of an array's last task also stands for the whole array.
    found = re.search(rf"JobId={os.environ['SLURM_JOB_ID']}\b.*?\sNodeList=(\S+)", job, re.DOTALL)
    return _output("scontrol", "show", "hostnames", found[1]).split() if found else []


def _node_address(host: str) -> str:
    found = re.search(r"NodeAddr=(\S+)", _output("scontrol", "show", "node", host))
    return found[1] if found else host


def _output(*command: str, cwd: str | None = None) -> str:
    try:
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise ClusterError(f"`{' '.join(command)}` failed: {getattr(error, 'stderr', error)}") from None


def _stop(steps: list[Step]) -> None:
    for step in steps:
        step.stop()
    deadline = time.monotonic() + 5
    for step in steps:
        try:
            step.process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:  # its node is out of reach
            step.process.terminate()
