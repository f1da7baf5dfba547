"""`python -m lagbandit.sweep.node ARGS` is `ray start --block ARGS` for a cluster that runs sweeps.

Token authentication is on, and Ray's dashboard, usage reports and metadata requests are off. A node given
a loopback address listens only there.
"""

import argparse
import sys

from lagbandit.sweep.ray.launch import import_ray, prepare_node


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "python -m lagbandit.sweep.node", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--node-ip-address", required=True, help="this machine, as the other nodes see it")
    parser.add_argument("--head", action="store_true", help="start the head; other nodes take --address")
    known, _ = parser.parse_known_args(arguments)
    ray = import_ray()
    # Nodes may join only in cluster mode, in which Ray would look up its address through a public one.
    ray._private.ray_constants.ENABLE_RAY_CLUSTER = True
    ray._private.services.get_node_ip_address = lambda address=None: known.node_ip_address
    from ray.scripts.scripts import start

    dashboard = ["--include-dashboard=false"] if known.head else []
    cores = f"--num-cpus={prepare_node(ray)}"  # a later one among the arguments wins
    start(["--block", "--disable-usage-stats", cores, *dashboard, *arguments], prog_name="ray start")


if __name__ == "__main__":
    main(sys.argv[1:])
