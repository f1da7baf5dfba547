"""What `slurm.Step` runs on each node: a Ray node, whose files are private and are removed at its end.

Usage: python -m lagbandit.sweep.ray.slurm_step FOLDER HEAD_IP OPTION...

It ends when its standard input closes. So the command stops it quietly, and it never outlives the command.
"""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

from lagbandit.sweep.ray import private_folder, slurm

# Any free ports, since another job may be running Ray on the same node.
PORTS = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]


def main(folder: str, head: str, *options: str) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    command = [sys.executable, "-P", "-u", "-m", "lagbandit.sweep.node", *options, *PORTS]
    command += [f"--node-ip-address={slurm.own_address(head)}", "--include-log-monitor=false"]
    with private_folder.made(folder):
        node = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            while node.poll() is None and not select.select([sys.stdin], [], [], 1)[0]:
                pass
            return node.returncode or 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(node.pid, signal.SIGKILL)
            node.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
