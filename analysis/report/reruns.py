"""Builds the commands that repeat a sweep, or that would settle what it leaves open."""

import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from lagbandit import limits
from lagbandit.analysis import formatting
from lagbandit.analysis.claims import as_typed, flags_of, with_claims
from lagbandit.analysis.labels import GROUPS
from lagbandit.analysis.ledger.judging import Judged
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats.growth_verdicts import HORIZONS
from lagbandit.invocation import Invocation, spelled, variables_in, with_variables

MOST = 100  # rows of a table that get a command
FEWEST = 32  # seeds or instances that a command asks for

Row = Mapping[str, Any]


class Rerun(NamedTuple):
    """A command that would settle something, and a sentence on its cost. Either may be empty."""

    command: str = ""
    cost: str = ""


def command(view: View) -> str:
    """Returns the command that gives this report: the sweep's own, or else a `report` of its folder."""
    typed, added = Invocation.parse(view.about.command), view.analysis.added_claims
    several_sweeps = any(argv != view.about.command for argv in view.stored.commands.values())
    if not added and not several_sweeps:
        return str(typed or "")
    if typed and typed.name == "run" and not several_sweeps and not view.cells["control"].any():
        with_added = with_claims(typed, added)
        if with_added:
            return str(with_added)
    flags = flags_of(view.analysis.extra_claims)
    return Invocation("report").with_flags(all=several_sweeps, **flags).on_folder(folder(view))


def plot_commands(view: View) -> list[tuple[str, str]]:
    """Returns, for each bound, the start of the command that draws a cell beside it. "" stands for none."""
    added = [claim for claim in view.analysis.added_claims if claim.kind == "bound"]
    typed = {name: name for name in ["", *view.bounds]} | {each.name: as_typed(each) for each in added}
    plot = Invocation("plot").with_flags(all=bool(view.stored.commands))
    return [(name, plot.with_flags(bound=bound).on_folder(folder(view))) for name, bound in typed.items()]


def folder(view: View) -> str:
    """Returns where the results lie now, as a value of `out`. It holds no value from the environment."""
    given = _given_folder(view)
    if not view.out:
        return given
    if "${" not in given:
        return given if _absolute(given) == _absolute(view.out) else with_variables(view.out, "")
    if "," not in given and not all(name in os.environ for name in variables_in(given)):
        return given  # without the variable, its value cannot be told from the rest of the path
    return with_variables(view.out.rstrip("/"), view.about.config)


def _given_folder(view: View) -> str:
    """Returns the `out` of the latest sweep as it was given, or else its default."""
    name = view.about.study or next(iter(view.about.command), "run")
    return str(view.about.config.get("out") or f"results/{name}")


def _absolute(out: str) -> str:
    return os.path.abspath(os.path.expanduser(out))


def _changed(view: View, cell: str, bound: str, typed: Invocation, **overrides: object) -> str:
    """Returns a form of the command of the latest sweep that has this cell, with these keys set.

    It names the folder where that lies now, and has the conjectures that were added afterwards, of which
    `bound` must be judged.
    """
    is_latest = _invocation(view, cell) == Invocation.parse(view.about.command)
    if is_latest and view.about.study and typed.value_of("study") is None:
        typed = typed.with_overrides(study=view.about.study)  # else the new keys would ask for their own grid
    if not is_latest or folder(view) != _given_folder(view):
        typed = typed.with_overrides(out=spelled(folder(view)))
    typed, added = typed.with_overrides(**overrides), view.analysis.added_claims
    if with_added := with_claims(typed, added):
        return str(with_added)
    if any(claim.name == bound for claim in added):  # it takes the place of the sweep's own conjectures
        typed = typed.without_flags("--bound", "--probability", "--average").with_flags(**flags_of(added))
    return str(typed)


def _invocation(view: View, cell: str) -> Invocation | None:
    return Invocation.parse(view.stored.commands.get(cell, view.about.command))


def for_check(view: View, check: Row) -> str | None:
    """Returns the command that would settle an open row of the verdicts, if there is one."""
    cell, bound, typed = check["cell"], check["bound"], _invocation(view, check["cell"])
    if not check["runs_needed"] or (typed and typed.name != "run"):
        return None
    if check["control"] and any(claim.name == bound for claim in view.analysis.added_claims):
        return None  # `run` adds no conjecture to a negative control
    if check["instances"]:
        series, horizon = view.cells.filter(cell=cell).select("series", "horizon").row(0)
        cells = view.cells.filter(series=series, horizon=horizon)
        return _more(view, cells, "instances", check["runs_needed"], bound).command
    earlier, name = typed and typed.value_of("settle"), f"{cell}/{bound}"
    name = name if bound.isidentifier() and bound.isascii() else spelled(name)
    settle = f"{earlier},{name}" if earlier else name
    return _changed(view, cell, bound, typed, settle=settle) if typed else f"settle={settle}"


def for_series(view: View, fit: Row) -> Rerun:
    """Returns a command for an inconclusive fit: more seeds or instances, or else longer games."""
    cells = view.cells.filter(series=fit["series"])
    horizons, seeds = sorted(cells["horizon"].unique()), max(cells["first_seeds"])
    if (cells["status"] == "failed").any():
        return Rerun()
    if len(horizons) >= HORIZONS and cells["single_run"].any() and fit["instances"] == 1:
        return _more(view, cells, "instances", FEWEST)
    if fit["horizons_to_add"] or (fit["slope_high"] is None and seeds > 1):
        steps = range(1, max(1, HORIZONS - len(horizons)) + 1)
        longer = fit["horizons_to_add"] or ",".join(str(horizons[-1] * 4**step) for step in steps)
        # A file has no more rounds to give, unless its cells already extend it.
        ends = any(cells[key].eq("none").any() for key in ("losses.extend", "delays.extend") if key in cells)
        if ends or int(longer.rpartition(",")[2]) > limits.HORIZON:
            return Rerun()
        growth = sum(map(int, longer.split(","))) / sum(horizons)
        return _for_cells(view, cells, "horizon", ",".join([*map(str, horizons), longer]), growth)
    factor = _sample_factor(fit["slope"], fit["slope_high"], fit["slack"])
    if fit["instances"] > 1:
        return _more(view, cells, "instances", factor * fit["instances"])
    return _more(view, cells, "seeds", factor * seeds)


def for_claim(view: View, judged: Judged) -> Rerun:
    """Returns, for an inconclusive ledger entry, the command with four times the seeds or instances."""
    if judged.outcome != "inconclusive":
        return Rerun()
    cells = view.cells.join(judged.cells.select("cell"), on="cell", maintain_order="left")
    seeds, instances = max(cells["first_seeds"]), cells["instance"].n_unique()
    by_instance = instances > 1 or cells["single_run"].any()  # more seeds only repeat a single run
    return _more(view, cells, *(("instances", 4 * instances) if by_instance else ("seeds", 4 * seeds)))


def _sample_factor(estimate: float | None, limit: float | None, target: float) -> float:
    """Returns how many times larger a sample must be to bring the limit halfway to the target.

    A limit's distance from the estimate shrinks as the square root of the sample's size.
    """
    if estimate is None or limit is None:
        return 2
    if 4 * abs(target - estimate) <= abs(limit - estimate):
        return 64
    return max(2, (2 * (limit - estimate) / (target - estimate)) ** 2)


def _more(view: View, cells: pl.DataFrame, key: str, wanted: float, bound: str = "") -> Rerun:
    """Returns the command that raises these cells' `seeds` or `instances` to at least the number `wanted`."""
    count = min(FEWEST * math.ceil(wanted / FEWEST), limits.SEEDS)
    now = max(cells["first_seeds"]) if key == "seeds" else cells["instance"].n_unique()
    return _for_cells(view, cells, key, count, max(count / now - 1, 0), bound)


def _for_cells(
    view: View, cells: pl.DataFrame, key: str, value: object, growth: float, bound: str = ""
) -> Rerun:
    """Returns the command that sets a key, cut down to these cells, and its cost.

    `growth` is the new work, as a multiple of the first seeds so far. A negative control takes no overrides,
    so it gets a line for its study's file.
    """
    if cells["control"].all():
        written = f"[{value}]" if key == "horizon" else value
        return Rerun(f"{key}: {written}  # in its grid of the study {view.about.study}")
    typed = _invocation(view, cells["cell"][0])
    if typed is None or typed.name != "run":
        return Rerun(f"{key}={value}")
    narrower, played = _narrowed(view, typed, cells)
    seconds = (played["first_seeds"] * view.stored.cells["seed_seconds"].gather(played["position"])).sum()
    cost = f"The command adds {formatting.duration(growth * float(seconds))} of one core." if seconds else ""
    return Rerun(_changed(view, cells["cell"][0], bound, narrower.without("settle"), **{key: value}), cost)


def _narrowed(view: View, typed: Invocation, cells: pl.DataFrame) -> tuple[Invocation, pl.DataFrame]:
    """Returns the command without the grids and the swept values that these cells lack, and what it plays."""
    if view.about.study:
        grids = cells["grids"].list.first().unique(maintain_order=True)
        if any(key.partition(".")[0] in GROUPS for key in typed.keys):  # another grid may be what takes it
            return typed, view.cells
        in_grids = pl.col("grids").list.eval(pl.element().is_in(grids.implode())).list.any()
        return typed.with_overrides(grids=",".join(map(spelled, grids))), view.cells.filter(in_grids)
    played = view.cells
    for key in typed.keys:
        is_option = key.partition(".")[0] in (*GROUPS, "arms", "switches")
        if not is_option or key not in cells or cells[key].n_unique() > 1 or view.cells[key].n_unique() == 1:
            continue
        value = cells[key][0]
        if value is None:  # it belongs to an option that is left out
            typed = typed.without(key)
        elif view.cells[key].drop_nulls().n_unique() > 1 and (key in GROUPS or not isinstance(value, str)):
            typed, played = typed.with_overrides(**{key: spelled(value)}), played.filter(pl.col(key) == value)
    return typed, played
