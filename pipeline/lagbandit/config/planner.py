"""Expands grids into cells. It keeps no plan, and remembers only the options and files that it has read."""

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
from lagbandit.config.bases import with_bases
from lagbandit.config.options import PLAYS, REQUIRED, Option, load_option
from lagbandit.config.parts import Parts, ResolvedPart, UnresolvedPart
from lagbandit.config.sources import PARTS, Sources
from lagbandit.config.study import Grid
from lagbandit.errors import InputError
from lagbandit.store.schema import PLAN
from lagbandit.worlds import replay

log = logging.getLogger("lagbandit")

LINEAR = 64  # the rounds that checkpoints=linear records
COUNTS = {  # the least and the most of each
    "arms": (2, limits.ARMS),
    "horizon": (1, limits.HORIZON),
    "seeds": (1, limits.SEEDS),
    "instances": (1, limits.CELLS),
    "seed": (0, 2**63 - 1),
    "checkpoints": (1, limits.CHECKPOINTS),
}


@dataclass(slots=True)
class Planned:
    cell: Cell
    seeds: int
    grids: list[Grid] = field(default_factory=list)
    first_seeds: int | None = None  # `seeds`, before any were added on demand
    seed_seconds: float | None = None  # what one more would cost

    def row(self) -> dict[str, Any]:
        problem = self.cell.problem
        parts = {"learner": self.cell.learner, "losses": problem.losses, "delays": problem.delays}
        return {
            "cell": self.cell.id,
            "grids": [grid.name for grid in self.grids],
            **{group: part.name for group, part in parts.items()},
            **{f"{group}_params": part.params for group, part in parts.items()},
            "learner_content": self.cell.learner.content[:16],
            "problem_content": problem.losses.content[:16] + problem.delays.content[:16],
            "arms": problem.arms,
            "horizon": problem.horizon,
            "root_seed": problem.seed,
            "instance": problem.instance,
            "seeds_wanted": self.seeds,
            "first_seeds": self.first_seeds,
            "seed_seconds": self.seed_seconds,
            "claims": [claim for grid in self.grids for claim in grid.claims],
        }


def plan_table(planned: Sequence[Planned]) -> pl.DataFrame:
    return pl.DataFrame((each.row() for each in planned), PLAN)


@lru_cache(64)
def _within(wanted: Checkpoints | Literal["linear"], horizon: int) -> tuple[Checkpoints, str]:
    """The checkpoints of a game with this horizon, and what stands for them in a cell's id."""
    if isinstance(wanted, int):
        return wanted, str(min(wanted, horizon))
    if wanted == "linear":
        wanted = tuple(sorted({horizon * step // LINEAR for step in range(LINEAR)}))
    rounds = (*(t for t in wanted if 0 < t < horizon), horizon)
    return rounds, hashlib.sha256(repr(rounds).encode()).hexdigest()


def _required(values: dict[str, Any]) -> str | None:
    """The first parameter that still has no value."""
    return next(
        (name for name, value in values.items() if isinstance(value, str) and value == REQUIRED), None
    )


class Planner:
    def __init__(self, sources: Sources) -> None:
        self.sources, self.assets = sources, WorkerPayload()
        self._parts = Parts(self.assets, sources.temporary)
        self._options: dict[tuple[str, Any], Option] = {}

    def options(self, group: str, axes: Axes) -> list[Option]:
        load = partial(self._option, group)
        named = [load(name) for name in axes.get(group, [self.sources.defaults[group]])]
        return list(with_bases(named, axes, load, "learner.base")) if group == "learner" else named

    def size(self, axes: Axes) -> int:
        """The grid's cells before equal ones are merged, without building any."""
        parts = (sum(option.count(axes) for option in self.options(group, axes)) for group in PARTS)
        sizes = (len(axes.get(key, [None])) for key in ("arms", "horizon", "seed"))
        return prod(parts) * prod(sizes) * max(self._counts(axes, "instances"))

    def cells(self, grid: Grid) -> Iterator[Planned]:
        """The grid's cells. Equal ones come as often as the grid spells them."""
        axes = grid.axes
        seeds, wanted = max(self._counts(axes, "seeds")), self._checkpoints(axes)
        audit = any(
            validate.flag("audit", value) for value in axes.get("audit", [self.sources.defaults["audit"]])
        )
        learners = self._drafts("learner", axes)
        for problem, identity, context in self._problems(axes):
            checkpoints, recorded = _within(wanted, problem.horizon)
            for draft in learners:
                learner = draft.settle(context)
                described = f"{REVISION} {learner.identity} {identity} {recorded} {audit}"
                id = hashlib.sha256(described.encode()).hexdigest()[:16]
                yield Planned(Cell(id, learner.part, problem, checkpoints, audit), seeds, [grid])

    def _problems(self, axes: Axes) -> Iterator[tuple[Problem, str, dict[str, Any]]]:
        instances = max(self._counts(axes, "instances"))
        sizes = product(*(self._counts(axes, key) for key in ("arms", "horizon", "seed")))
        for drafts, (arms, horizon, seed) in product(self._pairs(axes), sizes):
            context: dict[str, Any] = {"arms": arms, "horizon": horizon, "seed": seed}
            context |= {draft.option.group: draft.values for draft in drafts}
            files = [draft.settle(context) for draft in drafts if draft.option.reads_file]
            fitted = None
            with skipped_if_globbed(axes, ["losses", "delays"]):
                fitted = self._arms(drafts, files, axes, arms)
            if fitted is None:
                continue
            arms, horizon = fitted, self._horizon(files, axes, horizon)
            context |= {"arms": arms, "horizon": horizon}
            losses, delays = (draft.settle(context) for draft in drafts)
            for instance in range(instances if losses.random or delays.random else 1):
                identity = f"{losses.identity} {delays.identity} {arms} {horizon} {seed} {instance}"
                yield Problem(losses.part, delays.part, arms, horizon, seed, instance), identity, context

    def _pairs(self, axes: Axes) -> Iterator[tuple[UnresolvedPart, UnresolvedPart]]:
        """Losses and delays. Losses that bring their own delays go with delays=none."""
        delays = self._drafts("delays", axes)
        for losses in self._drafts("losses", axes):
            if not losses.option.sets_delays(losses.values):
                yield from product([losses], delays)
            elif axes.get("delays", ["none"]) == ["none"] and not any(
                key.startswith("delays.") for key in axes
            ):
                yield from product([losses], self._drafts("delays", {"delays": ["none"]}))
            else:
                with skipped_if_globbed(axes, ["losses"]):
                    raise InputError(
                        f"losses={losses.option.name} brings its own delays. Leave out `delays`."
                    )

    def _arms(
        self, drafts: tuple[UnresolvedPart, UnresolvedPart], files: list[ResolvedPart], axes: Axes, arms: int
    ) -> int:
        """K, where a file, a list or a world sets it. All that set it must agree."""
        found = {f"{each.option.group}={each.option.name}": each.option.arms(each.values) for each in drafts}
        for file in files:
            array = self.assets.arrays[file.part.content]
            columns = array.shape[1] if array.ndim == 2 else None
            found[f"{file.option.group}.path"] = int(array["arm"].max()) + 1 if array.dtype.names else columns
        settled = [("arms is", arms)] if "arms" in axes else []
        settled += [(f"{source} has", count) for source, count in found.items() if count is not None]
        for source, count in settled:
            if count != settled[0][1]:
                is_table = source == "losses.path has" and drafts[0].option.target != PLAYS
                advice = (
                    "Choose with losses.columns=[A,B]." if is_table else "The numbers of arms must agree."
                )
                raise InputError(f"{settled[0][0]} {settled[0][1]}, but {source} {count}. {advice}")
        return validate.count("arms", settled[0][1], *COUNTS["arms"]) if settled else arms

    def _horizon(self, files: list[ResolvedPart], axes: Axes, horizon: int) -> int:
        """T, where files set it: the loss file's length, or without one the delay file's."""
        for file in files:
            rows, settings = len(self.assets.arrays[file.part.content]), file.part.arguments
            if "horizon" not in axes and file is files[0]:
                horizon = rows
            if file.option.target != PLAYS:
                replay.check(file.option.group, rows, horizon, settings["extend"], settings["block"])
        return horizon

    def _checkpoints(self, axes: Axes) -> Checkpoints | Literal["linear"]:
        """The rounds to record, if they are listed, and otherwise how many."""
        given = axes.get("checkpoints", [])
        if given == ["linear"]:
            return "linear"
        if not any(isinstance(value, list) for value in given):
            if len(given) > 1:
                log.warning("The largest number of checkpoints is used. To name rounds, put them in [ ].")
            return max(self._counts(axes, "checkpoints"))
        if len(given) > 1 or not given[0]:
            raise InputError("checkpoints takes one count, or one list of rounds such as [1000,2000,3000].")
        limits.refuse_above(limits.CHECKPOINTS, len(given[0]), "The number of checkpoints")
        rounds = {validate.count("A round in checkpoints", value, 0, limits.HORIZON) for value in given[0]}
        return tuple(sorted(rounds))

    def _counts(self, axes: Axes, key: str) -> list[int]:
        return [
            validate.count(key, value, *COUNTS[key]) for value in axes.get(key, [self.sources.defaults[key]])
        ]

    def _drafts(self, group: str, axes: Axes) -> list[UnresolvedPart]:
        drafts = []
        for option in self.options(group, axes):
            for values in option.settings(axes):
                if isinstance(axes.get(group), Globbed) and (needed := _required(values)):
                    log.warning("Left out of the glob: %s=%s needs %s.%s.", group, option.name, group, needed)
                else:
                    drafts.append(UnresolvedPart(option, values, self._parts))
        return drafts

    def _option(self, group: str, typed: Any) -> Option:
        if (group, str(typed)) not in self._options:
            name = self.sources.name(group, typed)
            self._options[group, str(typed)] = load_option(group, name, self.sources, self.assets)
        return self._options[group, str(typed)]
