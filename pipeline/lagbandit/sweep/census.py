"""`python -m lagbandit.sweep.census ADDRESS NODES SECONDS` waits for nodes, and prints how many joined."""

import os
import sys
import time

from lagbandit.sweep.ray import launch


def joined(address: str, expected: int, seconds: float) -> int:
    ray = launch.join(address)
    deadline = time.monotonic() + seconds
    while (alive := sum(node["Alive"] for node in ray.nodes())) < expected and time.monotonic() < deadline:
        time.sleep(1)
    return alive


if __name__ == "__main__":
    answer = os.dup(1)
    os.dup2(2, 1)  # whatever Ray prints must stay out of the answer
    try:
        os.write(answer, b"%d\n" % joined(sys.argv[1], int(sys.argv[2]), float(sys.argv[3])))
    except launch.ClusterError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
