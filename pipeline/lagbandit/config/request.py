"""What a command line asks for: its study, grids and settings, checked before any work starts."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from math import inf
from platform import python_version
from typing import Any

from hydra.core.override_parser.types import IntervalSweep

from lagbandit import limits, validate
from lagbandit.analysis.bound_kinds import IN_EXPECTATION, BoundKind
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.stats.stated_bounds import BUILT_IN
from lagbandit.config.axes import Axes, from_overrides
from lagbandit.config.keywords import Keywords
from lagbandit.config.options import Option
from lagbandit.config.planner import Planner
from lagbandit.config.reading import resolved
from lagbandit.config.sources import PARTS, Sources
from lagbandit.config.study import AXES, GRID_KEYS, SETTINGS, Grid, Study, claim_of, is_parameter, read_study
from lagbandit.errors import InputError, unknown
from lagbandit.invocation import override
from lagbandit.store.schema import About

LIBRARIES = ("lagbandit", "numpy", "numba", "ray", "pyarrow", "polars", "hydra-core", "scipy", "seaborn")

MOST_CONFIDENCE = 0.999999


class Request:
    def __init__(
        self,
        overrides: Sequence[str] | Keywords,
        config_dirs: Sequence[str] = (),
        bounds: Mapping[str, str] = {},
        default_study: str | None = None,
        defaults: Mapping[str, list[Any]] = {},
        searching: bool = False,
        sense: BoundKind = IN_EXPECTATION,
    ) -> None:
        self.sources = Sources(config_dirs)
        self.planner = Planner(self.sources)
        self._typed = overrides
        self._given = given = (
            overrides.axes(self.sources)
            if isinstance(overrides, Keywords)
            else from_overrides(overrides, self.sources)
        )
        for key in given:
            if key not in self.sources.defaults and not is_parameter(key) and not key.startswith("cluster."):
                raise unknown("key", key, [*self.sources.defaults, *self.parameters({})])
        self.axes = {key: values for key, values in given.items() if key in GRID_KEYS or is_parameter(key)}

        own_grid = any(key in AXES or is_parameter(key) for key in self.axes)
        name = self._one("study", None if own_grid else default_study)
        self.study = read_study(str(name), self.sources) if name else Study()
        self.grids = [grid.overridden({**defaults, **self.axes}) for grid in self._chosen(self.study.grids)]
        extra = [claim_of(name, formula, sense=sense) for name, formula in bounds.items()]
        for grid in self.grids:
            grid.claims = grid.claims if grid.is_control else [*grid.claims, *extra]

        settings = {
            key: self._one(key, self.study.settings.get(key, self.sources.defaults[key])) for key in SETTINGS
        }
        self.confidence = validate.number("confidence", settings["confidence"], 0.5, MOST_CONFIDENCE)
        self.precision = (
            None if settings["precision"] is None else validate.positive("precision", settings["precision"])
        )
        most, trials = settings["max_seeds"], settings["trials"]
        self.max_seeds = None if most is None else validate.count("max_seeds", most, 1, limits.SEEDS)
        # Whoever types `seeds` gets that many, whatever the study's own budget. A search's are for its games.
        budget = 0 if "seeds" in given and "budget" not in given and not searching else settings["budget"]
        self.budget = (
            None if budget is None else inf if budget in (inf, "inf") else validate.number("budget", budget)
        )
        self.settle = [str(check) for check in given.get("settle", []) if check is not None]
        self.trials = None if trials is None else validate.count("trials", trials, 1, limits.TRIALS)
        self.cluster = self._cluster()
        self._check_parameters()
        self._check_claims()
        if not searching:
            self._check_size()

    def command(self, name: str, *flags: str) -> list[str]:
        """The arguments that ask for the same. None can, if a class, a function or an array was passed."""
        folders = [f"--config-dir={folder}" for folder in self.sources.dirs]
        if not isinstance(self._typed, Keywords):
            return [name, *self._typed, *folders, *flags]
        if self.sources.snapshots or self._typed.files:
            return []
        return [name, *map(self._spelled, self._given), *folders, *flags]

    def _spelled(self, key: str) -> str:
        values = self._given[key]
        if isinstance(first := values[0], IntervalSweep):
            interval = f"interval({first.start},{first.end})"
            return f"{key}=tag(log,{interval})" if "log" in first.tags else f"{key}={interval}"
        if is_parameter(key):  # whether a list is a sweep depends on what takes it
            group = key.partition(".")[0]
            options = (option for grid in self.grids for option in self.planner.options(group, grid.axes))
            values = next(each for option in options for each in option.axes({key: values}).values())
        return override(key, values)

    def formula(self, bound: str) -> str:
        """What to search against. `bound` is a built-in bound, or the name of the request's one claim."""
        return bound if bound in BUILT_IN else str(self.grids[0].claims[0]["formula"])

    def out(self, fallback: str) -> str:
        given = self._one("out", None)
        if given is None:
            return f"results/{self.study.name or fallback}"
        if "${" not in str(given):
            return str(given)
        # A group stands for its option's name, and a swept key has no one value to give.
        text = re.sub(r"\$\{(learner|losses|delays)\}", r"${\1.name}", str(given))
        context = _unswept(self._described(self.grids[0])) if len(self.grids) == 1 else {}
        what = f"out={given}, where only a key with one value can be named"
        return str(resolved(what, "out", context | {"study": self.study.name, "out": text}))

    def config(self) -> dict[str, Any]:
        """The whole configuration, with defaults filled in. A list is a sweep."""
        grids = [self._described(grid) for grid in self.grids]
        study = {"study": self.study.name, "grids": grids} if self.study.name else grids[0]
        settings: dict[str, Any] = {
            "confidence": self.confidence,
            "precision": self.precision,
            "max_seeds": self.max_seeds,
        }
        settings["budget"] = "inf" if self.budget == inf else self.budget  # JSON has no infinity
        return study | settings | {"cluster": self.cluster, "out": self._one("out", None)}

    def about(self, command: Sequence[str]) -> About:
        return About(
            study=self.study.name,
            title=self.study.title,
            question=self.study.question,
            command=list(command),
            config=self.config(),
            versions={"python": python_version(), **{library: version(library) for library in LIBRARIES}},
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            confidence=self.confidence,
            ledger=self.study.ledger,
        )

    def _one(self, key: str, default: Any) -> Any:
        values = self._given.get(key, [None])
        if len(values) > 1:
            raise InputError(f"{key} takes one value, and cannot be swept.")
        return default if key not in self._given or (values[0] is None and key == "out") else values[0]

    def _chosen(self, grids: list[Grid]) -> list[Grid]:
        names = [grid.name for grid in grids]
        typed = self._given.get("grids", [])
        wanted = [validate.choice("grid", str(name), names) for name in typed if name not in (None, "")]
        return [grid for grid in grids if grid.name in wanted or not wanted]

    def _cluster(self) -> dict[str, Any]:
        name = self.sources.name("cluster", self._one("cluster", self.sources.defaults["cluster"]))
        keys = (key for key in self._given if key.startswith("cluster."))
        given = {key.removeprefix("cluster."): self._one(key, None) for key in keys}
        settings = self.sources.option("cluster", name) | given
        return resolved(f"cluster={name}", "cluster", {"cluster": settings})

    def parameters(self, axes: Axes) -> set[str]:
        """The keys, such as `delays.d`, that a grid with these axes takes."""
        options = (option for group in PARTS for option in self.planner.options(group, axes))
        return {f"{option.group}.{name}" for option in options for name in option.defaults}

    def _check_size(self) -> None:
        for key, values in (axis for grid in self.grids if not grid.search for axis in grid.axes.items()):
            if isinstance(values[0], IntervalSweep):
                raise InputError(
                    f"Only worst-case searches an interval. Sweep {key} with range(start,stop,step)."
                )
        size = sum(self.planner.size(grid.axes) for grid in self.grids)
        limits.refuse_above(limits.CELLS, size, "The number of cells")

    def _check_parameters(self) -> None:
        """Something must take each parameter, in one of the grids that it is set for."""
        open_grids = [grid for grid in self.grids if not grid.is_control]
        wanted = [(key, open_grids) for key in filter(is_parameter, self.axes)]
        for key, grids in wanted + self.study.parameters:
            group = key.partition(".")[0]
            options = [option for grid in grids for option in self.planner.options(group, grid.axes)]
            if not any(option.parameter(key) for option in options):
                names = ",".join(dict.fromkeys(option.name for option in options))
                known = [f"{group}.{name}" for option in options for name in option.defaults]
                raise InputError(
                    f"Nothing in {group}={names} takes {key}. {unknown('parameter', key, known)}"
                )

    def _check_claims(self) -> None:
        formulas: dict[Any, Any] = {}
        for grid in self.grids:
            for claim in grid.claims:
                name, formula = claim["name"], str(claim["formula"])
                stated = formula, *map(claim.get, BoundKind._fields)
                if name in BUILT_IN or formulas.setdefault(name, stated) != stated:
                    raise InputError(f"Two different bounds are called '{name}'. Rename one.")
                parser.names(formula)  # `core.claims` checks them, since learners add their own

    def _described(self, grid: Grid) -> dict[str, Any]:
        described: dict[str, Any] = {"name": grid.name} if self.study.name else {}
        for group in PARTS:
            options = self.planner.options(group, grid.axes)
            described[group] = _shown([_shown_option(option, grid.axes) for option in options])
        from_file = any(option.reads_file for g in PARTS for option in self.planner.options(g, grid.axes))
        for key in GRID_KEYS[len(PARTS) :]:
            if key in grid.axes or not (from_file and key in AXES):
                described[key] = _shown(grid.axes.get(key, [self.sources.defaults[key]]))
        return described | ({"claims": grid.claims} if grid.claims else {})


def _shown_option(option: Option, axes: Axes) -> dict[str, Any]:
    swept = {name: _shown(values) for name, values in option.axes(axes).items()}
    return {"name": option.name, "_target_": option.target, **option.defaults, **swept}


def _unswept(config: dict[str, Any]) -> dict[str, Any]:
    """The keys that have one plain value. A whole number is spelled as one, though it was typed as 1e5."""
    kept: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, dict):
            kept[key] = _unswept(value)
        elif isinstance(value, str | int | float):
            kept[key] = int(value) if isinstance(value, float) and value.is_integer() else value
    return kept


def _shown(values: list[Any]) -> Any:
    if isinstance(values[0], IntervalSweep):
        return f"interval({values[0].start}, {values[0].end})"
    return values[0] if len(values) == 1 else list(values)
