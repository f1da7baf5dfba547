"""Decides what becomes of work that has failed: another node, smaller parts, or the end."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lagbandit.store.failures import Failure
from lagbandit.sweep.ray.messages import Finished
from lagbandit.sweep.ray.nodes import Nodes
from lagbandit.sweep.ray.remote import Fault, Outcome
from lagbandit.sweep.work import Report

TRIES = 4  # for one cell, on nodes that are still there
LOST_NODES = 12  # a cell that has been on so many when they were lost is taken to be the cause
PARTS = 4  # into which a batch is split, to find the cell that crashes it


class FailedTry(NamedTuple):
    node: str | None
    cause: str
    node_lost: bool = False


@dataclass(eq=False)
class Attempt:
    """Some of the work that the command submitted under `key`, and how it has failed so far."""

    key: int
    work: Any  # a `Task` or a `CallTask`
    failed: list[FailedTry] = field(default_factory=list)

    @property
    def tried(self) -> set[str | None]:
        return {each.node for each in self.failed}


class Retries:
    """Its methods yield what to send to the command, and what to run again."""

    def __init__(self, nodes: Nodes, names_hosts: bool) -> None:
        self._nodes, self._names_hosts = nodes, names_hosts

    def after_report(self, attempt: Attempt, node: str, report: Report) -> Iterator[Finished | Attempt]:
        """Cells that raised an error get one try on each other node, since the cause may be this one."""
        failed, rest = attempt.work.divided(report)
        if report.handled > len(failed or ()) + len(report.irreproducible):
            self._nodes.succeeded(node)
            for earlier in attempt.failed:
                if earlier.node and earlier.node != node and not earlier.node_lost:
                    self._nodes.bar(earlier.node, earlier.cause)
        work = attempt.work
        if failed:
            cause = report.failures[0].error if report.failures else str(report.error or "a plug-in failed")
            again = Attempt(attempt.key, failed, [*attempt.failed, FailedTry(node, cause)])
            if self._has_tries_left(again) and self._nodes.has_another(failed.bytes, again.tried):
                yield again
                certain = [each for each in report.failures if each.cell in report.irreproducible]
                work, report = rest, replace(report, handled=report.handled - len(failed), failures=certain)
        if work:
            failures = [each._replace(error=each.error + self._where(node)) for each in report.failures]
            yield Finished(attempt.key, work, replace(report, failures=failures))

    def after_fault(self, attempt: Attempt, outcome: Outcome) -> Iterator[Finished | Attempt]:
        """A batch that crashes on two nodes, or on the only one, is split until one cell is to blame."""
        assert outcome.fault
        cause, work = outcome.fault.value, attempt.work
        attempt.failed.append(FailedTry(outcome.node, f"{cause}.", outcome.fault is Fault.NODE_LOST))
        has_another = self._nodes.has_another(work.bytes, attempt.tried)
        may_repeat = outcome.fault is Fault.NODE_LOST or has_another
        if len(work) > 1:
            if may_repeat and len(attempt.failed) < 2:
                yield attempt
            else:
                yield from (Attempt(attempt.key, part) for part in work.split(PARTS))
        elif self._has_tries_left(attempt) and (may_repeat or work.repeats_on_a_node):
            yield attempt
        else:
            tries = f"in the last of {len(attempt.failed)} tries, none of which finished"
            error = f"{cause[0].upper()}{cause[1:]} {tries}.{self._where(outcome.node)}"
            yield Finished(attempt.key, work, Report(1, [Failure(work.name, error, outcome.details)]))

    def _has_tries_left(self, attempt: Attempt) -> bool:
        """A try does not count if its node has gone since, or turned out to be unusable, or is unknown."""
        counted = sum(each.node in self._nodes.usable and not each.node_lost for each in attempt.failed)
        return counted < TRIES and len(attempt.failed) - counted < LOST_NODES

    def _where(self, node: str | None) -> str:
        return f" (on {self._nodes.name(node)})" if self._names_hosts else ""
