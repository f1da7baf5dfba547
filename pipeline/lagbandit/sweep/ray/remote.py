"""The calls to Ray: start a task, learn what became of it, list the nodes, and ask for more of them."""

import pickle
import sys
import uuid
from collections.abc import Collection
from enum import Enum
from typing import Any, NamedTuple

from lagbandit.sweep.ray import launch
from lagbandit.sweep.ray.messages import CLUSTER_LOST, ClusterError, release
from lagbandit.sweep.ray.nodes import Node, Placement
from lagbandit.sweep.work import Report


class Fault(Enum):
    """Why a task gave no report."""

    CRASH = "its worker crashed"
    MEMORY = "its worker ran out of memory"
    NODE_LOST = "its node was lost"
    SET_UP = "Ray could not set up its worker"
    VERSION = "its node has another lagbandit"
    NOT_RUN = "it was not run"


class Outcome(NamedTuple):
    """What became of a task."""

    node: str | None  # its id, or None if the task never began
    report: Report | None = None
    fault: Fault | None = None
    details: str = ""


def enter(expected: str, record: bytes, work: bytes | None, setup: dict[str, Any] | None) -> tuple:
    """The remote function. It travels whole, to nodes with any lagbandit or none.

    So it returns only built-in types: its node, that node's lagbandit, and the pickled report. Ray does not
    say where a task crashed, so while it runs, its node is kept under the key `record` in Ray's head.
    """
    import ray
    from ray.experimental import internal_kv

    node = ray.get_runtime_context().get_node_id()
    internal_kv._internal_kv_put(record, node.encode())
    try:
        from lagbandit.sweep.ray.messages import release
        from lagbandit.sweep.worker import perform

        found = release()
    except Exception as error:
        found = f"no working lagbandit ({error})"
    report = None
    if found == expected and work and setup:
        report = pickle.dumps(perform(pickle.loads(work), **setup))
    internal_kv._internal_kv_del(record)
    return node, found, report


class Remote:
    """A task is known by Ray's reference to its result."""

    def __init__(self, ray: Any, setup: dict[str, Any]) -> None:
        ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
        self._ray, self._release = ray, release()
        self._enter = ray.remote(max_retries=0)(enter)  # the scheduler decides what to try again
        self._setup = ray.put(setup)
        self._records: dict[Any, bytes] = {}  # by task
        self._requested = 0

    def nodes(self) -> dict[str, Node]:
        """Returns the nodes that are alive and have cores, by id."""
        self._require_head()
        return {
            node["NodeID"]: Node(
                "node {NodeManagerHostname} ({NodeManagerAddress}, id {NodeID:.8})".format(**node),
                int(node["Resources"]["CPU"]),
                int(node["Resources"].get("memory", 0)),
            )
            for node in self._ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
        }

    def start(self, work: object, placement: Placement) -> Any:
        avoided = f"!in({','.join(sorted(placement.avoided))})" if placement.avoided else None
        return self._start(pickle.dumps(work), self._setup, avoided, num_cpus=1, memory=placement.memory)

    def check(self, node: str) -> Any:
        """Starts an empty task on the node, which shows whether its workers start and have our lagbandit."""
        return self._start(None, None, node, num_cpus=0)

    def ended(self, tasks: Collection[Any], timeout: float) -> list[Any]:
        """Returns one of the tasks that have ended, or none."""
        return self._ray.wait(list(tasks), timeout=timeout)[0]

    def cancel(self, task: Any) -> None:
        self._ray.cancel(task)

    def abandon(self, task: Any) -> None:
        """Kills the task's worker. Its outcome must not be asked for."""
        self._ray.cancel(task, force=True)
        self._ray.experimental.internal_kv._internal_kv_del(self._records.pop(task))

    def node_of(self, task: Any) -> str | None:
        """Returns the node that is running the task, or None if none has begun it."""
        node = self._ray.experimental.internal_kv._internal_kv_get(self._records[task])
        return node and node.decode()

    def outcome(self, task: Any) -> Outcome:
        try:
            node, found, report = self._ray.get(task)
        except self._ray.exceptions.RayError as error:
            self._require_head()
            outcome = Outcome(self.node_of(task), None, self._fault(error), str(error))
            self._ray.experimental.internal_kv._internal_kv_del(self._records.pop(task))
            return outcome
        del self._records[task]
        if found != self._release:
            return Outcome(node, None, Fault.VERSION, found)
        return Outcome(node, report and pickle.loads(report))

    def request_cores(self, cores: int) -> None:
        """Tells Ray's autoscaler how many cores are wanted. The request stands until the next one."""
        if cores or self._requested:  # another command may have replaced the last request
            from ray.autoscaler.sdk import request_resources

            self._require_head()
            request_resources(num_cpus=cores)
            self._requested = cores

    def _start(self, work: bytes | None, setup: Any, nodes: str | None, **resources: int) -> Any:
        record = f"lagbandit/{uuid.uuid4().hex}".encode()
        function = self._enter.options(label_selector=nodes and {"ray.io/node-id": nodes}, **resources)
        task = function.remote(self._release, record, work, setup)
        self._records[task] = record
        return task

    def _fault(self, error: Exception) -> Fault:
        errors = self._ray.exceptions
        faults = {
            (errors.TaskCancelledError, errors.TaskUnschedulableError): Fault.NOT_RUN,
            (errors.NodeDiedError, errors.ObjectLostError): Fault.NODE_LOST,
            errors.OutOfMemoryError: Fault.MEMORY,
            errors.RuntimeEnvSetupError: Fault.SET_UP,
        }
        if isinstance(error, errors.LocalRayletDiedError):
            raise ClusterError(CLUSTER_LOST) from error
        return next((fault for kinds, fault in faults.items() if isinstance(error, kinds)), Fault.CRASH)

    def _require_head(self) -> None:
        if not launch.answers(self._ray.get_runtime_context().gcs_address, tries=8):
            raise ClusterError(CLUSTER_LOST)
