"""Runs the command's work on Ray, while workers crash or hang and nodes come and go."""

import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from lagbandit.sweep.ray.attempts import TRIES, Attempt, FailedTry, Retries
from lagbandit.sweep.ray.messages import Backlog, Cancel, Cores, Finished, Submit
from lagbandit.sweep.ray.node_checks import NodeChecks
from lagbandit.sweep.ray.nodes import Nodes, Placement
from lagbandit.sweep.ray.remote import Fault, Outcome, Remote
from lagbandit.sweep.work import Report

log = logging.getLogger("lagbandit")

FIRST_CHECKS = 60.0  # seconds to wait for the checks of the nodes that are there at the start
PAUSE = 2.0  # seconds for which nothing starts after a worker ran out of memory or could not start
HEARTBEAT = 60.0  # seconds without a result, after which the log says what is being waited for
OVERDUE = 10  # times its estimate, and at least HEARTBEAT; a task that takes longer may have hung
IDLE = 10.0  # seconds without work, after which the autoscaler may take its nodes back


@dataclass
class Running:
    """A task on Ray. An attempt has several while backups race one that may have hung."""

    attempt: Attempt
    placement: Placement
    since: float
    cancelled: bool = False

    @property
    def age(self) -> float:
        return time.monotonic() - self.since


class Scheduler:
    def __init__(self, remote: Remote, send: Callable[[object], None], kind: str) -> None:
        """`send` passes a message to the command, and `kind` is that of its cluster."""
        self._remote, self._send, self._kind = remote, send, kind
        self._nodes = Nodes()
        self._checks = NodeChecks(remote, self._nodes)
        self._retries = Retries(self._nodes, names_hosts=kind != "local")
        self._waiting: deque[Attempt] = deque()
        self._running: dict[Any, Running] = {}  # by task
        self._cpus = 0  # as the command was last told
        self._has_work = False
        self._paused_until = 0.0
        self._last_news = self._last_busy = time.monotonic()
        self._told_of_relayed_shards = False

    def serve(self, receive: Callable[[float], object]) -> None:
        """Runs until `receive(timeout)`, which returns the command's next message or None, raises."""
        self._check_first_nodes(receive)
        next_review = 0.0
        while True:
            if time.monotonic() > next_review:
                self._review()
                next_review = time.monotonic() + 1
            tasks = [*self._checks.running, *self._running]
            if (message := receive(0 if tasks else 0.2)) is not None:
                self._obey(message)
            else:
                for task in self._remote.ended(tasks, timeout=0.01):
                    self._finish(task)
            while self._waiting and self._nodes.usable and time.monotonic() > self._paused_until:
                self._start(self._waiting.popleft())

    def _check_first_nodes(self, receive: Callable[[float], object]) -> None:
        """Refuses to begin while a node has another lagbandit. A local Ray has ours."""
        self._nodes.update(self._remote.nodes())
        if self._kind == "local":
            self._nodes.checked.update(self._nodes.alive)
        elif not self._nodes.alive:
            log.info("The cluster has no cores yet. Waiting for a node to join.")
        deadline = time.monotonic() + FIRST_CHECKS
        while self._nodes.unchecked and time.monotonic() < deadline:
            receive(0)  # which only notices that the command has gone
            self._checks.start()
            for task in self._remote.ended(self._checks.running, timeout=1):
                self._checks.finish(task)
            self._nodes.update(self._remote.nodes())
        if self._checks.other_version:
            raise self._checks.refuse(self._checks.other_version)
        self._cpus = self._nodes.cpus
        self._send(Cores(self._cpus))

    def _obey(self, message: object) -> None:
        match message:
            case Submit(key, work):
                self._waiting.append(Attempt(key, work))
            case Backlog(cores):
                self._has_work = True
                if self._kind == "attach":
                    self._remote.request_cores(cores)
            case Cancel():
                self._has_work = False
                while self._waiting:
                    attempt = self._waiting.pop()
                    self._send(Finished(attempt.key, attempt.work, Report()))
                for task, running in self._running.items():
                    running.cancelled = True
                    self._remote.cancel(task)

    def _start(self, attempt: Attempt, busy: Collection[str | None] = ()) -> None:
        placement = self._nodes.place(attempt.work.bytes, attempt.tried, busy)
        task = self._remote.start(attempt.work, placement)
        self._running[task] = Running(attempt, placement, time.monotonic())

    def _finish(self, task: Any) -> None:
        if task in self._checks.running:
            self._checks.finish(task)
            self._checks.start()
            self._tell_cores()
            return
        running, outcome = self._running.pop(task), self._remote.outcome(task)
        attempt = running.attempt
        if outcome.report and not outcome.report.handled and not running.cancelled:
            outcome = Outcome(outcome.node, None, Fault.CRASH, "A plug-in raised KeyboardInterrupt.")
        if not self._wins_its_race(running, outcome):
            return
        if running.cancelled:
            report = outcome.report or Report()
            report.failures.clear()  # they may be no more than the interrupt
            self._send(Finished(attempt.key, attempt.work, report))
        elif outcome.report and outcome.node:
            self._last_news = time.monotonic()
            self._note_if_not_stored(outcome.node, outcome.report)
            self._proceed(self._retries.after_report(attempt, outcome.node, outcome.report))
        else:
            self._after_fault(attempt, outcome)

    def _wins_its_race(self, running: Running, outcome: Outcome) -> bool:
        """Whether the outcome counts. A slow task cannot be told from a hung one, so only success ends it."""
        attempt, rivals = running.attempt, self._tasks_of(running.attempt)
        if rivals and (not outcome.report or attempt.work.divided(outcome.report)[0]):
            attempt.failed.append(FailedTry(outcome.node, "it failed as a backup."))
            return False
        for rival in rivals:
            if self._running.pop(rival).since < running.since:
                attempt.failed.append(FailedTry(self._remote.node_of(rival), "its worker gave no answer."))
            self._remote.abandon(rival)
        return True

    def _after_fault(self, attempt: Attempt, outcome: Outcome) -> None:
        never_began = not outcome.node and outcome.fault in (Fault.CRASH, Fault.SET_UP)
        if never_began:  # some node cannot start a worker, and its check will show which
            self._checks.start(again=True)
        if never_began or outcome.fault is Fault.MEMORY:
            self._paused_until = time.monotonic() + PAUSE
        if outcome.fault in (Fault.NOT_RUN, Fault.VERSION):  # the node's own check finds the latter
            self._waiting.appendleft(attempt)
        else:
            self._proceed(self._retries.after_fault(attempt, outcome))
        self._look_at_nodes()

    def _proceed(self, steps: Iterable[Finished | Attempt]) -> None:
        for step in steps:
            if isinstance(step, Attempt):
                self._waiting.appendleft(step)
            else:
                self._send(step)

    def _review(self) -> None:
        """What is done once a second."""
        self._look_at_nodes()
        now = time.monotonic()
        if self._has_work:
            self._last_busy = now
            self._back_up_overdue_tasks()
        else:
            self._last_news = now
        if now > self._last_busy + IDLE:
            self._remote.request_cores(0)
        if now > self._last_news + HEARTBEAT:
            self._last_news = now
            log.info("Still waiting for %s.", self._awaited())

    def _look_at_nodes(self) -> None:
        self._nodes.update(self._remote.nodes())
        self._checks.start()
        self._tell_cores()
        for task, running in self._running.items():
            if self._nodes.is_stranded(running.placement) and not self._remote.node_of(task):
                self._remote.cancel(task)

    def _tell_cores(self) -> None:
        if self._cpus != self._nodes.cpus:
            self._cpus = self._nodes.cpus
            self._send(Cores(self._cpus))

    def _back_up_overdue_tasks(self) -> None:
        """While cores are idle, starts each overdue task on another node too. The first to finish counts."""
        newest = {running.attempt: running for running in self._running.values()}
        for attempt, running in newest.items():
            overdue = running.age > max(HEARTBEAT, OVERDUE * attempt.work.seconds) and not running.cancelled
            if overdue and len(self._running) < self._cpus:
                busy = [self._remote.node_of(task) for task in self._tasks_of(attempt)]
                has_tries = len(busy) + len(attempt.failed) < TRIES
                if all(busy) and has_tries and self._nodes.has_another(attempt.work.bytes, busy):
                    self._start(attempt, busy)

    def _tasks_of(self, attempt: Attempt) -> list[Any]:
        return [task for task, running in self._running.items() if running.attempt is attempt]

    def _awaited(self) -> str:
        for task, running in self._running.items():  # the oldest first
            if node := self._remote.node_of(task):
                work, age = running.attempt.work, timedelta(seconds=round(running.age))
                return (
                    f"{work.name} on {self._nodes.name(node)}, sent {age} ago ({work.seconds:.0f} s expected)"
                )
        if unchecked := sorted(map(self._nodes.name, self._nodes.unchecked)):
            return f"a worker to start on {unchecked[0]}"
        return "Ray to find a free core" if self._nodes.usable else "a node to join"

    def _note_if_not_stored(self, node: str, report: Report) -> None:
        if report.not_stored and not self._told_of_relayed_shards:
            message = "Shards from %s, and any node like it, go through this command. %s"
            log.warning(message, self._nodes.name(node), report.not_stored)
            self._told_of_relayed_shards = True
