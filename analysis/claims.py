"""A claim is a named formula that is said to bound regret, or to give its order of growth."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from lagbandit import validate
from lagbandit.errors import InputError
from lagbandit.invocation import Invocation
from lagbandit.regret import MEASURES

# The bounds that every cell has. No claim may take their names.
ORDERS = {
    "rate": "sqrt((K*T + D)*ln(K))",
    "oracle_rate": "inf over b > 0 of [S_b + b*ln(K) + (K*T + D_b)/b] + K*ln(K)",
}
GUARANTEES = ["theorem", "sharp"]  # which the learner states
BUILT_IN = [*ORDERS, *GUARANTEES]

# NAME=FORMULA. The name may hold an =, since a formula has none. `R <= T` has no name.
_NAMED = re.compile(r"\s*(\S.*?)\s*(?<![<>!=])=([^=]*)", re.DOTALL)

TypedBounds = (
    str | Iterable[str] | Mapping[str, str]
)  # "[NAME=]FORMULA", several of them, or formulas by name


@dataclass(frozen=True)
class Claim:
    """A bound is on expected regret, unless it has a `probability` or is on the `average`.

    The fields are those of `store.schema.CLAIM`, so `Claim(**row)` reads a stored one.
    """

    name: str
    formula: str
    kind: Literal["bound", "order"] = "bound"
    expect: Literal["violated"] | None = None  # marks a negative control
    measure: str | None = None  # the one measure of regret that it is about
    probability: float | None = None  # that one run meets the bound
    average: Literal[True] | None = None  # it bounds only the average over instances

    def __post_init__(self) -> None:
        if self.average is not None:
            validate.flag("average", self.average)
        if self.measure is not None:
            validate.choice("measure of regret", self.measure, MEASURES)
        if self.probability is None:
            return
        if not 0.5 <= validate.number("probability", self.probability, 0, 1) < 1:
            raise InputError(
                f"probability is the chance that a run meets the bound, 1 - delta, such as 0.95. "
                f"It must be at least 0.5 and below 1, not {self.probability:g}."
            )
        if self.average:
            raise InputError("A bound holds with a probability or on the average over instances, not both.")

    def stored(self) -> dict[str, Any]:
        return asdict(self)


def typed_claims(bounds: TypedBounds, probability: float | None = None, average: bool = False) -> list[Claim]:
    """Returns the claims that `--bound` gives on the command line, or `bound=` in Python."""
    formulas = (
        bounds if isinstance(bounds, Mapping) else _named([bounds] if isinstance(bounds, str) else bounds)
    )
    for name in map(str, formulas):
        if not name or name != name.strip():
            raise InputError(
                f"A bound's name must not be empty or have a space at either end, as '{name}' does."
            )
    if not formulas and (probability is not None or average):
        flag = "--average" if average else "--probability"
        raise InputError(f"{flag} says how to judge a --bound, and none is given.")
    return [
        Claim(str(name), str(formula), probability=probability, average=average or None)
        for name, formula in formulas.items()
    ]


def flags_of(claims: list[Claim]) -> dict[str, object]:
    """Returns the flags from which `typed_claims` gives these claims again."""
    if not claims:
        return {}
    # A space keeps the end of a name such as `<b>` from being read with the = as a comparison.
    bounds = [(" = " if each.name[-1] in "<>!=" else "=").join([each.name, each.formula]) for each in claims]
    return {"bound": bounds, "probability": claims[0].probability, "average": claims[0].average}


def with_claims(typed: Invocation, claims: list[Claim]) -> Invocation | None:
    """Returns the command with these conjectures too, or None if its own are judged in another sense."""
    if not claims:
        return typed
    with_added = typed.without_flags("--probability", "--average").with_flags(**flags_of(claims))
    has_own = typed.without_flags("--bound") != typed
    return None if has_own and _sense(typed) != _sense(with_added) else with_added


def _sense(command: Invocation) -> list[str | None]:
    """Returns the values of `--probability` and `--average`, which apply to every `--bound` of a command."""
    others = command.without_flags("--probability", "--average").flags
    return [value for flag, value in command.flags if (flag, value) not in others]


@dataclass(frozen=True)
class ChosenBound:
    """The one bound that `worst-case` or `check` searches against."""

    name: str  # in the verdicts
    formula: str  # a built-in bound's is its name

    @classmethod
    def parse(cls, typed: str) -> "ChosenBound":
        """`typed` is the name of a built-in bound, or `[NAME=]FORMULA`."""
        if typed in BUILT_IN:
            return cls(typed, typed)
        (claim,) = typed_claims(typed)
        if claim.name in BUILT_IN:
            raise InputError(f"Two different bounds are called '{claim.name}'. Rename one.")
        return cls(claim.name, claim.formula)

    @property
    def claims(self) -> list[Claim]:
        return [] if self.name in BUILT_IN else [Claim(self.name, self.formula)]


def _named(texts: Iterable[str]) -> dict[str, str]:
    formulas: dict[str, str] = {}
    for number, text in enumerate(texts, 1):
        named = _NAMED.fullmatch(text)
        unnamed = "conjecture" if number == 1 else f"conjecture_{number}"
        name, formula = named.groups() if named else (unnamed, text)
        if name in formulas:
            raise InputError(f"Two bounds are called '{name}'. Rename one.")
        formulas[name] = formula.strip()
    return formulas
