"""Expands grids into cells, and gives each cell its id."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import product
from math import prod
from typing import Any, Literal

import polars as pl

from lagbandit import limits, validate
from lagbandit.cell import REVISION, Cell, Checkpoints, Problem, WorkerPayload
from lagbandit.config.axes import Axes, Globbed, skipped_if_globbed
from lagbandit.config.options import REQUIRED, Option, load_option, with_bases
from lagbandit.config.parts import Resolver, UnresolvedPart
from lagbandit.config.sources import PARTS, Sources, defaults
from lagbandit.config.study import Grid
from lagbandit.errors import InputError
from lagbandit.store import rows
from lagbandit.store.schema import PLAN
from lagbandit.worlds.draw import delay_model, loss_model
from lagbandit.worlds.models import Model

log = logging.getLogger("lagbandit")

LINEAR = 64  # the rounds that checkpoints=linear records
ROWS_AT_ONCE = 1 << 14  # of a plan, which are held as dictionaries
SIZES = ("arms", "horizon", "seed", "switches")  # the whole numbers that a sweep may vary
COUNTS = {  # the least and the most of each
    "arms": (2, limits.ARMS),
    "horizon": (1, limits.HORIZON),
    "switches": (0, limits.HORIZON),
    "seeds": (1, limits.SEEDS),
    "instances": (1, limits.CELLS),
    "seed": (0, 2**63 - 1),
    "checkpoints": (1, limits.CHECKPOINTS),
}


@dataclass(slots=True)
class Planned:
    """A cell of a sweep, with the seeds that it is to have and the grids that hold it."""

    cell: Cell
    seeds: int
    grids: list[Grid] = field(default_factory=list)
    first_seeds: int | None = None  # `seeds`, before any were added on demand
    seed_seconds: float | None = None  # what one more would cost

    def row(self) -> dict[str, Any]:
        problem, parts = self.cell.problem, self.cell.parts
        return {
            "cell": self.cell.id,
            "revision": REVISION,
            "grids": [grid.name for grid in self.grids],
            **{group: part.name for group, part in parts.items()},
            **{f"{group}_params": part.params for group, part in parts.items()},
            "learner_content": self.cell.learner.stored_content,
            "problem_content": problem.losses.stored_content + problem.delays.stored_content,
            "arms": problem.arms,
            "horizon": problem.horizon,
            "root_seed": problem.seed,
            "instance": problem.instance,
            "switches": problem.switches,
            "seeds_wanted": self.seeds,
            "first_seeds": self.first_seeds,
            "seed_seconds": self.seed_seconds,
            "claims": [claim.stored() for grid in self.grids for claim in grid.claims],
        }


def plan_table(planned: Sequence[Planned]) -> pl.DataFrame:
    """Returns the plan as it is stored, with a row for each cell."""
    batches = (planned[start : start + ROWS_AT_ONCE] for start in range(0, len(planned), ROWS_AT_ONCE))
    tables = (rows.table([each.row() for each in batch], PLAN) for batch in batches)
    return pl.concat([PLAN.to_frame(), *tables], rechunk=True)


@lru_cache(64)
def _within(wanted: Checkpoints | Literal["linear"], horizon: int) -> tuple[Checkpoints, str]:
    """Returns the checkpoints of a game with this horizon, and what stands for them in a cell's id."""
    if isinstance(wanted, int):
        return wanted, str(min(wanted, horizon))
    if wanted == "linear":
        wanted = tuple(sorted({horizon * step // LINEAR for step in range(LINEAR)}))
    rounds = (*(t for t in wanted if 0 < t < horizon), horizon)
    return rounds, hashlib.sha256(repr(rounds).encode()).hexdigest()


def _required(values: dict[str, Any]) -> str | None:
    """Returns the first parameter that still has no value."""
    return next(
        (name for name, value in values.items() if isinstance(value, str) and value == REQUIRED), None
    )


def _asks_for_delays(axes: Axes) -> bool:
    return axes.get("delays", ["none"]) != ["none"] or any(key.startswith("delays.") for key in axes)


def _agreed_arms(models: dict[Option, Model], arms: int, is_given: bool) -> int:
    """Returns K. The user, a file, a list with an entry for each arm or a world may set it, if they agree."""
    counts = [("arms is", arms, "")] if is_given else []
    for option, model in models.items():
        if model.arms is not None:
            setter = f"{option.group}.path" if option.reads_file else f"{option.group}={option.name}"
            counts.append((f"{setter} has", model.arms, model.arms_advice))
    if not counts:
        return arms
    first, agreed, _ = counts[0]
    for other, count, advice in counts:
        if count != agreed:
            raise InputError(f"{first} {agreed}, but {other} {count}. {advice}")
    return validate.count("arms", agreed, *COUNTS["arms"])


def _agreed_horizon(models: dict[Option, Model], horizon: int, is_given: bool) -> int:
    """Returns T. Unless the user gives it, it is the length of the loss file, or else of the delay file."""
    if not is_given:
        horizon = next((model.rounds for model in models.values() if model.rounds), horizon)
    for model in models.values():
        model.check_horizon(horizon)
    return horizon


class CellBuilder:
    """`payload` gathers the plug-ins' source and the files' numbers, as options are read."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.payload = sources, WorkerPayload()
        self._resolver = Resolver(self.payload, sources.temporary)
        self._options: dict[tuple[str, Any], Option] = {}

    def options(self, group: str, axes: Axes) -> list[Option]:
        load = partial(self._option, group)
        named = [load(name) for name in axes.get(group, [defaults()[group]])]
        return list(with_bases(named, axes, load, "learner.base")) if group == "learner" else named

    def parameters(self, axes: Axes) -> set[str]:
        """Returns the keys, such as `delays.d`, that a grid with these axes takes."""
        options = (option for group in PARTS for option in self.options(group, axes))
        return {f"{option.group}.{name}" for option in options for name in option.defaults}

    def size(self, axes: Axes) -> int:
        """Counts the grid's cells before equal ones are merged, without building any."""
        parts = (sum(option.count(axes) for option in self.options(group, axes)) for group in PARTS)
        sizes = (len(axes.get(key, [None])) for key in SIZES)
        return prod(parts) * prod(sizes) * max(self._counts(axes, "instances"))

    def seeds(self, axes: Axes) -> int:
        """Returns the number of seeds of each of the grid's cells."""
        return max(self._counts(axes, "seeds"))

    def cells(self, grid: Grid) -> Iterator[Planned]:
        """Yields the grid's cells. Equal ones come as often as the grid spells them."""
        axes = grid.axes
        seeds, wanted = self.seeds(axes), self._checkpoints(axes)
        audit = any(validate.flag("audit", value) for value in axes.get("audit", [defaults()["audit"]]))
        learners = self._unresolved("learner", axes)
        for problem, identity, context in self._problems(axes):
            checkpoints, recorded = _within(wanted, problem.horizon)
            for unresolved in learners:
                learner = unresolved.resolve(context)
                described = f"{REVISION} {learner.identity} {identity} {recorded} {audit}"
                id = hashlib.sha256(described.encode()).hexdigest()[:16]
                yield Planned(Cell(id, learner.part, problem, checkpoints, audit), seeds, [grid])

    def _problems(self, axes: Axes) -> Iterator[tuple[Problem, str, dict[str, Any]]]:
        """Yields each problem, with what stands for it in an id and what interpolations may name."""
        instances = max(self._counts(axes, "instances"))
        sizes = list(product(*(self._counts(axes, key) for key in SIZES)))
        pairs = product(self._unresolved("losses", axes), self._unresolved("delays", axes))
        for (losses, delays), (arms, horizon, seed, switches) in product(pairs, sizes):
            context: dict[str, Any] = {"arms": arms, "horizon": horizon, "seed": seed, "switches": switches}
            context |= {"losses": losses.values, "delays": delays.values}
            losses_model = loss_model(losses.resolve(context).part, self.payload.files)
            if losses_model.sets_delays:
                if _asks_for_delays(axes):
                    with skipped_if_globbed(axes, ["losses"]):
                        raise InputError(
                            f"losses={losses.option.name} brings its own delays. Leave out `delays`."
                        )
                    continue
                (delays,) = self._unresolved("delays", {"delays": ["none"]})
                context["delays"] = delays.values
            delays_model = delay_model(delays.resolve(context).part, self.payload.files)
            models: dict[Option, Model] = {losses.option: losses_model, delays.option: delays_model}
            agreed = None
            with skipped_if_globbed(axes, ["losses", "delays"]):
                agreed = _agreed_arms(models, arms, is_given="arms" in axes)
            if agreed is None:
                continue
            arms, horizon = agreed, _agreed_horizon(models, horizon, is_given="horizon" in axes)
            context |= {"arms": arms, "horizon": horizon}
            losses_part, losses_id = losses.resolve(context)
            delays_part, delays_id = delays.resolve(context)
            for instance in range(instances if losses_model.is_random or delays_model.is_random else 1):
                identity = f"{losses_id} {delays_id} {arms} {horizon} {seed} {instance}"
                identity += f" {switches}" if switches else ""
                problem = Problem(losses_part, delays_part, arms, horizon, seed, instance, switches)
                yield problem, identity, context

    def _checkpoints(self, axes: Axes) -> Checkpoints | Literal["linear"]:
        """Returns the rounds to record, if they are listed, and otherwise how many."""
        given = axes.get("checkpoints", [])
        if given == ["linear"]:
            return "linear"
        if len(given) < 2 and not any(isinstance(value, list) for value in given):
            return self._counts(axes, "checkpoints")[0]
        if len(given) > 1 or not given[0]:
            raise InputError("checkpoints takes one count, or one list of rounds such as [1000,2000,3000].")
        limits.refuse_above(limits.CHECKPOINTS, len(given[0]), "The number of checkpoints")
        rounds = {validate.count("A round in checkpoints", value, 0, limits.HORIZON) for value in given[0]}
        return tuple(sorted(rounds))

    def _counts(self, axes: Axes, key: str) -> list[int]:
        return [validate.count(key, value, *COUNTS[key]) for value in axes.get(key, [defaults()[key]])]

    def _unresolved(self, group: str, axes: Axes) -> list[UnresolvedPart]:
        parts = []
        for option in self.options(group, axes):
            for values in option.settings(axes):
                if isinstance(axes.get(group), Globbed) and (needed := _required(values)):
                    log.warning("Left out of the glob: %s=%s needs %s.%s.", group, option.name, group, needed)
                else:
                    parts.append(UnresolvedPart(option, values, self._resolver))
        return parts

    def _option(self, group: str, typed: Any) -> Option:
        if (group, str(typed)) not in self._options:
            name = self.sources.name(group, typed)
            self._options[group, str(typed)] = load_option(group, name, self.sources, self.payload)
        return self._options[group, str(typed)]
