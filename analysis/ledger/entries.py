"""Reads and checks the entries of a ledger, as a study writes them."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from lagbandit import validate
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.where import listed
from lagbandit.errors import InputError, unknown

# The keys that each kind of check needs. Any check may also have a `where`.
KINDS = {
    "bound": ["of"],
    "lemma": ["of"],
    "tracks": ["of"],
    "tight": ["of"],
    "outgrows": ["of"],
    "exponent": ["near", "within"],
    "inequality": ["of", "at_most"],
    "average": ["at_least"],
    "coin_blocks": ["within"],
    "published": ["values", "within"],
    "wins": ["learner"],
}
# What to write, for the keys whose type alone would not tell a user.
_MAPPINGS = {
    "where": "be a mapping such as {learner: skipper}",
    "values": "give a formula at each point of `against`, like {1: T/20}",
}


@dataclass(frozen=True)
class Check:
    """One thing that must be true of an entry's cells. KINDS says which fields each kind of `check` uses."""

    check: str
    of: str = ""
    at_most: str = ""
    at_least: str = ""
    learner: str = ""
    values: dict[float, str] = field(default_factory=dict)  # a formula for each value of the entry's axis
    near: float = 0.0
    within: float = 0.0
    where: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        validate.choice("check", self.check, KINDS)
        validate.number("near", self.near, -inf)
        validate.number("within", self.within)
        for formula in self.formulas:
            parser.names(formula)

    @property
    def formulas(self) -> list[str]:
        return [formula for formula in (self.at_most, self.at_least, *self.values.values()) if formula]


@dataclass(frozen=True)
class Entry:
    """A claim in words, the checks that test it, and the cells that it is about."""

    name: str
    claim: str
    checks: tuple[Check, ...]
    grids: tuple[str, ...] = ()
    where: dict[str, Any] = field(default_factory=dict)
    against: str = "horizon"
    formula: str = ""  # in TeX
    note: str = ""
    expect: str = ""
    topic: str = ""  # a heading that it shares with other claims
    correction: bool = False  # the false claim is one that the source makes

    def __post_init__(self) -> None:
        if self.expect:
            validate.choice("expect", self.expect, ["violated"])
        elif self.correction:
            raise InputError(
                "a correction states the claim that is false, so give it `expect: violated` too."
            )

    @property
    def heading(self) -> str:
        """The claim, marked if it is known to be false."""
        mark = "Correction" if self.correction else "Control"
        return f"{mark}: {self.claim}" if self.expect else self.claim


def check_ledger(ledger: Any, grids: Collection[str]) -> None:
    """Raises InputError unless every entry can be judged on a study with these grids."""
    for number, written in enumerate(listed(ledger), 1):
        for grid in (entry := parse(written, number)).grids:
            if grid not in grids:
                raise InputError(f"Ledger entry '{entry.name}': {unknown('grid', grid, grids)}")


def kinds_of_checks(ledger: list[Any]) -> list[str]:
    """Returns the kind of every check, in the entries that can be read."""
    kinds = []
    for number, written in enumerate(ledger, 1):
        with suppress(InputError):
            kinds += [check.check for check in parse(written, number).checks]
    return kinds


def parse(written: Any, number: int) -> Entry:
    """Reads the ledger's entry with this number. A single check or grid need not be in a list."""
    try:
        given = _without_blanks(written)
        if isinstance(given, dict):
            given = {"name": f"claim_{number}"} | given | {"grids": listed(given.get("grids"))}
            if "checks" in given:
                given["checks"] = [
                    _check(each, place) for place, each in enumerate(listed(given["checks"]), 1)
                ]
        entry = validate.record("the entry", given, Entry)
    except InputError as error:
        raise InputError(f"Ledger entry {number}: {error}") from None
    return replace(entry, name=re.sub(r"[^A-Za-z0-9]+", "_", entry.name)[:60])  # it will name files


def _check(written: Any, number: int) -> Check:
    """Reads a check, which must have the keys that its kind needs and no others."""
    given = _without_blanks(written)
    check = validate.record(f"check {number}", given, Check)
    for key in given:
        validate.choice("key", key, ["check", "where", *KINDS[check.check]])
    for key in KINDS[check.check]:
        if key not in given:
            raise InputError(f"check {number} has no `{key}`.")
    return check


def _without_blanks(written: Any) -> Any:
    """Returns a mapping without the keys that were left empty. `validate.record` refuses anything else."""
    if not isinstance(written, dict):
        return written
    given = {key: value for key, value in written.items() if value not in (None, [], {})}
    for key, advice in _MAPPINGS.items():
        if not isinstance(given.get(key, {}), dict):
            raise InputError(f"{key} must {advice}, not {given[key]!r:.80}.")
    return given
