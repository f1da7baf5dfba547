"""The one place where an outcome becomes an exit status. 1 means a finding, and nothing else does."""

from __future__ import annotations

import logging
from enum import IntEnum
from traceback import format_exception
from typing import TYPE_CHECKING

from lagbandit.errors import InputError, RunError, StoreError

if TYPE_CHECKING:
    from lagbandit.analysis.results import Results

log = logging.getLogger("lagbandit")

HELP = "Exit status: 0 done; 1 a finding, such as a violated bound; 2 bad input; 3 cells failed; 130 stopped."


class Exit(IntEnum):
    DONE = 0
    FINDING = 1
    REFUSED = 2  # bad input, or the disk, store or cluster failed
    CELLS_FAILED = 3
    BUG = 70
    STOPPED = 130


def of_outcome(*, found: bool = False, failed: bool = False) -> Exit:
    """Returns the status of a finished command. A failure comes first, since it may hide a finding."""
    if failed:
        return Exit.CELLS_FAILED
    return Exit.FINDING if found else Exit.DONE


def of_results(results: Results) -> Exit:
    """Returns a sweep's status. A finding is a violated bound or claim, or a control that was not."""
    findings = ["violated", "control not violated"]
    judged = (results.analysis.verdicts, results.scaling)
    found = any(frame["outcome"].unique().cast(str).is_in(findings).any() for frame in judged)
    return of_outcome(
        found=found or "violated" in results.ledger["verdict"],
        failed=(results.summary["status"] == "failed").any(),
    )


def of_error(error: BaseException) -> Exit:
    """Prints what ended the command, and returns its status. An uncaught error would exit with 1."""
    match error:
        case KeyboardInterrupt():
            log.error("Stopped. What had finished is kept, and the same command resumes.")
            return Exit.STOPPED
        case RunError():
            log.error("lagbandit: %s", error)
            return Exit.CELLS_FAILED
        case InputError() | StoreError() | OSError():
            log.error("lagbandit: %s", error)
        case MemoryError():
            log.error("lagbandit: out of memory. %s", error)
        case SystemExit():
            log.error("lagbandit: a plug-in called sys.exit(%r) before the work was done.", error.code)
        case _:
            log.error("lagbandit: this is a bug in lagbandit.\n%s", "".join(format_exception(error)).rstrip())
            return Exit.BUG
    return Exit.REFUSED
