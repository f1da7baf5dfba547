"""Decides which of a cluster's nodes may take a task."""

import logging
import math
import time
from typing import NamedTuple

from lagbandit.errors import StoreError
from lagbandit.sweep.ray.messages import Node, VersionMismatch, release

log = logging.getLogger("lagbandit")

INTERPRETER = 200 << 20  # bytes that a worker needs before it plays anything
MEMORY_STEP = 256 << 20  # Ray reuses a worker's lease only for equal demands
REST = 30.0  # seconds for which a node that ran out of memory is passed over
PAUSE = 2.0  # seconds for which no task starts anywhere after that, since it may be the only node


class Placement(NamedTuple):
    memory: int
    avoided: frozenset[str]  # node ids

    @property
    def selector(self) -> str:
        return f"!in({','.join(sorted(self.avoided))})" if self.avoided else ""


class Nodes:
    def __init__(self) -> None:
        self.usable: dict[str, Node] = {}  # those that are alive and have our lagbandit
        self._barred: set[str] = set()
        self._ran_short: dict[str, float] = {}  # when each last ran out of memory

    @property
    def paused(self) -> bool:
        return any(time.monotonic() < when + PAUSE for when in self._ran_short.values())

    def update(self, alive: dict[str, Node]) -> None:
        self.usable = {key: node for key, node in alive.items() if key not in self._barred}
        if not self.usable:
            log.warning("The cluster has no cores to work on. Waiting for a node to join.")

    def bar(self, mismatch: VersionMismatch) -> None:
        """Stops using a node that has another version of lagbandit."""
        if mismatch.node in self._barred:
            return
        name = self._name(mismatch.node)
        self.usable.pop(mismatch.node, None)
        if not self.usable:
            raise StoreError(f"This is {release()}, but {name} has {mismatch.release}.")
        log.warning("Not using %s: it has %s, and this is %s.", name, mismatch.release, release())
        self._barred.add(mismatch.node)

    def rest(self, node: str) -> None:
        """Avoids a node that ran out of memory, since it looks idle and would get every retry."""
        if node not in self._ran_short:
            log.warning("Memory is short on %s. Its tasks go elsewhere if they can.", self._name(node))
        self._ran_short[node] = time.monotonic()

    def place(self, task_bytes: int) -> Placement:
        """Returns the memory to ask for, which is at most the largest node's, and the nodes to avoid."""
        demand = math.ceil((INTERPRETER + task_bytes) / MEMORY_STEP) * MEMORY_STEP
        memory = min(demand, max((node.memory for node in self.usable.values()), default=demand))
        resting = {node for node, when in self._ran_short.items() if time.monotonic() < when + REST}
        avoiding_resting = Placement(memory, frozenset(self._barred | resting))
        return (
            avoiding_resting if self._fits(avoiding_resting) else Placement(memory, frozenset(self._barred))
        )

    def is_stranded(self, placement: Placement) -> bool:
        """Whether there are nodes, and none of them could ever take a task placed so."""
        return bool(self.usable) and not self._fits(placement)

    def _fits(self, placement: Placement) -> bool:
        allowed = (node for key, node in self.usable.items() if key not in placement.avoided)
        return any(node.memory >= placement.memory for node in allowed)

    def _name(self, node: str) -> str:
        return self.usable[node].name if node in self.usable else f"node {node[:8]}"
