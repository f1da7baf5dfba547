"""The health of a cluster's nodes, and which of them may take a task.

There is one rule: a node is barred when work that failed on it succeeds on another node, however it failed.
The bar lasts `FIRST_BAR` seconds, and twice as long each time, until the node finishes some work again. A
barred node gets only the work that no other can take. A node that fails even an empty task is never used.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

log = logging.getLogger("lagbandit")

INTERPRETER = 200 << 20  # bytes that a worker needs before it plays anything
MEMORY_STEP = 256 << 20  # Ray reuses a worker's lease only for equal demands
FIRST_BAR = 30.0  # seconds


class Node(NamedTuple):
    name: str
    cpus: int
    memory: int


class Placement(NamedTuple):
    memory: int
    avoided: frozenset[str]  # node ids


class Nodes:
    """Nodes are known by their ids."""

    def __init__(self) -> None:
        self.alive: dict[str, Node] = {}
        self.checked: set[str] = set()  # those that have run an empty task
        self.unusable: dict[str, str] = {}  # those that could not, with the cause
        self._names: dict[str, str] = {}  # of lost nodes too
        self._proven: set[str] = set()  # those that have finished some work
        self._bars: Counter[str] = Counter()  # in a row
        self._barred_until: dict[str, float] = {}

    @property
    def usable(self) -> dict[str, Node]:
        return {key: node for key, node in self.alive.items() if key in self.checked}

    @property
    def unchecked(self) -> set[str]:
        return self.alive.keys() - self.checked - self.unusable.keys()

    @property
    def cpus(self) -> int:
        return sum(node.cpus for node in self.usable.values())

    def name(self, node: str | None) -> str:
        return self._names.get(node or "", "a node that Ray did not name")

    def update(self, alive: dict[str, Node]) -> None:
        for node in self.alive.keys() - alive.keys():
            log.info("The cluster no longer has %s.", self.name(node))
        self.alive = alive
        self._names |= {key: node.name for key, node in alive.items()}

    def exclude(self, node: str, cause: str) -> None:
        """Gives up on a node that cannot run even an empty task."""
        self.checked.discard(node)
        self.unusable[node] = cause

    def succeeded(self, node: str) -> None:
        self._proven.add(node)
        if not self.is_barred(node):
            del self._bars[node]

    def bar(self, node: str, failure: str) -> None:
        """Bars a node, on which work has failed that another node then finished."""
        if node in self.usable and not self.is_barred(node):
            seconds = FIRST_BAR * 2 ** self._bars[node]
            self._bars[node] += 1
            self._barred_until[node] = time.monotonic() + seconds
            message = "Not using %s for %.0f s. Another node finished work that failed there: %s"
            log.warning(message, self.name(node), seconds, failure)

    def is_barred(self, node: str) -> bool:
        return time.monotonic() < self._barred_until.get(node, -math.inf)

    def place(
        self, task_bytes: int, tried: Collection[str | None], busy: Collection[str | None]
    ) -> Placement:
        """Returns the memory to ask for and the nodes to avoid.

        The work has failed on the nodes `tried`, and is still running on those that are `busy`.
        """

        def drawbacks(node: str) -> tuple[bool, ...]:
            return node in busy, node in tried, self.is_barred(node), bool(tried) and node not in self._proven

        memory, roomy = self._room(task_bytes)
        least = min(map(drawbacks, roomy))
        best = {node for node in roomy if drawbacks(node) == least}
        return Placement(memory, frozenset(self.alive.keys() - best))

    def has_another(self, task_bytes: int, tried: Collection[str | None]) -> bool:
        """Whether a node that has not been tried could take the work."""
        return any(node not in tried for node in self._room(task_bytes)[1])

    def is_stranded(self, placement: Placement) -> bool:
        """Whether there are nodes, and none of them could ever take a task placed so."""
        allowed = (node for key, node in self.usable.items() if key not in placement.avoided)
        return bool(self.usable) and not any(node.memory >= placement.memory for node in allowed)

    def _room(self, task_bytes: int) -> tuple[int, list[str]]:
        """Returns the memory to ask for, which is at most the largest node's, and the nodes that have it."""
        demand = math.ceil((INTERPRETER + task_bytes) / MEMORY_STEP) * MEMORY_STEP
        memory = min(demand, max((node.memory for node in self.usable.values()), default=0))
        return memory, [key for key, node in self.usable.items() if node.memory >= memory]
