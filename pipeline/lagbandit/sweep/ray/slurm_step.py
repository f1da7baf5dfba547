"""What `slurm.Step` runs on each node: a Ray node, whose files are private and are removed at its end.

Usage: python -m lagbandit.sweep.ray.slurm_step FOLDER FIRST_NODE HEAD_ADDRESS OPTION...

It ends when its standard input closes. So the command stops it quietly, and it never outlives the command.
"""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

from lagbandit.sweep.ray import launch, private_folder, slurm

# Any free ports, since another job may be running Ray on the same node.
PORTS = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]


def main(folder: str, first_node: str, head: str, *options: str) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with private_folder.made(folder):
        status = _run_node(f"--node-ip-address={slurm.own_address(head.rpartition(':')[0])}", *options)
    # Ray ends a node that has lost its head. SLURM takes minutes more to find out if the head's host is lost.
    if status is not None and "--head" not in options and not launch.answers(head, tries=1):
        while not _is_told_to_stop(within=10):
            slurm.requeue_if_lost(first_node)
    return status or 0


def _run_node(*options: str) -> int | None:
    """Returns the Ray node's exit status, or None if it ran until this step was told to stop."""
    command = [sys.executable, "-P", "-u", "-m", "lagbandit.sweep.node", *options, *PORTS]
    command += ["--include-log-monitor=false"]
    node = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        while node.poll() is None and not _is_told_to_stop(within=1):
            pass
        return node.returncode
    finally:
        with suppress(ProcessLookupError):
            os.killpg(node.pid, signal.SIGKILL)
        node.wait()


def _is_told_to_stop(within: float) -> bool:
    return bool(select.select([sys.stdin], [], [], within)[0])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
