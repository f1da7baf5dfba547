"""A stand-in for Ray with a clock of its own, on which the real scheduler runs hours of faults in moments."""

from collections import deque
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

from support.internals import (
    Backlog,
    Failure,
    Fault,
    Finished,
    Node,
    Outcome,
    Report,
    Submit,
    ray_nodes,
    scheduler,
)

GB = 1 << 30


class SimulatedRay:
    """It has the methods of `Remote`. A task takes a second, and goes to the first free node that it may use.

    `fate(node, job)` is None for a job that succeeds, a `Fault`, "raise", "irreproducible" or "hang". An
    empty task asks it with None for the job.
    """

    def __init__(self, names, fate=lambda node, job: None):
        self.alive = {name: Node(name, 1, GB) for name in names}
        self.fate, self.now = fate, 0.0
        self.tasks, self._numbers = {}, count()
        self.played, self.requests, self.events = [], [], []  # events are (time, function), in order

    def nodes(self):
        return dict(self.alive)

    def start(self, work, placement):
        return self._add(work=work, placement=placement, node=None, outcome=None, end=None)

    def check(self, node):
        outcome = Outcome(node, None, self.fate(node, None), "details\nNo space left on device")
        return self._add(work=None, node=node, outcome=outcome, end=self.now)

    def ended(self, tasks, timeout):
        self.now += 0.25
        while self.events and self.events[0][0] <= self.now:
            self.events.pop(0)[1]()
        for task in self.tasks.values():
            if task.node is None and task.end is None:
                self._place(task)
            elif task.node and task.node not in self.alive:
                task.outcome, task.end = Outcome(task.node, None, Fault.NODE_LOST), self.now
        return [key for key in tasks if (end := self.tasks[key].end) is not None and end <= self.now][:1]

    def cancel(self, key):
        self.tasks[key].outcome, self.tasks[key].end = Outcome(None, None, Fault.NOT_RUN), self.now

    def abandon(self, key):
        del self.tasks[key]

    def node_of(self, key):
        return self.tasks[key].node

    def outcome(self, key):
        return self.tasks.pop(key).outcome

    def request_cores(self, cores):
        self.requests.append(cores)

    def run(self, works):
        """Submits the work as the command does, and returns what is `Finished`."""
        queue, left, finished = deque(enumerate(works)), dict(enumerate(map(len, works))), []
        messages, cores = deque([Backlog(len(works))]), []

        def send(message):
            if isinstance(message, Finished):
                finished.append(message)
                left[message.key] -= len(message.work)
            else:
                cores.append(message.number)

        def receive(timeout):
            assert self.now < 10_000, "The scheduler is stuck."
            if not any(left.values()):
                raise EOFError
            if not cores:
                return None
            while queue and sum(bool(left[key]) for key in range(queue[0][0])) < 2 * cores[-1]:
                messages.append(Submit(*queue.popleft()))
            return messages.popleft() if messages else None

        clock = SimpleNamespace(monotonic=lambda: self.now)
        with patch.object(scheduler, "time", clock), patch.object(ray_nodes, "time", clock):
            try:
                scheduler.Scheduler(self, send, "attach").serve(receive)
            except EOFError:
                return finished

    def _add(self, **task):
        self.tasks[key := next(self._numbers)] = SimpleNamespace(**task)
        return key

    def _place(self, task):
        busy = {each.node for each in self.tasks.values() if each.work}
        for name, node in self.alive.items():
            if name not in busy | task.placement.avoided and node.memory >= task.placement.memory:
                task.node, task.end = name, self.now + 1
                self.played.append((name, task.work, task.placement))
                self._play(task, {job.cell.id: self.fate(name, job) for job in task.work.jobs})
                return

    def _play(self, task, fates):
        fault = next((fate for fate in fates.values() if isinstance(fate, Fault)), None)
        failures = [Failure(cell, "ValueError: no") for cell, fate in fates.items() if fate]
        irreproducible = {cell for cell, fate in fates.items() if fate == "irreproducible"}
        report = None if fault else Report(len(task.work), failures, irreproducible)
        task.outcome = Outcome(None if fault is Fault.SET_UP else task.node, report, fault)
        if "hang" in fates.values():
            task.end = float("inf")
