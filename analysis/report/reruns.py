"""Commands that repeat a sweep, or that would settle what it leaves open."""

import math
from collections.abc import Mapping
from typing import Any

from lagbandit import limits
from lagbandit.analysis.claims import flags_of
from lagbandit.analysis.ledger.judging import Judged
from lagbandit.analysis.report.view import View
from lagbandit.analysis.results import claims_of
from lagbandit.analysis.stats.scaling import HORIZONS
from lagbandit.cell import REVISION
from lagbandit.invocation import Invocation, spelled

FEWEST = 32  # seeds or instances that a command asks for

Row = Mapping[str, Any]


def command(view: View, cell: str = "", **overrides: object) -> str:
    """The sweep's own command, with any conjectures that were added afterwards, and with these keys set.

    A sweep that `lagbandit run` did not start has no command to change, so it gets the keys alone.
    Where several sweeps are reported as one, it is the latest that has this `cell`.
    """
    typed = _invocation(view, cell)
    if typed is None or typed.name != "run":
        return " ".join(f"{key}={value}" for key, value in overrides.items()) or str(typed or "")
    is_latest = typed == Invocation.parse(view.about.command)
    if overrides and is_latest and view.about.study and typed.value_of("study") is None:
        typed = typed.with_overrides(study=view.about.study)  # else the new keys would ask for their own grid
    stored = {claim["name"] for claim in view.stored.cells["claims"].explode().drop_nulls().unique()}
    added = [claim for claim in claims_of(view.results) if claim.name not in stored]
    return str(typed.with_overrides(**overrides).with_flags(**flags_of(added)))


def _invocation(view: View, cell: str) -> Invocation | None:
    return Invocation.parse(view.stored.commands.get(cell, view.about.command))


def for_check(view: View, check: Row) -> str | None:
    """What would settle an open row of the verdicts."""
    cell, typed = check["cell"], _invocation(view, check["cell"])
    if not check["runs_needed"] or (typed and typed.name != "run"):
        return None
    if check["instances"]:
        return _more(view, cell, "instances", check["runs_needed"], check["control"])
    if view.stored.cells.filter(cell=cell)["revision"].item() != REVISION:  # `run` now gives it another id
        return command(view, cell, budget="inf")
    earlier = typed and typed.value_of("settle")
    name = f"{cell}/{check['bound']}"
    name = name if check["bound"].isidentifier() else spelled(name)
    return command(view, cell, settle=f"{earlier},{name}" if earlier else name)


def for_series(view: View, fit: Row) -> str:
    """For a row of scaling: more seeds or instances where its limits are too wide, or else longer games."""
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
    factor = _growth(fit["slope"], fit["slope_high"], fit["slack"])
    if fit["instances"] > 1:
        return _more(view, cell, "instances", factor * fit["instances"], control)
    return _more(view, cell, "seeds", factor * seeds, control)


def for_claim(view: View, judged: Judged) -> str:
    """For an inconclusive claim of the ledger, the sweep with four times its seeds or its instances."""
    if judged.outcome != "inconclusive":
        return ""
    seeds, instances = max(judged.cells["first_seeds"]), judged.cells["instance"].n_unique()
    key, count = ("instances", instances) if instances > 1 else ("seeds", seeds)
    return _more(view, judged.cells["cell"][0], key, 4 * count)


def _growth(estimate: float | None, limit: float | None, target: float) -> float:
    """How many times larger a sample brings the limit halfway to the target. Limits close in as its root."""
    if estimate is None or limit is None:
        return 2
    if 4 * abs(target - estimate) <= abs(limit - estimate):
        return 64
    return max(2, (2 * (limit - estimate) / (target - estimate)) ** 2)


def _more(view: View, cell: str, key: str, wanted: float, control: bool = False) -> str:
    count = min(FEWEST * math.ceil(wanted / FEWEST), limits.SEEDS)
    if control:  # overrides leave a negative control as it is
        return f"{key}: {count}  # in its grid of the study {view.about.study}"
    return command(view, cell, **{key: count})
