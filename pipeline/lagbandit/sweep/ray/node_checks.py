"""Runs an empty task on each node before it is used, to see that its workers start and have our lagbandit."""

import logging
from collections import Counter
from typing import Any

from lagbandit.sweep.ray.messages import ClusterError, release
from lagbandit.sweep.ray.nodes import Nodes
from lagbandit.sweep.ray.remote import Fault, Remote

log = logging.getLogger("lagbandit")

TRIES = 3


class NodeChecks:
    def __init__(self, remote: Remote, nodes: Nodes) -> None:
        self._remote, self._nodes = remote, nodes
        self._failures: Counter[str] = Counter()  # by node
        self.running: dict[Any, str] = {}  # each task's node
        self.other_version: list[str] = []  # nodes

    def start(self, again: bool = False) -> None:
        """Checks the nodes that have not passed, and with `again` those that have."""
        nodes = self._nodes.unchecked.union(self._nodes.usable if again else ())
        for node in nodes - set(self.running.values()):
            self.running[self._remote.check(node)] = node

    def finish(self, task: Any) -> None:
        """Takes a check's outcome. Raises ClusterError if that leaves only nodes that cannot be used."""
        nodes, node, outcome = self._nodes, self.running.pop(task), self._remote.outcome(task)
        if not outcome.fault:
            nodes.checked.add(node)
            del self._failures[node]
        elif outcome.fault is Fault.VERSION:
            self.other_version.append(node)
            self._exclude(node, f"it has {outcome.details}, and this is {release()}")
        elif outcome.fault not in (Fault.NODE_LOST, Fault.NOT_RUN):
            nodes.checked.discard(node)
            self._failures[node] += 1
            if self._failures[node] == TRIES:
                last_line = outcome.details.strip().rpartition("\n")[2]
                self._exclude(node, f"on an empty task, {outcome.fault.value}: {last_line:.300}")

    def refuse(self, unusable: list[str]) -> ClusterError:
        causes = (f"Cannot use {self._nodes.name(node)}: {self._nodes.unusable[node]}." for node in unusable)
        return ClusterError(" ".join(sorted(causes)))

    def _exclude(self, node: str, cause: str) -> None:
        self._nodes.exclude(node, cause)
        if self._nodes.alive and self._nodes.alive.keys() <= self._nodes.unusable.keys():
            raise self.refuse(list(self._nodes.alive))
        log.warning("Not using %s: %s.", self._nodes.name(node), cause)
