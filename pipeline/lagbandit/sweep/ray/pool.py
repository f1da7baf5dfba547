"""Runs tasks on Ray while workers crash and nodes come and go."""

import logging
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count

from lagbandit.cell import WorkerPayload
from lagbandit.errors import StoreError
from lagbandit.store.failures import Failure
from lagbandit.store.folder import Folder, fresh_name
from lagbandit.sweep.call_tasks import CallTask, Work
from lagbandit.sweep.cluster import Cluster
from lagbandit.sweep.ray.messages import (
    CLUSTER_LOST,
    Cancel,
    Done,
    Fatal,
    MessagePipe,
    NodeList,
    Submit,
    VersionMismatch,
    WorkerCrash,
    release,
)
from lagbandit.sweep.ray.nodes import Nodes, Placement
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.tasks import Task
from lagbandit.sweep.worker import Report, perform

log = logging.getLogger("lagbandit")

CRASHES = 4  # of the worker or node that has one cell alone, before it is recorded as failed
GRACE = 3.0  # seconds for interrupted tasks to store their finished cells


@contextmanager
def ray_pool(
    cluster: Cluster, payload: WorkerPayload, folder: Folder, signals: Signals
) -> Iterator["RayPool"]:
    """Starts or joins the cluster, and leaves it when the context ends."""
    with _marker_file(folder) as marker_file, _driver_process() as channel:
        channel.send((cluster, vars(payload)))
        pool = RayPool(channel, folder, marker_file, signals)
        if cluster.kind == "attach":
            pool.check_nodes()
        yield pool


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
def _driver_process() -> Iterator[MessagePipe]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "lagbandit.sweep.ray.child_process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if log.isEnabledFor(logging.DEBUG) else subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C reaches only the command
    )
    assert process.stdin and process.stdout
    channel = MessagePipe(process.stdout, process.stdin)
    try:
        yield channel
    finally:
        try:
            channel.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
        finally:
            process.kill()  # a local Ray dies with it
            process.wait()


class RayPool:
    def __init__(self, channel: MessagePipe, folder: Folder, marker_file: str, signals: Signals) -> None:
        self._channel, self._folder, self._marker_file, self._signals = channel, folder, marker_file, signals
        self._keys = count()
        self._nodes = Nodes()
        while not isinstance(self._receive(), NodeList):
            signals.check()

    @property
    def cpus(self) -> int:
        return max(1, sum(node.cpus for node in self._nodes.usable.values()))

    def check_nodes(self) -> None:
        """Refuse to start while any node has another lagbandit."""
        nodes = self._nodes
        waiting = {next(self._keys): node for node in nodes.usable}
        for key, node in waiting.items():
            self._channel.send(Submit(key, None, nodes=node))
        mismatches = []
        while waiting := {key: node for key, node in waiting.items() if node in nodes.usable}:
            self._signals.check()
            if isinstance(done := self._receive(), Done) and done.key in waiting:
                node = waiting.pop(done.key)
                if isinstance(done.outcome, VersionMismatch):
                    mismatches.append(f"{nodes.usable[node].name} has {done.outcome.release}")
        if mismatches:
            raise StoreError(f"This is {release()}, but {', and '.join(sorted(mismatches))}.")

    def run(self, queue: deque[Work]) -> Iterator[tuple[Work, Report]]:
        """Empty the queue, which may grow meanwhile, with at most two tasks in flight for each core."""
        in_flight: dict[int, tuple[Work, Placement]] = {}
        while (queue or in_flight) and not self._signals.caught:
            while queue and len(in_flight) < 2 * self.cpus and not self._nodes.paused:
                task = queue.popleft()
                placement = self._nodes.place(task.bytes)
                in_flight[self._submit(task, placement)] = task, placement
            message = self._receive()
            if isinstance(message, Done) and message.key in in_flight:
                task, _ = in_flight.pop(message.key)
                if report := self._handle_outcome(task, message, queue):
                    yield task, report
            elif isinstance(message, NodeList):
                for key, (_, placement) in in_flight.items():
                    if self._nodes.is_stranded(placement):
                        self._channel.send(Cancel(key))
        yield from self._cancel_all({key: task for key, (task, _) in in_flight.items()})

    def _cancel_all(self, in_flight: dict[int, Work]) -> Iterator[tuple[Work, Report]]:
        for key in in_flight:
            self._channel.send(Cancel(key))
        deadline = time.monotonic() + GRACE
        while in_flight and time.monotonic() < deadline:
            done = self._receive()
            if (
                isinstance(done, Done)
                and (task := in_flight.pop(done.key, None))
                and isinstance(done.outcome, bytes)
            ):
                report = pickle.loads(done.outcome)
                report.failures.clear()  # they may be no more than the interrupt
                yield task, report

    def _submit(self, task: Task | CallTask, placement: Placement) -> int:
        call = (
            task.perform
            if isinstance(task, CallTask)
            else partial(perform, task, self._folder, self._marker_file)
        )
        key = next(self._keys)
        self._channel.send(Submit(key, pickle.dumps(call), placement.memory, placement.selector))
        return key

    def _handle_outcome(self, task: Work, done: Done, queue: deque[Work]) -> Report | None:
        """Returns the task's report, or else puts the task back in the queue."""
        match done.outcome:
            case bytes(report):
                return pickle.loads(report)
            case WorkerCrash() as crash:
                return self._after_crash(task, crash, queue)
            case VersionMismatch() as mismatch:
                self._nodes.bar(mismatch)
        queue.appendleft(task)
        return None

    def _after_crash(self, task: Work, crash: WorkerCrash, queue: deque[Work]) -> Report | None:
        """Crashes are narrowed down to one cell, which is given up after `CRASHES` of its own."""
        if crash.short_node:
            self._nodes.rest(crash.short_node)
        if isinstance(task, Task) and len(task.jobs) > 1:
            queue.extendleft(task.split(4))  # type: ignore[arg-type]  # a queue of tasks holds no calls
        elif task.crashes + 1 < CRASHES:
            queue.appendleft(replace(task, crashes=task.crashes + 1))
        else:
            error = f"{crash.what} in the last of {CRASHES} tries, none of which finished."
            return Report(1, [Failure(task.name, error, crash.traceback)])
        return None

    def _receive(self) -> Done | NodeList | None:
        try:
            message = self._channel.receive(timeout=0.2)
        except EOFError:
            message = Fatal(CLUSTER_LOST)
        if isinstance(message, Fatal):
            self._signals.check()  # a scheduler's SIGTERM can reach Ray too
            raise StoreError(message.message)
        if isinstance(message, NodeList):
            self._nodes.update(message.by_id)
        return message
