"""What a check concludes."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # it does not apply to this learner
    VACUOUS = "vacuous"  # it ran, and could not have failed
    INCONCLUSIVE = "inconclusive"


class Finding(NamedTuple):
    status: Status
    detail: str
