"""Finds the parts of a learner that no check could examine, so that passes are not over-read."""

from collections.abc import Mapping

from lagbandit.checking.result import Status

# Each important part of a learner, and the checks of which any one examines it.
PARTS = {
    "its estimates": ("weights", "estimates"),
    "its weights under long delays": ("long_delays",),
    "its use of every arm": ("arms",),
    "its use of feedback that arrives together": ("arrivals",),
    "its use of feedback out of order": ("order",),
    "its regret": ("search",),
}


def parts(statuses: Mapping[str, str]) -> list[str]:
    """Returns the parts whose checks were all skipped or vacuous, given each check's status."""
    idle = {name for name, status in statuses.items() if status in (Status.SKIPPED, Status.VACUOUS)}
    missed = [part for part, checks in PARTS.items() if idle.issuperset(checks)]
    if "its estimates" in missed:  # which covers its weights too
        return [part for part in missed if part != "its weights under long delays"]
    return missed
