"""Commands that repeat a sweep, or that would settle what it leaves inconclusive."""

import math
import shlex

from lagbandit import limits
from lagbandit.analysis.report.view import View
from lagbandit.analysis.results import bounds_of


def command(view: View, **overrides: object) -> str:
    """The sweep's own command, with any conjectures that were added afterwards, and with these keys set.

    A sweep that `lagbandit run` did not start has no command to change, so it gets the keys alone.
    """
    changes = [f"{key}={value}" for key, value in overrides.items()]
    typed = view.about.command
    if typed[:1] != ["run"]:
        return " ".join(changes) or (shlex.join(["lagbandit", *typed]) if typed else "")
    kept = [word for word in typed if word.lstrip("+").partition("=")[0] not in overrides]
    stored = {claim["name"] for claim in view.stored.cells["claims"].explode().drop_nulls().unique()}
    added = (f"--bound={name}={text}" for name, text in bounds_of(view.results).items() if name not in stored)
    if overrides and view.about.study and not any(word.lstrip("+").startswith("study=") for word in kept):
        kept.append(f"study={view.about.study}")
    return shlex.join(["lagbandit", *kept, *changes, *added])


def with_more_seeds(
    view: View, seeds: int, mean: float | None, limit: float | None, target: float, control: bool = False
) -> str:
    """Enough seeds to bring the `limit` that is past the `target` to half its distance from the mean.

    Limits close in as the root of the seeds. It is a forecast, since the mean itself will move.
    """
    factor = 32.0
    if mean is not None and limit is not None and mean != target:
        factor = (2 * (limit - mean) / (target - mean)) ** 2
    wanted = 2 ** math.ceil(math.log2(min(max(factor, 2), 64) * seeds))
    wanted = min(max(wanted, 32), limits.SEEDS)
    if control:  # overrides leave a negative control as it is
        return f"seeds: {wanted}  # in its grid of the study {view.about.study}"
    return command(view, seeds=wanted)
