"""`python -m lagbandit.sweep.node ARGS` is `ray start --block ARGS` for a cluster that runs sweeps.

Token authentication is on, and Ray's usage reports and metadata requests are off. So is its dashboard, unless
you give --include-dashboard=true. A node given a loopback address listens only there.
"""

import argparse
import os
import site
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from lagbandit.sweep.ray import launch, private_folder


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "python -m lagbandit.sweep.node", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--node-ip-address", required=True, help="this machine, as the other nodes see it")
    parser.add_argument("--head", action="store_true", help="start the head; other nodes take --address")
    parser.add_argument(
        "--include-dashboard",
        type=str.lower,
        choices=["true", "false"],
        nargs="?",
        const="true",
        default="false",
        help="serve `ray job submit` and the dashboard from the head; needs lagbandit[jobs]",
    )
    known, others = parser.parse_known_args(arguments)
    ray = launch.import_ray(dashboard=known.include_dashboard == "true")
    _keep_dashboard_from_asking_the_cloud(ray._private.node.Node)
    if not any(option.startswith("--ray-client-server-port") for option in others):
        # Wherever grpcio is installed, Ray would serve ray:// on a fixed port, which two jobs cannot share.
        ray._private.node.Node.start_ray_client_server = lambda node: None
    # Nodes may join only in cluster mode, in which Ray would look up its address through a public one.
    ray._private.ray_constants.ENABLE_RAY_CLUSTER = True
    ray._private.services.get_node_ip_address = lambda address=None: known.node_ip_address
    from ray.scripts.scripts import start

    os.environ["RAY_TMPDIR"] = private_folder.of_this_user()
    options = ["--block", "--disable-usage-stats", f"--node-ip-address={known.node_ip_address}"]
    options += ["--head", f"--include-dashboard={known.include_dashboard}"] if known.head else []
    options += [f"--{name.replace('_', '-')}={value}" for name, value in launch.resources(ray).items()]
    start([*options, *others], prog_name="ray start")  # where an option comes twice, the later one wins


def _keep_dashboard_from_asking_the_cloud(node_class: Any) -> None:
    """The dashboard asks cloud metadata addresses unless its HOME holds a ray_bootstrap_config.yaml."""
    start_dashboard = node_class.start_api_server

    def start_in_another_home(node: Any, **options: Any) -> None:
        home = Path(node.get_session_dir_path(), "home")
        home.mkdir()
        (home / "ray_bootstrap_config.yaml").write_text("{}\n")
        (home / ".ray").symlink_to(Path.home() / ".ray")  # where Ray looks for its token
        with patch.dict(os.environ, HOME=str(home), PYTHONUSERBASE=site.getuserbase()):
            start_dashboard(node, **options)

    node_class.start_api_server = start_in_another_home


if __name__ == "__main__":
    main(sys.argv[1:])
