"""The ledger as a study writes it."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, fields
from math import inf
from typing import Any

from lagbandit import validate
from lagbandit.analysis.formulas import parser
from lagbandit.errors import InputError, unknown

# The keys that each kind of check needs. Any may also have a `where`.
KINDS = {
    "bound": ["of"],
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
_LEAST = {"near": -inf, "within": 0.0}  # the keys that take a number


@dataclass(frozen=True)
class Check:
    check: str
    of: str = ""
    at_most: str = ""
    at_least: str = ""
    learner: str = ""
    values: dict[float, str] = field(default_factory=dict)  # a formula for each value of the entry's axis
    near: float = 0.0
    within: float = 0.0
    where: dict[str, Any] = field(default_factory=dict)

    @property
    def formulas(self) -> list[str]:
        return [formula for formula in (self.at_most, self.at_least, *self.values.values()) if formula]


@dataclass(frozen=True)
class Entry:
    name: str
    claim: str
    checks: tuple[Check, ...] = ()
    grids: tuple[str, ...] = ()
    where: dict[str, Any] = field(default_factory=dict)
    against: str = "horizon"
    formula: str = ""  # in TeX
    note: str = ""
    expect: str = ""


def check_ledger(ledger: Any, grids: Collection[str]) -> None:
    """Raise InputError unless every entry can be judged on a study with these grids."""
    for number, written in enumerate(_listed(ledger), 1):
        for grid in (entry := parse(written, number)).grids:
            if grid not in grids:
                raise InputError(f"Ledger entry '{entry.name}': {unknown('grid', grid, grids)}")


def kinds_of_checks(ledger: list[Any]) -> list[str]:
    """The kind of every check in the entries that can be read."""
    kinds = []
    for number, written in enumerate(ledger, 1):
        with suppress(InputError):
            kinds += [check.check for check in parse(written, number).checks]
    return kinds


def parse(written: Any, number: int) -> Entry:
    try:
        given = _mapping(written, ["claim", "checks"], [each.name for each in fields(Entry)])
        texts = {key: str(value) for key, value in given.items() if key not in ("checks", "grids", "where")}
        texts["name"] = re.sub(r"[^A-Za-z0-9]+", "_", texts.get("name", f"claim_{number}"))[:60]
        if "expect" in texts:
            validate.choice("expect", texts["expect"], ["violated"])
        return Entry(
            checks=tuple(map(_check, _listed(given["checks"]))),
            grids=tuple(map(str, _listed(given.get("grids", [])))),
            where=_where(given),
            **texts,
        )
    except InputError as error:
        raise InputError(f"Ledger entry {number}: {error}") from None


def _check(written: Any) -> Check:
    kind = str(_mapping(written, ["check"], [each.name for each in fields(Check)])["check"])
    needed = KINDS[validate.choice("check", kind, KINDS)]
    given = _mapping(written, needed, ["check", "where", *needed])
    check = Check(kind, where=_where(given), **{key: _value(key, given[key]) for key in needed})
    for formula in check.formulas:
        parser.names(formula)
    return check


def _value(key: str, written: Any) -> Any:
    if key in _LEAST:
        return validate.number(key, written, _LEAST[key])
    if key != "values":
        return str(written)
    try:
        return {float(place): str(formula) for place, formula in written.items()}
    except (AttributeError, ValueError):
        raise InputError(
            f"values must give a formula at each point of `against`, like {{1: T/20}}, not {written!r:.80}."
        ) from None


def _where(given: dict[str, Any]) -> dict[str, list[Any]]:
    if not isinstance(where := given.get("where", {}), dict):
        raise InputError(f"where must be a mapping such as {{learner: skipper}}, not {where!r:.80}.")
    return {str(column): _listed(values) for column, values in where.items()}


def _mapping(written: Any, needed: list[str], allowed: list[str]) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise InputError(f"expected lines of `key: value`, not {written!r:.80}.")
    if strays := [key for key in written if key not in allowed]:
        raise unknown("key", strays[0], allowed)
    given = {key: value for key, value in written.items() if value not in (None, [], {})}
    if missing := [key for key in needed if key not in given]:
        raise InputError(f"`{missing[0]}` is missing.")
    return given


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
