"""A request written out in full: for `--cfg job`, for a sweep's record, and to resolve `out`."""

import re
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from math import inf
from platform import python_version
from typing import Any

from hydra.core.override_parser.types import IntervalSweep

from lagbandit.config.axes import Axes
from lagbandit.config.composing import resolved
from lagbandit.config.options import Option, file_type
from lagbandit.config.request import Request
from lagbandit.config.sources import PARTS, defaults
from lagbandit.config.study import GRID_KEYS, Grid
from lagbandit.store.schema import About

LIBRARIES = ("lagbandit", "numpy", "numba", "ray", "pyarrow", "polars", "hydra-core", "scipy", "seaborn")


def results_folder(request: Request) -> str:
    """Returns `out`, with its interpolations filled in. By default the study or the command names it."""
    given = request.typed_out
    if given is None:
        return f"results/{request.study.name or request.name}"
    if "${" not in str(given):
        return str(given)
    # A group stands for its option's name, and a swept key has no one value to give.
    text = re.sub(r"\$\{(learner|losses|delays)\}", r"${\1.name}", str(given))
    context = _unswept(_grid(request, request.grids[0])) if len(request.grids) == 1 else {}
    what = f"out={given}, where only a key with one value can be named"
    return str(resolved(what, "out", context | {"study": request.study.name, "out": text}))


def full_config(request: Request) -> dict[str, Any]:
    """Returns the whole configuration, with defaults filled in. A list is a sweep."""
    grids = [_grid(request, grid) for grid in request.grids]
    study = {"study": request.study.name, "grids": grids} if request.study.name else grids[0]
    settings = asdict(request.settings)
    if settings["budget"] == inf:
        settings["budget"] = "inf"  # JSON has no infinity
    return study | settings | {"cluster": request.typed_cluster, "out": request.typed_out}


def about(request: Request) -> About:
    """Returns the record that is stored with the request's sweep."""
    return About(
        study=request.study.name,
        title=request.study.title,
        question=request.study.question,
        command=request.argv,
        config=full_config(request),
        versions={"python": python_version(), **{library: version(library) for library in LIBRARIES}},
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        confidence=request.settings.confidence,
        ledger=request.study.ledger,
        slide=request.study.slide,
        corrections=request.study.corrections,
        descriptions={
            f"{group}={option.name}": option.description
            for grid in request.grids
            for group in PARTS
            for option in request.builder.options(group, grid.axes)
        },
    )


def _grid(request: Request, grid: Grid) -> dict[str, Any]:
    described: dict[str, Any] = {"name": grid.name} if request.study.name else {}
    options = {group: request.builder.options(group, grid.axes) for group in PARTS}
    for group in PARTS:
        described[group] = _shown([_option(option, grid.axes) for option in options[group]])
    files = [file_type(option.callee) for group in PARTS for option in options[group] if option.reads_file]
    from_files = {"arms": bool(files), "horizon": any(each.row_is_round for each in files)}
    for key in GRID_KEYS[len(PARTS) :]:
        if key in grid.axes or not from_files.get(key):
            described[key] = _shown(grid.axes.get(key, [defaults()[key]]))
    claims = [{key: v for key, v in claim.stored().items() if v is not None} for claim in grid.claims]
    return described | ({"claims": claims} if claims else {})


def _option(option: Option, axes: Axes) -> dict[str, Any]:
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
