"""A claim is a named formula that is said to bound regret or to give its order of growth, or a lemma."""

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
GUARANTEES_IN_WORDS = {"theorem": "The learner's own theorem", "sharp": "The learner's own sharp bound"}
BUILT_IN = [*ORDERS, *GUARANTEES]

# NAME=FORMULA. The name may hold an =, since a formula has none. `R <= T` has no name.
_NAMED = re.compile(r"\s*(\S.*?)\s*(?<![<>!=])=([^=]*)", re.DOTALL)
# NAME=INEQUALITY. Here the name ends at the first =, and has no sign of a comparison.
_NAMED_LEMMA = re.compile(r"\s*([^<>!=≤≥]*[^<>!=≤≥\s])\s*=(?!=)(.*)", re.DOTALL)

TypedBounds = (
    str | Iterable[str] | Mapping[str, str]
)  # "[NAME=]FORMULA", several of them, or formulas by name


@dataclass(frozen=True)
class Claim:
    """A bound is on expected regret, unless it has a `probability` or is on the `average`.

    The `formula` of a lemma is a whole inequality.

    The fields are those of `store.schema.CLAIM`, so `Claim(**row)` reads a stored one.
    """

    name: str
    formula: str
    kind: Literal["bound", "order", "lemma"] = "bound"
    expect: Literal["violated"] | None = None  # marks a negative control
    measure: str | None = None  # the one measure of regret that it is about
    probability: float | None = None  # that one run meets the bound
    average: Literal[True] | None = None  # it bounds only the average over instances

    def __post_init__(self) -> None:
        if self.average is not None:
            validate.flag("average", self.average)
        if self.measure is not None:
            validate.choice("measure of regret", self.measure, MEASURES)
        self._check_kind()
        if self.probability is None:
            return
        if not 0.5 <= validate.number("probability", self.probability, 0, 1) < 1:
            raise InputError(
                f"probability is the chance that a run meets the bound, 1 - delta, such as 0.95. "
                f"It must be at least 0.5 and below 1, not {self.probability:g}."
            )
        if self.average:
            raise InputError("A bound holds with a probability or on the average over instances, not both.")

    def _check_kind(self) -> None:
        if self.kind != "lemma":
            if self.kind == "bound" and is_inequality(self.formula):
                raise InputError(
                    f"'{self.formula}' is an inequality. A bound is the formula that regret is below. "
                    "Give that alone, or give the inequality as a --claim."
                )
        elif not is_inequality(self.formula):
            raise InputError(
                f"The claim '{self.formula}' is not an inequality. Write one with <= or >=, such as "
                "record.drift <= 2*eta*t. For a bound on regret, use --bound."
            )
        elif self.probability is not None or self.average:
            raise InputError(f"{self.name} is a lemma, so it takes neither `probability` nor `average`.")
        elif re.search("[<>!=≤≥]", self.name):
            raise InputError(f"A claim's name cannot hold < > ! or =, as '{self.name}' does.")

    def stored(self) -> dict[str, Any]:
        return asdict(self)


def is_inequality(formula: str) -> bool:
    return bool(re.search("[<>≤≥]|==", formula))


def typed_claims(
    bounds: TypedBounds, probability: float | None = None, average: bool = False, lemmas: TypedBounds = ()
) -> list[Claim]:
    """Returns the claims that `--bound` and `--claim` give, or `bound=` and `claim=` in Python."""
    formulas = _by_name(bounds, _NAMED, "conjecture")
    if not formulas and (probability is not None or average):
        flag = "--average" if average else "--probability"
        advice = " For a --claim on the mean, write mean(x) in it." if lemmas else ""
        raise InputError(f"{flag} says how to judge a --bound, and none is given.{advice}")
    inequalities = _by_name(lemmas, _NAMED_LEMMA, "claim")
    if twice := formulas.keys() & inequalities.keys():
        raise InputError(f"A bound and a claim are both called '{min(twice)}'. Rename one.")
    claims = [Claim(*each, probability=probability, average=average or None) for each in formulas.items()]
    return claims + [Claim(*each, "lemma") for each in inequalities.items()]


def as_typed(bound: Claim) -> str:
    """Returns a bound as NAME=FORMULA. Spaces keep the end of a name such as `<b>` from joining the =."""
    return (" = " if bound.name[-1] in "<>!=" else "=").join([bound.name, bound.formula])


def flags_of(claims: list[Claim]) -> dict[str, object]:
    """Returns the flags from which `typed_claims` gives these claims again."""
    flags: dict[str, object] = {}
    if bounds := [each for each in claims if each.kind != "lemma"]:
        typed = [as_typed(each) for each in bounds]
        flags = {"bound": typed, "probability": bounds[0].probability, "average": bounds[0].average}
    if lemmas := [f"{each.name}={each.formula}" for each in claims if each.kind == "lemma"]:
        flags["claim"] = lemmas
    return flags


def with_claims(typed: Invocation, claims: list[Claim]) -> Invocation | None:
    """Returns the command with these conjectures too, or None if its own are judged in another sense."""
    if all(each.kind == "lemma" for each in claims):
        return typed.with_flags(**flags_of(claims))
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


def _by_name(typed: TypedBounds, pattern: re.Pattern[str], unnamed: str) -> dict[str, str]:
    """Returns the formulas by name. One that has no name is called `unnamed`, with its number if above 1."""
    if isinstance(typed, Mapping):
        formulas = {str(name): str(formula) for name, formula in typed.items()}
    else:
        formulas = {}
        for number, text in enumerate([typed] if isinstance(typed, str) else typed, 1):
            named, default = pattern.fullmatch(text), unnamed if number == 1 else f"{unnamed}_{number}"
            name, formula = named.groups() if named else (default, text)
            if name in formulas:
                raise InputError(f"Two bounds are called '{name}'. Rename one.")
            formulas[name] = formula.strip()
    for name in formulas:
        if not name or name != name.strip():
            raise InputError(
                f"A bound's name must not be empty or have a space at either end, as '{name}' does."
            )
    return formulas
