"""`python -m lagbandit.sweep.node ARGS` is `ray start --block ARGS` for a cluster that runs sweeps.

Token authentication is on, and Ray's dashboard, usage reports and metadata requests are off. A node given
a loopback address listens only there.
"""

import argparse
import os
import sys

from lagbandit.sweep.cluster import LOOPBACK, is_loopback, tamed


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--node-ip-address", required=True, help="this machine, as the other nodes see it")
    parser.add_argument("--head", action="store_true", help="start the head; other nodes take --address")
    known, _ = parser.parse_known_args(arguments)
    variables = {"RAY_AUTH_MODE": os.environ.get("RAY_AUTH_MODE", "token")}
    with tamed(variables | (LOOPBACK if is_loopback(known.node_ip_address) else {})):
        from ray.scripts.scripts import start

        dashboard = ["--include-dashboard=false"] if known.head else []
        start(["--block", "--disable-usage-stats", *dashboard, *arguments], prog_name="ray start")


if __name__ == "__main__":
    main(sys.argv[1:])
