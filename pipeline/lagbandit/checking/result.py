"""The result of one check on one learner."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # it does not apply to this learner
    VACUOUS = "vacuous"  # it ran, and could not have failed
    INCONCLUSIVE = "inconclusive"


class CheckResult(NamedTuple):
    status: Status
    detail: str
