"""The command's side of Ray: hands work to a child process, which runs it on the cluster.

Ray ends a driver without a word, and with status 1, when its node or its head dies. It also takes over
signals and prints to the terminal. All that happens to the child, which the command can outlive.
"""

import logging
import math
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing.connection import Connection, Pipe
from typing import Any

from lagbandit.cell import WorkerPayload
from lagbandit.errors import StoreError
from lagbandit.store.folder import Folder, fresh_name
from lagbandit.sweep.cluster import Cluster
from lagbandit.sweep.ray import private_folder
from lagbandit.sweep.ray.messages import (
    CLUSTER_LOST,
    Backlog,
    Cancel,
    ClusterError,
    Cores,
    Finished,
    Start,
    Submit,
)
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.work import Report, Work
from lagbandit.sweep.worker import Destination

log = logging.getLogger("lagbandit")

GRACE = 3.0  # seconds for interrupted tasks to store their finished cells
WORTH_A_CORE = 60.0  # seconds of work, for each core that the autoscaler is asked for
BACKLOG_EVERY = 5.0  # seconds


@contextmanager
def ray_pool(
    cluster: Cluster, payload: WorkerPayload, folder: Folder, signals: Signals
) -> Iterator["RayPool"]:
    """Starts or joins the cluster, and leaves it when the context ends."""
    with (
        _marker_file(folder) as marker_file,
        private_folder.made(private_folder.fresh_path()) as ray_folder,
        _child_process() as connection,
    ):
        destination = Destination(folder, marker_file)
        setup = {"payload": vars(payload), "destination": destination, "directory": os.getcwd()}
        yield RayPool(connection, Start(cluster, ray_folder, setup), signals)


@contextmanager
def _marker_file(folder: Folder) -> Iterator[str]:
    """Writes a file that only this run has. A worker that can read it sees the same folder as the command."""
    name = f"tmp/{fresh_name()}"
    folder.write(name, b"A run is using this folder.\n")
    try:
        yield name
    finally:
        folder.patient = False
        with suppress(StoreError):
            folder.delete(name)


@contextmanager
def _child_process() -> Iterator[Connection]:
    """The child ends when the connection closes, even if the command is killed."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lagbandit.sweep.ray.child_process"],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=None if log.isEnabledFor(logging.DEBUG) else subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C reaches only the command
        )
    try:
        yield ours
    finally:
        try:
            ours.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
        finally:
            process.kill()  # a Ray that it started dies with it
            process.wait()


class RayPool:
    def __init__(self, connection: Connection, start: Start, signals: Signals) -> None:
        self._connection, self._signals = connection, signals
        self._keys = count()
        self.cpus, self._is_ready = 0, False
        self._send(start)
        while not self._is_ready:
            signals.check()
            self._receive()

    def run(self, queue: deque[Work], prepare: Callable[[int], None]) -> Iterator[tuple[Work, Report]]:
        """Empties the queue, which may change meanwhile, with at most two tasks sent for each core."""
        unanswered: dict[int, int] = {}  # the number of jobs, by key
        seconds: dict[int, float] = {}  # of the work that was sent, by key
        next_backlog = 0.0
        try:
            while (queue or unanswered) and not self._signals.caught:
                prepare(self.cpus)
                if time.monotonic() > next_backlog:
                    seconds = {key: seconds[key] for key in unanswered}
                    self._send(_backlog([*seconds.values(), *(work.seconds for work in queue)]))
                    next_backlog = time.monotonic() + BACKLOG_EVERY
                while queue and len(unanswered) < 2 * self.cpus:
                    key, work = next(self._keys), queue.popleft()
                    unanswered[key], seconds[key] = len(work), work.seconds
                    self._send(Submit(key, work))
                yield from self._answer(unanswered)
        finally:
            if self._signals.caught:  # at once, since `ray job stop` soon kills the child too
                self._send(Backlog(0))
            self._send(Cancel())
        deadline = time.monotonic() + GRACE
        while unanswered and time.monotonic() < deadline:
            yield from self._answer(unanswered)

    def _answer(self, unanswered: dict[int, int]) -> Iterator[tuple[Any, Report]]:
        """Yields the next report, if one comes soon."""
        if (finished := self._receive()) and finished.key in unanswered:
            unanswered[finished.key] -= len(finished.work)
            if not unanswered[finished.key]:
                del unanswered[finished.key]
            yield finished.work, finished.report

    def _send(self, message: object) -> None:
        with suppress(OSError):  # the child has gone, and `_receive` says why
            self._connection.send(message)

    def _receive(self) -> Finished | None:
        try:
            message = self._connection.recv() if self._connection.poll(0.2) else None
        except (EOFError, OSError):
            message = ClusterError(CLUSTER_LOST)
        match message:
            case ClusterError():
                self._signals.check()  # a scheduler's SIGTERM can reach Ray too
                raise StoreError(str(message))
            case logging.LogRecord():
                log.log(message.levelno, "%s", message.getMessage())
            case Cores(number):
                self.cpus, self._is_ready = number, True
            case Finished():
                return message
        return None


def _backlog(task_seconds: list[float]) -> Backlog:
    """A node takes about a minute to start, so a core is worth asking for only with that much to do."""
    return Backlog(min(len(task_seconds), math.ceil(sum(task_seconds) / WORTH_A_CORE)))
