"""Builds the commands that repeat a sweep, or that would settle what it leaves open."""

import math
from collections.abc import Mapping
from typing import Any

from lagbandit import limits
from lagbandit.analysis.claims import flags_of
from lagbandit.analysis.ledger.judging import Judged
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats.growth_verdicts import HORIZONS
from lagbandit.cell import REVISION
from lagbandit.invocation import Invocation, spelled

MOST = 100  # rows of a table that get a command
FEWEST = 32  # seeds or instances that a command asks for

Row = Mapping[str, Any]


def command(view: View, cell: str = "", **overrides: object) -> str:
    """Returns the sweep's command, with these keys set and any conjectures that were added afterwards.

    A sweep that `lagbandit run` did not start has no command to change, so it gets the keys alone. Where
    several sweeps are reported as one, the command is that of the latest which has this `cell`.
    """
    typed = _invocation(view, cell)
    if typed is None or typed.name != "run":
        return " ".join(f"{key}={value}" for key, value in overrides.items()) or str(typed or "")
    if _has_older_ids(view, cell):
        typed = typed.without("settle")
    is_latest = typed == Invocation.parse(view.about.command)
    if overrides and is_latest and view.about.study and typed.value_of("study") is None:
        typed = typed.with_overrides(study=view.about.study)  # else the new keys would ask for their own grid
    stored = {claim["name"] for claim in view.stored.cells["claims"].explode().drop_nulls().unique()}
    added = [claim for claim in view.analysis.extra_claims if claim.name not in stored]
    return str(typed.with_overrides(**overrides).with_flags(**flags_of(added)))


def _has_older_ids(view: View, cell: str) -> bool:
    """Whether `run` would now give another id to this cell, or with no `cell` to any of the sweep's."""
    cells = view.stored.cells.filter(cell=cell) if cell else view.stored.cells
    return cells["revision"].ne_missing(REVISION).any()


def _invocation(view: View, cell: str) -> Invocation | None:
    return Invocation.parse(view.stored.commands.get(cell, view.about.command))


def for_check(view: View, check: Row) -> str | None:
    """Returns the command that would settle an open row of the verdicts, if there is one."""
    cell, typed = check["cell"], _invocation(view, check["cell"])
    if not check["runs_needed"] or (typed and typed.name != "run"):
        return None
    if check["instances"]:
        return _more(view, cell, "instances", check["runs_needed"], check["control"])
    if _has_older_ids(view, cell):
        return command(view, cell, budget="inf")
    earlier = typed and typed.value_of("settle")
    name = f"{cell}/{check['bound']}"
    name = name if check["bound"].isidentifier() else spelled(name)
    return command(view, cell, settle=f"{earlier},{name}" if earlier else name)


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
        return "" if ends else command(view, cell, horizon=",".join([*map(str, horizons), longer]))
    factor = _sample_factor(fit["slope"], fit["slope_high"], fit["slack"])
    if fit["instances"] > 1:
        return _more(view, cell, "instances", factor * fit["instances"], control)
    return _more(view, cell, "seeds", factor * seeds, control)


def for_claim(view: View, judged: Judged) -> str:
    """Returns, for an inconclusive ledger entry, the command with four times the seeds or instances."""
    if judged.outcome != "inconclusive":
        return ""
    seeds, instances = max(judged.cells["first_seeds"]), judged.cells["instance"].n_unique()
    key, count = ("instances", instances) if instances > 1 else ("seeds", seeds)
    return _more(view, judged.cells["cell"][0], key, 4 * count)


def _sample_factor(estimate: float | None, limit: float | None, target: float) -> float:
    """Returns how many times larger a sample must be to bring the limit halfway to the target.

    A limit's distance from the estimate shrinks as the square root of the sample's size.
    """
    if estimate is None or limit is None:
        return 2
    if 4 * abs(target - estimate) <= abs(limit - estimate):
        return 64
    return max(2, (2 * (limit - estimate) / (target - estimate)) ** 2)


def _more(view: View, cell: str, key: str, wanted: float, control: bool = False) -> str:
    """Returns the command that raises `seeds` or `instances` to at least the number `wanted`."""
    count = min(FEWEST * math.ceil(wanted / FEWEST), limits.SEEDS)
    if control:  # overrides leave a negative control as it is
        return f"{key}: {count}  # in its grid of the study {view.about.study}"
    return command(view, cell, **{key: count})
