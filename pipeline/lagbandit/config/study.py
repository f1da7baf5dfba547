"""Reads a study: its grids, their claims, its ledger and its slide."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from hydra.core.override_parser.types import IntervalSweep
from omegaconf import OmegaConf

from lagbandit import validate
from lagbandit.analysis.claims import BUILT_IN, Claim, is_inequality
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.ledger.entries import check_ledger
from lagbandit.analysis.report.slide_options import check_slide
from lagbandit.analysis.where import listed
from lagbandit.config.axes import Axes, from_yaml
from lagbandit.config.composing import reading
from lagbandit.config.settings import SETTINGS
from lagbandit.config.sources import PARTS, Sources
from lagbandit.errors import InputError, unknown

AXES = (*PARTS, "arms", "horizon", "switches")  # giving one, or a parameter, asks for a grid of one's own
GRID_KEYS = (*AXES, "seeds", "instances", "seed", "checkpoints", "audit")
CLAIM_KINDS: dict[str, Literal["bound", "order"]] = {"claims": "bound", "orders": "order"}
_UNSWEPT = {
    "seeds": "It is the number of runs, as in seeds=64. To try several root seeds, write seed=1,2,3.",
    "instances": "It is the number of draws of the game, as in instances=32.",
    "audit": "An audited cell has the same regret, so give audit=true alone.",
}


def is_parameter(key: str) -> bool:
    """Whether a key names a parameter, as `learner.eta` does."""
    return key.partition(".")[0] in PARTS and "." in key


def check_unswept(axes: Axes) -> None:
    """Refuses several values for a key that takes one in each grid."""
    for key, advice in _UNSWEPT.items():
        if key in axes and (len(axes[key]) > 1 or isinstance(axes[key][0], IntervalSweep)):
            raise InputError(f"{key} takes one value, and cannot be swept. {advice}")


@dataclass
class Grid:
    """A sweep over every combination of the values in `axes`."""

    name: str
    axes: Axes
    claims: list[Claim] = field(default_factory=list)
    search: tuple[str, str] | None = None  # a formula and a condition, if the grid is its hardest game

    @property
    def is_control(self) -> bool:
        return any(claim.expect for claim in self.claims)

    def overridden(self, overrides: Axes, claims: Sequence[Claim] = ()) -> "Grid":
        """Returns the grid with these overrides and extra claims. A negative control stays as it is."""
        if self.is_control:
            return self
        axes = dict(self.axes)
        if "losses.path" in overrides:  # the user's file sets the size
            axes.pop("arms", None)
        for group in ("losses", "delays"):
            if f"{group}.path" in overrides and f"{group}.extend" not in overrides:
                axes.pop("horizon", None)
        return Grid(self.name, axes | overrides, [*self.claims, *claims], self.search)


@dataclass
class Study:
    """Some grids with their settings, and a ledger of what their results should show."""

    name: str = ""
    title: str = ""
    question: str = ""
    grids: list[Grid] = field(default_factory=lambda: [Grid("grid", {})])
    settings: dict[str, Any] = field(default_factory=dict)
    ledger: list[dict[str, Any]] = field(default_factory=list)
    # Each parameter that the study sets, with the grids that it is set for.
    parameters: list[tuple[str, list[Grid]]] = field(default_factory=list)
    slide: dict[str, Any] = field(default_factory=dict)
    corrections: list[str] = field(default_factory=list)


def read_study(typed: str, sources: Sources) -> Study:
    """Reads a study by its name in a config folder, or by the path of its file."""
    if typed.lower().endswith((".yaml", ".yml")):
        with reading(typed):
            name, content = Path(typed).stem, OmegaConf.to_container(OmegaConf.load(Path(typed).expanduser()))
    else:
        name = sources.name("study", typed)
        content = sources.option("study", name)
    try:
        return _study(name, {"grids": content} if isinstance(content, list) else content, sources)
    except InputError as error:
        raise InputError(f"Study '{name}': {error}") from None


def _study(name: str, content: Any, sources: Sources) -> Study:
    own = ("title", "question", "grids", "ledger", "slide", "corrections", *SETTINGS)
    entries = _entries(content, "The study", own)
    shared = {key: value for key, value in entries.items() if key not in own}
    written = entries.get("grids")
    if not written or not isinstance(written, list):
        raise InputError(
            "it needs `grids`, a list with a mapping such as {learner: [exp3, skipper]} for each."
        )
    grids: list[Grid] = []
    parameters: list[tuple[str, list[Grid]]] = []
    for number, given in enumerate(written, 1):
        given = _entries(given, f"Grid {number}", ["name"])
        grids.append(_grid(str(given.pop("name", f"grid_{number}")), shared | given, sources))
        parameters += [(key, grids[-1:]) for key in filter(is_parameter, given)]
    parameters += [(key, grids) for key in filter(is_parameter, shared)]
    names = [grid.name for grid in grids]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"two grids are called '{min(repeated)}'.")
    check_ledger(ledger := entries.get("ledger") or [], names)
    if slide := entries.get("slide") or {}:
        check_slide(slide, names)
    for correction in (corrections := listed(entries.get("corrections"))):
        if not isinstance(correction, str):
            raise InputError(
                f"a correction must be text, not {correction!r:.80}. Quote one that has a colon."
            )
    title, question = (str(entries.get(key) or "") for key in ("title", "question"))
    settings = {key: entries[key] for key in SETTINGS if key in entries}
    return Study(name, title, question, grids, settings, listed(ledger), parameters, slide, corrections)


def _entries(mapping: Any, what: str, also: Collection[str]) -> dict[str, Any]:
    """Returns the mapping with its keys checked, and freed of stray spaces and capitals."""
    if not isinstance(mapping, dict):
        raise InputError(f"{what} must be lines of `key: value`, not {mapping!r:.80}.")
    entries, known = {}, [*GRID_KEYS, *CLAIM_KINDS, "expect", "search", *also]
    for typed, value in mapping.items():
        head, dot, parameter = (piece.strip() for piece in str(typed).partition("."))
        key = head.lower() + dot + parameter
        if key not in known and not is_parameter(key):
            raise unknown("key", typed, known)
        if key in entries:
            raise InputError(f"{what} gives {key} twice.")
        entries[key] = value
    return entries


def _grid(name: str, entries: dict[str, Any], sources: Sources) -> Grid:
    expect = entries.pop("expect", None)
    expect = expect and validate.choice("expect", str(expect).lower(), ["violated"])
    claims = []
    for key, kind in CLAIM_KINDS.items():
        formulas = entries.pop(key, None) or {}
        if not isinstance(formulas, dict):
            raise InputError(f"{key} must be lines of `name: formula`, not {formulas!r:.80}.")
        claims += [_claim(str(called), written, kind, expect) for called, written in formulas.items()]
    if expect and not claims:
        raise InputError(f"grid '{name}' expects a violation, but has no `claims`.")
    search = _search(entries.pop("search"), claims) if "search" in entries else None
    axes = {key: from_yaml(key, value, sources) for key, value in entries.items()}
    check_unswept(axes)
    return Grid(name, axes, claims, search)


@dataclass
class _WrittenClaim:
    formula: str
    probability: float | None = None
    average: bool | None = None
    measure: str | None = None


@dataclass
class _WrittenSearch:
    bound: str = "theorem"
    where: str | None = None


def _claim(name: str, written: Any, kind: Literal["bound", "order"], expect: Any) -> Claim:
    """Reads a formula, or a mapping such as `{formula: sqrt(T), probability: 0.95}`."""
    given = validate.record(
        name, written if isinstance(written, dict) else {"formula": written}, _WrittenClaim
    )
    if kind == "order" and (given.probability is not None or given.average):
        raise InputError(f"{name} is an order of growth, so it takes neither `probability` nor `average`.")
    is_lemma = kind == "bound" and is_inequality(given.formula)
    return Claim(
        name,
        given.formula,
        "lemma" if is_lemma else kind,
        expect,
        given.measure,
        given.probability,
        given.average or None,
    )


def _search(written: Any, claims: list[Claim]) -> tuple[str, str]:
    """Reads `search: BOUND` or `search: {bound: BOUND, where: CONDITION}`. BOUND may name a claim."""
    given = validate.record(
        "search", written if isinstance(written, dict) else {"bound": written}, _WrittenSearch
    )
    formulas = {name: name for name in BUILT_IN} | {claim.name: claim.formula for claim in claims}
    if given.where:
        parser.names(given.where, test=True)
    return formulas[validate.choice("bound", given.bound, formulas)], given.where or ""
