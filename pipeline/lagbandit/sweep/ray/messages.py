"""The messages between a command and its Ray driver process, and the pipes that carry them."""

import pickle
import threading
from contextlib import suppress
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import IO, Any, NamedTuple

from lagbandit.cell import REVISION

CLUSTER_LOST = "Lost the Ray cluster. What had finished is kept, and the same command resumes."


class Submit(NamedTuple):
    key: int
    call: bytes | None  # a pickled function of the payload; None only checks the node's release
    memory: int = 0
    nodes: str = ""  # a Ray label selector over node ids


class Cancel(NamedTuple):
    key: int


class Node(NamedTuple):
    name: str
    cpus: int
    memory: int


class NodeList(NamedTuple):
    """The nodes that are alive and have cores. It is sent first, and then whenever they change."""

    by_id: dict[str, Node]


class VersionMismatch(NamedTuple):
    """The task met a node with another lagbandit, and did not run."""

    node: str
    release: str


class WorkerCrash(NamedTuple):
    what: str
    traceback: str
    short_node: str = ""  # the node that ran out of memory, if that was the cause


class Done(NamedTuple):
    key: int
    outcome: (
        bytes | VersionMismatch | WorkerCrash | None
    )  # bytes are the pickled report, and None means that it never ran


class Fatal(NamedTuple):
    message: str


def release() -> str:
    """Returns the version of lagbandit, which every node must share."""
    return f"lagbandit {version('lagbandit')} (revision {REVISION})"


class MessagePipe:
    """A thread takes in every message at once, so the two ends can never block each other."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._outgoing = outgoing
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, args=[incoming], daemon=True).start()

    def send(self, message: Any) -> None:
        with suppress(BrokenPipeError):  # `receive` tells of that
            pickle.dump(message, self._outgoing, pickle.HIGHEST_PROTOCOL)
            self._outgoing.flush()

    def receive(self, timeout: float | None) -> Any:
        """None if nothing comes in time. Raises EOFError once the other end has gone."""
        with suppress(Empty):
            if (message := self._inbox.get(timeout=timeout)) is not EOFError:
                return message
            self._inbox.put(EOFError)
            raise EOFError
        return None

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._outgoing.close()

    def _listen(self, incoming: IO[bytes]) -> None:
        try:
            with incoming, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._inbox.put(pickle.load(incoming))
        finally:
            self._inbox.put(EOFError)
