"""What a sweep is made of. A cell is one learner on one problem, and a run is one seed of a cell."""

import hashlib
import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

REVISION = 1  # part of every cell's id; a digest test forces it up when built-in results change

# A learner or generator asks for a fact by naming it as an argument. Its other arguments are parameters.
GAME_FACTS = (
    *("arms", "horizon", "total_delay", "max_delay", "stability_span", "squared_loss", "rng"),
    *("delay_law", "conversion_window", "policy_count", "context_size", "comparator_switches"),
)
BASE = "base."  # a wrapper passes the parameters that start with this to its base
RECORD = "record."  # the start of each trace column that a learner's `record()` gives
BUILT_IN = "lagbandit."  # a target that starts with this is no plug-in

Checkpoints = int | tuple[int, ...]  # at most this many log-spaced rounds, or these rounds, ending with T


def short_digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def records_among(names: Iterable[str]) -> list[str]:
    """Returns the names, such as `record.eta`, of numbers that a learner records."""
    return [name for name in names if name.startswith(RECORD)]


def resolve(target: str) -> Any:
    """Imports and returns what a dotted path names."""
    module, _, name = target.rpartition(".")
    return getattr((_built_in_module if target.startswith(BUILT_IN) else import_module)(module), name)


_built_in_module = cache(import_module)  # a plug-in's is not kept, as it may be imported afresh


@lru_cache(256)
def facts_of(target: Callable[..., Any]) -> tuple[str, ...]:
    """Returns the facts of the game that a learner or generator asks for."""
    return tuple(name for name in inspect.signature(target).parameters if name in GAME_FACTS)


@lru_cache(256)
def parameters_of(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Returns the arguments that a user may set, with those of a wrapper's base as `base.NAME`."""
    own = {
        name: parameter
        for name, parameter in inspect.signature(target).parameters.items()
        if name not in facts_of(target)
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    base = base_of(target)
    return own | {BASE + name: parameter for name, parameter in (parameters_of(base) if base else {}).items()}


def is_wrapper(target: object) -> bool:
    return hasattr(target, "base_class") and hasattr(target, "around")


def base_of(target: Any) -> type | None:
    """Returns the learner that a wrapper holds, or None if it makes a default base itself."""
    return target.base_class if is_wrapper(target) else None


def layers_of(cls: type) -> list[type]:
    """Returns the learner's class, then the base that it wraps, then that one's base, and so on."""
    base = base_of(cls)
    return [cls, *layers_of(base)] if base else [cls]


def split_base(params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns a wrapper's own parameters, without `base`, and then those of its base."""
    own = {name: value for name, value in params.items() if name != "base" and not name.startswith(BASE)}
    return own, {name.removeprefix(BASE): value for name, value in params.items() if name.startswith(BASE)}


@dataclass(frozen=True, slots=True)
class Part:
    """A learner, a loss generator or a delay generator, with every parameter settled."""

    name: str  # the option in its config group, such as "skipper"
    target: str  # the dotted path of its class or function
    params: str = "{}"  # a JSON object with sorted keys
    content: str = ""  # a digest of the plug-in's source, or of the numbers read from a file
    base: "Part | None" = None  # of a wrapper. Its name, parameters and content are in the above too.
    # A JSON object of the parameters that come from the environment. `params` has only their expressions.
    private: str = field(default="{}", repr=False)
    version: int = 0  # how often a change to what the plug-in reads has made its stored results stale
    # The targets that are plug-ins, of the part and of any base.
    targets: tuple[str, ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        own = () if self.target.startswith(BUILT_IN) else (self.target,)
        object.__setattr__(self, "targets", own + (self.base.targets if self.base else ()))

    def load(self) -> Any:
        return resolve(self.target).around(self.base.load()) if self.base else resolve(self.target)

    @property
    def built_in(self) -> bool:
        return not self.targets

    @property
    def arguments(self) -> dict[str, Any]:
        return json.loads(self.params) | json.loads(self.private)

    @property
    def key(self) -> str:
        """What stands for a plug-in with these parameters, whatever its version."""
        return short_digest(self.targets, self.params, self.content)

    @property
    def stored_content(self) -> str:
        """What tells two versions of a file or a plug-in apart, in a plan."""
        return short_digest(self.content, self.version) if self.version else self.content[:16]


@dataclass(frozen=True, slots=True)
class Problem:
    """Names the losses, the delays and the size of a game. Every learner meets the same draws of it."""

    losses: Part
    delays: Part
    arms: int
    horizon: int
    seed: int = 0
    instance: int = 0
    switches: int = 0  # the most that the comparator may make


@dataclass(frozen=True, slots=True)
class Cell:
    """One learner on one problem. Its `id` is a digest of all that its results depend on."""

    id: str
    learner: Part
    problem: Problem
    checkpoints: Checkpoints = 32
    audit: bool = False  # whether to record `max_growth`

    @property
    def built_in(self) -> bool:
        return self.learner.built_in and self.problem.losses.built_in and self.problem.delays.built_in

    @property
    def parts(self) -> dict[str, Part]:
        """The learner, the losses and the delays, by their config groups."""
        return {"learner": self.learner, "losses": self.problem.losses, "delays": self.problem.delays}

    def plugins(self, payload: "WorkerPayload") -> list[Part]:
        """Returns the parts whose code is the user's. A reader is left out, since it ran in the command."""
        return [p for group, p in self.parts.items() if p.targets and (group, p.content) not in payload.files]

    def with_versions(self, versions: Mapping[str, int]) -> "Cell":
        """Returns the cell with these versions of its plug-ins, which are given by `Part.key`."""
        parts = self.parts.values()
        numbers = [versions.get(part.key, 0) if part.targets else 0 for part in parts]
        if not any(numbers):
            return self
        learner, losses, delays = (replace(p, version=n) for p, n in zip(parts, numbers, strict=True))
        problem = replace(self.problem, losses=losses, delays=delays)
        return replace(self, id=short_digest(self.id, numbers), learner=learner, problem=problem)

    @property
    def recorded(self) -> int:
        """The number of rounds that are recorded."""
        if isinstance(self.checkpoints, tuple):
            return len(self.checkpoints)
        return min(self.checkpoints, self.problem.horizon)


@dataclass(frozen=True)
class WorkerPayload:
    """What a worker needs from the command: the numbers of input files, and the source of plug-ins."""

    files: dict[tuple[str, str], Any] = field(default_factory=dict)  # `FileData`, by group and `Part.content`
    modules: dict[str, str] = field(default_factory=dict)  # plug-ins' source, by module's relative path
    folders: list[str] = field(default_factory=list)  # where the driver found that source
    variables: dict[str, str] = field(default_factory=dict, repr=False)  # those that the config has read
