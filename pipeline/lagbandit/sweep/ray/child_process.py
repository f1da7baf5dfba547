"""The process that talks to Ray for a command, and ends when the command's pipe closes.

Ray ends a driver without a word, and with status 1, when its node or its head dies. It also takes over
signals and prints to the terminal. Here all that happens to a process that the command can outlive.
"""

import os
import pickle
import time
from contextlib import suppress
from typing import Any

from lagbandit.sweep.ray import launch
from lagbandit.sweep.ray.launch import ClusterError
from lagbandit.sweep.ray.messages import (
    CLUSTER_LOST,
    Cancel,
    Done,
    Fatal,
    MessagePipe,
    Node,
    NodeList,
    Submit,
    VersionMismatch,
    WorkerCrash,
    release,
)


def enter(expected: str, call: bytes | None, payload: dict[str, Any] | None) -> bytes | list[str] | None:
    """The remote function. As part of __main__ it travels whole, to nodes with any lagbandit or none.

    So it returns only built-in types: the pickled report, or the fields of a `VersionMismatch`.
    """
    import ray

    try:
        import lagbandit.sweep.worker  # noqa: F401  # a node that cannot import it is no use
        from lagbandit.cell import WorkerPayload
        from lagbandit.sweep.ray.messages import release

        found = release()
    except Exception as error:
        found = f"no working lagbandit ({error})"
    if found != expected:
        return [ray.get_runtime_context().get_node_id(), found]
    if call is None or payload is None:
        return None
    return pickle.dumps(pickle.loads(call)(WorkerPayload(**payload)))


class RayDriver:
    def __init__(self, ray: Any, channel: MessagePipe, payload: dict[str, Any]) -> None:
        self._ray, self._channel = ray, channel
        self._release = release()
        self._enter = ray.remote(max_retries=0)(enter)  # the pool decides what to try again
        self._payload = ray.put(payload)
        self._in_flight: dict[Any, int] = {}  # keys, by Ray's reference
        self._nodes: NodeList | None = None

    def serve(self) -> None:
        next_report = 0.0
        while True:
            if time.monotonic() > next_report:
                self._report_nodes()
                next_report = time.monotonic() + 1
            match self._channel.receive(timeout=0 if self._in_flight else 1):
                case Submit() as message:
                    self._in_flight[self._submit(message)] = message.key
                case Cancel(key):
                    for ref in [ref for ref, each in self._in_flight.items() if each == key]:
                        self._ray.cancel(ref)
                case None if self._in_flight:
                    for ref in self._ray.wait(list(self._in_flight), timeout=0.01)[0]:
                        self._channel.send(Done(self._in_flight.pop(ref), self._outcome(ref)))

    def _submit(self, message: Submit) -> Any:
        return self._enter.options(
            num_cpus=1 if message.call else 0,
            memory=message.memory or None,
            label_selector={"ray.io/node-id": message.nodes} if message.nodes else None,
        ).remote(self._release, message.call, message.call and self._payload)

    def _outcome(self, ref: Any) -> bytes | VersionMismatch | WorkerCrash | None:
        errors = self._ray.exceptions
        try:
            value = self._ray.get(ref)
            return VersionMismatch(*value) if isinstance(value, list) else value
        except errors.TaskCancelledError:
            return None
        except errors.OutOfMemoryError as error:
            nodes = self._nodes.by_id if self._nodes else {}
            named = next((node for node in nodes if node in str(error)), "")  # only the text has it
            return WorkerCrash("Its worker ran out of memory", str(error), short_node=named)
        except errors.WorkerCrashedError as error:
            return WorkerCrash("Its worker crashed", str(error))
        except errors.RayTaskError as error:
            return WorkerCrash(f"Its task raised {error.cause!r}", str(error))
        except (errors.NodeDiedError, errors.ObjectLostError) as error:
            return WorkerCrash("Its node died", str(error))
        except errors.TaskUnschedulableError as error:
            return WorkerCrash("Ray could not place it", str(error))
        except errors.LocalRayletDiedError as error:
            raise ClusterError(CLUSTER_LOST) from error
        except errors.RayError as error:
            raise ClusterError(f"The Ray cluster failed: {error}") from error

    def _report_nodes(self) -> None:
        if not launch.answers(self._ray.get_runtime_context().gcs_address, tries=8):
            raise ClusterError(CLUSTER_LOST)
        nodes = {
            node["NodeID"]: Node(
                f"node {node['NodeManagerHostname']} ({node['NodeManagerAddress']}, id {node['NodeID'][:8]})",
                int(node["Resources"]["CPU"]),
                int(node["Resources"].get("memory", 0)),
            )
            for node in self._ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
        }
        if NodeList(nodes) != self._nodes:
            self._nodes = NodeList(nodes)
            self._channel.send(self._nodes)


def main() -> None:
    channel = MessagePipe(open(os.dup(0), "rb"), open(os.dup(1), "wb"))  # noqa: SIM115
    os.dup2(2, 1)  # whatever Ray prints must stay out of the channel
    with suppress(EOFError):
        cluster, payload = channel.receive(timeout=None)
        try:
            ray = launch.start(cluster.cpus) if cluster.kind == "local" else launch.join(cluster.address)
            with suppress(EOFError):
                RayDriver(ray, channel, payload).serve()
            ray.shutdown(wait_for_processes=True)
        except ClusterError as error:
            channel.send(Fatal(" ".join(str(error).split())[:500]))
        except Exception as error:  # nobody reads this process's stderr
            channel.send(Fatal(f"The link to Ray failed: {error!r:.500}"))


if __name__ == "__main__":
    main()
    os._exit(0)  # Ray's exit hooks can wait long for a cluster that has gone
