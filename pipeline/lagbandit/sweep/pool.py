"""Runs tasks on Ray while workers crash and nodes come and go."""

import logging
import math
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError, WorkerCrashedError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from lagbandit.cell import REVISION, Assets
from lagbandit.store.failures import Failure
from lagbandit.store.folder import Folder, StoreError
from lagbandit.sweep.cluster import answers
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.tasks import Task
from lagbandit.sweep.worker import Report

log = logging.getLogger("lagbandit")

CRASHES = 4  # of one cell alone, before it is recorded as failed
INTERPRETER = 200 << 20  # bytes that a worker needs before it plays anything
HEAD_PATIENCE = 15.0  # seconds; Ray itself ends a driver that has been without its head for 60
GRACE = 3.0  # seconds for interrupted tasks to store their finished cells


def _entry() -> Callable[..., Any]:
    """The remote function. It is nested so that it travels whole, to nodes with any lagbandit or none."""

    def enter(expected: str, order: bytes | None, arrays: Any = None, modules: Any = None) -> Any:
        try:
            from lagbandit import cell

            found = f"lagbandit {version('lagbandit')} (revision {cell.REVISION})"
        except ImportError:
            found = "no lagbandit"
        if found != expected:
            return ray.get_runtime_context().get_node_id(), found
        from lagbandit.sweep.worker import perform

        if order is None:
            return None
        task, folder, beacon = pickle.loads(order)
        return perform(task, cell.Assets(arrays, modules), folder, beacon)

    return enter


class RayPool:
    def __init__(self, head: str, assets: Assets, folder: Folder, beacon: str, signals: Signals) -> None:
        self._head, self._folder, self._beacon, self._signals = head, folder, beacon, signals
        self._release = f"lagbandit {version('lagbandit')} (revision {REVISION})"
        self._enter = ray.remote(max_retries=0)(_entry())  # `_retry` decides instead
        self._assets = ray.put(assets.arrays), ray.put(assets.modules)
        self._nodes: dict[str, dict[str, Any]] = {}  # those alive, with cores, and not barred
        self._barred: set[str] = set()
        self._heard = -math.inf
        self._look()

    @property
    def cpus(self) -> int:
        return max(1, int(sum(node["Resources"]["CPU"] for node in self._nodes.values())))

    def check_nodes(self) -> None:
        """Refuse to start while any node has another lagbandit."""
        waiting = [
            self._enter.options(
                num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)
            ).remote(self._release, None)
            for node in self._nodes
        ]
        names = {node: self._name(node) for node in self._nodes}
        strangers = []
        while waiting:
            self._signals.check()
            self._look()
            ready, waiting = ray.wait(waiting, timeout=0.25)
            for answer in map(_outcome, ready):
                if isinstance(answer, tuple):
                    strangers.append(f"{names[answer[0]]} has {answer[1]}")
        if strangers:
            raise StoreError(f"This is {self._release}, but {', and '.join(sorted(strangers))}.")

    def run(self, queue: deque[Task]) -> Iterator[tuple[Task, Report]]:
        """Empty the queue, which may grow meanwhile, with at most two tasks in flight for each core."""
        flying: dict[ray.ObjectRef, tuple[Task, float]] = {}  # with the memory that each declared
        while (queue or flying) and not self._signals.caught:
            if self._look():
                for ref, (task, memory) in list(flying.items()):
                    if memory > self._memory(task):  # no node that is left could ever run it
                        ray.cancel(ref)
                        queue.appendleft(flying.pop(ref)[0])
            while queue and len(flying) < 2 * self.cpus:
                task = queue.popleft()
                flying[self._submit(task)] = task, self._memory(task)
            for ref in ray.wait(list(flying), timeout=0.25)[0]:
                task, outcome = flying.pop(ref)[0], _outcome(ref)
                if report := outcome if isinstance(outcome, Report) else self._retry(task, outcome, queue):
                    yield task, report
        for ref in flying:
            ray.cancel(ref)
        for ref in ray.wait(list(flying), num_returns=len(flying), timeout=GRACE)[0] if flying else []:
            if isinstance(outcome := _outcome(ref), Report):
                yield flying[ref][0], outcome

    def _submit(self, task: Task) -> ray.ObjectRef:
        elsewhere = {"ray.io/node-id": f"!in({','.join(sorted(self._barred))})"} if self._barred else None
        order = pickle.dumps((task, self._folder, self._beacon))
        options = self._enter.options(num_cpus=1, memory=self._memory(task), label_selector=elsewhere)
        return options.remote(self._release, order, *self._assets)

    def _memory(self, task: Task) -> int:
        """In coarse steps, since Ray reuses a worker's lease only for equal demands."""
        demand = math.ceil((INTERPRETER + task.bytes) / (256 << 20)) * (256 << 20)
        largest = max((node["Resources"].get("memory", 0) for node in self._nodes.values()), default=demand)
        return int(min(demand, largest))

    def _retry(self, task: Task, trouble: Any, queue: deque[Task]) -> Report | None:
        """Queue a lost task again, or give up on the one cell that keeps killing its worker."""
        if isinstance(trouble, tuple):
            node, found = trouble
            if node not in self._barred:
                self._look(now=True)
                log.warning(
                    "Not using %s: it has %s, and this is %s.", self._name(node), found, self._release
                )
                self._barred.add(node)
                self._look(now=True)
            queue.appendleft(task)
        elif not isinstance(trouble, WorkerCrashedError | OutOfMemoryError | RayTaskError):
            queue.appendleft(task)  # its node or its result was lost, which is no fault of the task
        elif len(task.jobs) > 1:
            queue.extendleft(task.split(4))
        elif task.crashes + 1 < CRASHES:
            queue.appendleft(Task(task.jobs, task.crashes + 1))
        else:
            cause = "ran out of memory" if isinstance(trouble, OutOfMemoryError) else "crashed"
            error = f"Its worker {cause} {CRASHES} times."
            if isinstance(trouble, RayTaskError):
                error = f"{type(trouble.cause).__name__}: {' '.join(str(trouble.cause).split())}"
            return Report(1, [Failure(task.jobs[0].cell.id, error, str(trouble))])
        return None

    def _look(self, now: bool = False) -> bool:
        """Update the nodes, at most once a second. True if they changed."""
        silence = time.monotonic() - self._heard
        if silence < 1 and not now:
            return False
        deadline = time.monotonic() + HEAD_PATIENCE
        while not answers(self._head):  # asked first, since Ray's own calls would block
            self._signals.check()
            if time.monotonic() > deadline:
                raise StoreError(f"Lost the Ray cluster at {self._head}. Run the command again to resume.")
            time.sleep(0.5)
        nodes = {
            node["NodeID"]: node
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU", 0) >= 1 and node["NodeID"] not in self._barred
        }
        changed = nodes.keys() != self._nodes.keys()
        if not nodes and (changed or silence == math.inf):
            log.warning("The cluster has no cores to work on. Waiting for a node to join.")
        self._nodes, self._heard = nodes, time.monotonic()
        return changed

    def _name(self, node: str) -> str:
        about = self._nodes.get(node, {})
        return f"node {about.get('NodeManagerHostname')} ({about.get('NodeManagerAddress')}, id {node[:8]})"


def _outcome(ref: ray.ObjectRef) -> Any:
    """A task's report, or the id and release of a node that refused it, or Ray's error."""
    try:
        return ray.get(ref)
    except RayError as error:
        return error
