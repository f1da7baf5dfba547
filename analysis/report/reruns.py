"""Builds the commands that repeat a sweep, or that would settle what it leaves open."""

import math
import os
from collections.abc import Mapping
from typing import Any

from lagbandit import limits
from lagbandit.analysis.claims import flags_of, with_claims
from lagbandit.analysis.ledger.judging import Judged
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats.growth_verdicts import HORIZONS
from lagbandit.invocation import Invocation, spelled, variables_in, with_variables

MOST = 100  # rows of a table that get a command
FEWEST = 32  # seeds or instances that a command asks for

Row = Mapping[str, Any]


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


def plot_command(view: View) -> str:
    """Returns the start of the command that draws one of the report's cells."""
    return Invocation("plot").with_flags(all=bool(view.stored.commands)).on_folder(folder(view))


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


def _changed(view: View, cell: str, bound: str = "", **overrides: object) -> str:
    """Returns the command of the latest sweep that has this cell, with these keys set.

    It names the folder where that lies now, and has the conjectures that were added afterwards, of which
    `bound` must be judged. A sweep that `lagbandit run` did not start gets the keys alone.
    """
    typed = _invocation(view, cell)
    if typed is None or typed.name != "run":
        return " ".join(f"{key}={value}" for key, value in overrides.items())
    is_latest = typed == Invocation.parse(view.about.command)
    if is_latest and view.about.study and typed.value_of("study") is None:
        typed = typed.with_overrides(study=view.about.study)  # else the new keys would ask for their own grid
    if not is_latest or folder(view) != _given_folder(view):
        typed = typed.with_overrides(out=spelled(folder(view)))
    if "horizon" in overrides:  # the cells that it names may be gone
        typed = typed.without("settle")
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
        return _more(view, cell, "instances", check["runs_needed"], check["control"], bound)
    earlier, name = typed and typed.value_of("settle"), f"{cell}/{bound}"
    name = name if bound.isidentifier() and bound.isascii() else spelled(name)
    return _changed(view, cell, bound, settle=f"{earlier},{name}" if earlier else name)


def for_series(view: View, fit: Row) -> str:
    """Returns a command for an inconclusive fit: more seeds or instances, or else longer games."""
    cells = view.cells.filter(series=fit["series"])
    cell, control = cells["cell"][0], cells["control"].any()
    horizons, seeds = sorted(cells["horizon"].unique()), max(cells["first_seeds"])
    if (cells["status"] == "failed").any():
        return ""
    if len(horizons) >= HORIZONS and cells["single_run"].any() and fit["instances"] == 1:
        return _more(view, cell, "instances", FEWEST, control)
    if fit["horizons_to_add"] or (fit["slope_high"] is None and seeds > 1):
        steps = range(1, max(1, HORIZONS - len(horizons)) + 1)
        longer = fit["horizons_to_add"] or ",".join(str(horizons[-1] * 4**step) for step in steps)
        # A file has no more rounds to give, unless its cells already extend it.
        ends = any(cells[key].eq("none").any() for key in ("losses.extend", "delays.extend") if key in cells)
        if ends or int(longer.rpartition(",")[2]) > limits.HORIZON:
            return ""
        listed = ",".join([*map(str, horizons), longer])
        return _in_study(view, f"horizon: [{listed}]") if control else _changed(view, cell, horizon=listed)
    factor = _sample_factor(fit["slope"], fit["slope_high"], fit["slack"])
    if fit["instances"] > 1:
        return _more(view, cell, "instances", factor * fit["instances"], control)
    return _more(view, cell, "seeds", factor * seeds, control)


def for_claim(view: View, judged: Judged) -> str:
    """Returns, for an inconclusive ledger entry, the command with four times the seeds or instances."""
    if judged.outcome != "inconclusive":
        return ""
    seeds, instances = max(judged.cells["first_seeds"]), judged.cells["instance"].n_unique()
    by_instance = instances > 1 or judged.cells["single_run"].any()  # more seeds only repeat a single run
    key, count = ("instances", instances) if by_instance else ("seeds", seeds)
    control = view.cells.join(judged.cells.select("cell"), on="cell")["control"].all()
    return _more(view, judged.cells["cell"][0], key, 4 * count, control)


def _sample_factor(estimate: float | None, limit: float | None, target: float) -> float:
    """Returns how many times larger a sample must be to bring the limit halfway to the target.

    A limit's distance from the estimate shrinks as the square root of the sample's size.
    """
    if estimate is None or limit is None:
        return 2
    if 4 * abs(target - estimate) <= abs(limit - estimate):
        return 64
    return max(2, (2 * (limit - estimate) / (target - estimate)) ** 2)


def _more(view: View, cell: str, key: str, wanted: float, control: bool, bound: str = "") -> str:
    """Returns the command that raises `seeds` or `instances` to at least the number `wanted`."""
    count = min(FEWEST * math.ceil(wanted / FEWEST), limits.SEEDS)
    return _in_study(view, f"{key}: {count}") if control else _changed(view, cell, bound, **{key: count})


def _in_study(view: View, line: str) -> str:
    """Returns a change to a negative control, which overrides leave as it is, as a line of YAML."""
    return f"{line}  # in its grid of the study {view.about.study}"
