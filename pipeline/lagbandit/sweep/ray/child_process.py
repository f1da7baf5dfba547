"""The child process that talks to Ray for a command. Its standard input is its connection to the command."""

import logging
import os
import pickle
import shutil
import threading
from contextlib import ExitStack, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from typing import Any

from lagbandit.sweep.ray import launch, slurm
from lagbandit.sweep.ray.messages import ClusterError, Start
from lagbandit.sweep.ray.remote import Remote
from lagbandit.sweep.ray.scheduler import Scheduler


class Link:
    """The connection to the command. A thread takes in every message at once, so neither end can block."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._inbox: SimpleQueue[bytes | None] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        with suppress(OSError):  # `receive` tells of that
            self._connection.send(message)

    put_nowait = send  # as `QueueHandler` calls it

    def receive(self, timeout: float | None) -> Any:
        """Returns None if nothing comes in time. Raises EOFError once the command has gone."""
        try:
            data = self._inbox.get(timeout=timeout)
        except Empty:
            return None
        if data is None:
            raise EOFError
        return pickle.loads(data)

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._inbox.put(self._connection.recv_bytes())
        self._inbox.put(None)


def serve(link: Link, start: Start) -> None:
    """Starts or joins Ray, and runs the command's work until the command closes the connection."""
    cluster = start.cluster
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, start.folder, ignore_errors=True)  # a killed command cannot
        if cluster.kind == "local":
            ray = stack.enter_context(launch.started(cluster.cpus, start.folder))
        elif cluster.kind == "slurm":
            ray = stack.enter_context(launch.joined(stack.enter_context(slurm.cluster(start.folder))))
        else:
            ray = stack.enter_context(launch.joined(cluster.address))
        remote = Remote(ray, start.setup)
        with suppress(EOFError):
            Scheduler(remote, link.send, cluster.kind).serve(link.receive)
        remote.request_cores(0)


def main() -> None:
    link = Link(Connection(os.dup(0)))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    log = logging.getLogger("lagbandit")
    log.setLevel(logging.INFO)
    log.addHandler(QueueHandler(link))  # type: ignore[arg-type]
    try:
        serve(link, link.receive(timeout=None))
    except ClusterError as error:
        link.send(ClusterError(" ".join(str(error).split())[:1000]))
    except Exception as error:  # nobody reads this process's stderr
        link.send(ClusterError(f"The link to Ray failed: {error!r:.500}"))


if __name__ == "__main__":
    main()
    os._exit(0)  # Ray's exit hooks can wait long for a cluster that has gone
