"""What a command was asked to do: its study, grids and settings, checked before any work starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hydra.core.override_parser.types import IntervalSweep

from lagbandit import env_vars, limits, validate
from lagbandit.analysis.claims import BUILT_IN, Claim
from lagbandit.analysis.lemmas.statement import names_in
from lagbandit.cell import WorkerPayload
from lagbandit.config.axes import Axes, from_overrides
from lagbandit.config.cell_builder import CellBuilder
from lagbandit.config.composing import resolved
from lagbandit.config.python_keywords import Keywords
from lagbandit.config.settings import SETTINGS, ArrayPart, Settings
from lagbandit.config.sources import Folders, Sources, defaults
from lagbandit.config.study import AXES, GRID_KEYS, Grid, Study, check_unswept, is_parameter, read_study
from lagbandit.errors import InputError, unknown
from lagbandit.invocation import Invocation, override


@dataclass(frozen=True)
class Arguments:
    """The config that a user gave: Hydra overrides on the command line, or keywords in Python."""

    config: Sequence[str] | Keywords
    config_dirs: Folders = ()


@dataclass(frozen=True)
class Request:
    name: str  # of the command
    invocation: Invocation | None  # what asks for the same again; None if Python objects were passed
    axes: Axes  # the user's own overrides of the grids
    study: Study
    grids: list[Grid]  # those that were chosen, with the overrides and the extra claims
    settings: Settings
    settle: list[str]  # checks to settle whatever they cost, as CELL or CELL/BOUND
    part: ArrayPart | None  # the share of the sweep to play, in a job array
    typed_cluster: dict[str, Any]  # with its interpolations, which is how it is stored and shown
    typed_out: Any  # `out` as it was given, which `description.results_folder` resolves
    builder: CellBuilder  # expands grids into cells

    @property
    def payload(self) -> WorkerPayload:
        return self.builder.payload

    @property
    def unsearched_grids(self) -> list[Grid]:
        """The grids whose cells are known without a search."""
        return [grid for grid in self.grids if not grid.search]

    @property
    def cluster(self) -> dict[str, Any]:
        """The cluster's settings, with their interpolations filled in."""
        if "${" not in repr(self.typed_cluster):
            return self.typed_cluster
        with env_vars.watched(env_vars.note_in_config):
            return resolved("the settings of cluster", "cluster", {"cluster": self.typed_cluster})

    @property
    def argv(self) -> list[str]:
        """The command as it is stored."""
        return self.invocation.argv() if self.invocation else []


def read_request(
    name: str,
    arguments: Arguments,
    flags: Mapping[str, object] = {},
    *,
    claims: Sequence[Claim] = (),
    default_study: str | None = None,
    default_axes: Axes | None = None,
    searching: bool = False,
) -> Request:
    """Composes and checks the config of the command `name`.

    `flags` are the command's own, and only go into `invocation`. `claims` are added to every grid but the
    negative controls. `default_study` applies unless the overrides make a grid of their own. If `searching`,
    the values of a key are a range to search, and not a sweep.
    """
    sources = Sources(arguments.config_dirs)
    builder, config = CellBuilder(sources), arguments.config
    given = config.axes(sources) if isinstance(config, Keywords) else from_overrides(config, sources)
    for key in given:
        if key not in defaults() and not is_parameter(key) and not key.startswith("cluster."):
            error = unknown("key", key, [*defaults(), *builder.parameters({})])
            raise InputError(f"{error} Write a learner's own parameter as learner.NAME.")
    axes = {key: values for key, values in given.items() if key in GRID_KEYS or is_parameter(key)}
    check_unswept(axes)

    own_grid = any(key in AXES or is_parameter(key) for key in axes)
    study_name = _single(given, "study", None if own_grid else default_study)
    if "${" in str(study_name):
        study_name = resolved(f"study={study_name}", "study", {"study": study_name})
    study = read_study(str(study_name), sources) if study_name else Study()
    grids = [grid.overridden((default_axes or {}) | axes, claims) for grid in _chosen(study.grids, given)]

    settings = {key: _single(given, key, study.settings.get(key, defaults()[key])) for key in SETTINGS}
    if "seeds" in given and "budget" not in given and not searching:
        settings["budget"] = 0  # whoever types `seeds` gets that many, whatever the study's own budget
    checked, part = Settings.checked(settings), _part(given, name)
    cluster = _cluster(given, sources, is_part=part is not None)
    _check_parameters(builder, axes, grids, study)
    _check_claims(grids)
    if not searching:
        _check_size(builder, grids)

    overrides = _spelled(config, given, builder, grids) if isinstance(config, Keywords) else config
    invocation = None
    if overrides is not None:
        folders = sources.dirs if isinstance(config, Keywords) else arguments.config_dirs
        invocation = Invocation(name, tuple(overrides)).with_flags(config_dir=folders, **flags)
        where = (key for key in given if part and key.partition(".")[0] == "cluster")
        invocation = invocation.without("part", *where)  # the stored command is for the whole sweep, anywhere
    settle = [str(check) for check in given.get("settle", []) if check is not None]
    out = _single(given, "out", None)
    return Request(name, invocation, axes, study, grids, checked, settle, part, cluster, out, builder)


def _single(given: Axes, key: str, default: Any) -> Any:
    values = given.get(key, [default])
    if len(values) > 1:
        raise InputError(f"{key} takes one value, and cannot be swept.")
    return values[0]


def _chosen(grids: list[Grid], given: Axes) -> list[Grid]:
    names, typed = [grid.name for grid in grids], given.get("grids", [])
    wanted = [validate.choice("grid", str(name), names) for name in typed if name not in (None, "")]
    return [grid for grid in grids if grid.name in wanted or not wanted]


def _part(given: Axes, command: str) -> ArrayPart | None:
    if (value := _single(given, "part", None)) is None:
        return None
    if command != "run":
        raise InputError(f"Only `run` can be divided into parts, and `{command}` cannot.")
    return ArrayPart.checked(resolved("part", "part", {"part": value}))


def _cluster(given: Axes, sources: Sources, is_part: bool) -> dict[str, Any]:
    """A part of a job array runs without Ray, unless it asks for a cluster."""
    keys = [key for key in given if key.startswith("cluster.")]
    default = "inline" if is_part and not keys else defaults()["cluster"]
    name = sources.name("cluster", _single(given, "cluster", default))
    overridden = {key.removeprefix("cluster."): _single(given, key, None) for key in keys}
    return sources.option("cluster", name) | overridden


def _spelled(keywords: Keywords, given: Axes, builder: CellBuilder, grids: list[Grid]) -> list[str] | None:
    """Returns the overrides that mean what the keywords do, or None if there are none, as for an array."""
    if builder.sources.snapshots or keywords.files:
        return None
    overrides = []
    for key, values in given.items():
        if isinstance(first := values[0], IntervalSweep):
            interval = f"interval({first.start},{first.end})"
            overrides.append(f"{key}=tag(log,{interval})" if "log" in first.tags else f"{key}={interval}")
            continue
        if is_parameter(key):  # whether a list is a sweep depends on what takes it
            options = (each for grid in grids for each in builder.options(key.partition(".")[0], grid.axes))
            readings = [each for option in options for each in option.axes({key: values}).values()]
            values = readings[0] if readings else values
            if any(reading != values for reading in readings):
                return None
        overrides.append(override(key, values))
        if "{" in repr(values) and not _is_read_as(overrides[-1], values, builder.sources):
            return None  # Hydra's grammar cannot quote the key of a mapping
    return overrides


def _is_read_as(text: str, values: list[Any], sources: Sources) -> bool:
    try:
        return list(from_overrides([text], sources).values()) == [values]
    except InputError:
        return False


def _check_size(builder: CellBuilder, grids: list[Grid]) -> None:
    for key, values in (axis for grid in grids if not grid.search for axis in grid.axes.items()):
        if isinstance(values[0], IntervalSweep):
            raise InputError(
                f"Only worst-case searches an interval. Sweep {key} with range(start,stop,step)."
            )
    limits.refuse_above(limits.CELLS, sum(builder.size(grid.axes) for grid in grids), "The number of cells")


def _check_parameters(builder: CellBuilder, axes: Axes, grids: list[Grid], study: Study) -> None:
    """Something must take each parameter, in one of the grids that it is set for."""
    open_grids = [grid for grid in grids if not grid.is_control]
    for key, set_for in [(key, open_grids) for key in filter(is_parameter, axes)] + study.parameters:
        group = key.partition(".")[0]
        options = [option for grid in set_for for option in builder.options(group, grid.axes)]
        if not any(option.parameter(key) for option in options):
            names = ",".join(dict.fromkeys(option.name for option in options))
            known = [f"{group}.{name}" for option in options for name in option.defaults]
            raise InputError(f"Nothing in {group}={names} takes {key}. {unknown('parameter', key, known)}")


def _check_claims(grids: list[Grid]) -> None:
    """Only the syntax is checked here. `planning` checks the names, since learners add their own."""
    by_name: dict[str, Claim] = {}
    for claim in (claim for grid in grids for claim in grid.claims):
        stated = replace(claim, kind="bound" if claim.kind == "order" else claim.kind, expect=None)
        if claim.name in BUILT_IN or by_name.setdefault(claim.name, stated) != stated:
            raise InputError(f"Two different bounds are called '{claim.name}'. Rename one.")
        names_in(claim.formula)
