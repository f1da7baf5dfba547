"""What `check` does: runs every check on each learner of a request. It stores nothing."""

import json
import logging
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from lagbandit.analysis.claims import ChosenBound
from lagbandit.analysis.formulas import parser
from lagbandit.cell import Cell, Part, parameters_of, records_among
from lagbandit.checking import suite, unexamined
from lagbandit.checking.checks import bound_search, same_plays
from lagbandit.checking.harness import LearnerUnderTest
from lagbandit.checking.result import Status
from lagbandit.config.axes import Axes
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Arguments, Request, read_request
from lagbandit.config.study import Grid
from lagbandit.errors import InputError
from lagbandit.planning.cells import plan
from lagbandit.plugins.inputs import without_secrets
from lagbandit.plugins.scope import plugins_of
from lagbandit.search.comparator import switches_of

log = logging.getLogger("lagbandit")

COLUMNS = {"learner": pl.String, "check": pl.String, "status": pl.String, "detail": pl.String}
# The size of the search. The other checks choose their own.
SIZES: Axes = {"arms": [2], "horizon": [1024], "seeds": [64]}
RISK = 0.05  # that the search fails any learner that meets its bound. The learners share it.


@dataclass(frozen=True)
class Checked:
    """The results of `check`. `table` has a row for each learner and check, with `status` and `detail`."""

    table: pl.DataFrame

    @property
    def failures(self) -> pl.DataFrame:
        return self.table.filter(status=Status.FAILED.value)

    @property
    def found(self) -> bool:
        """Whether any check failed."""
        return not self.failures.is_empty()

    @property
    def unexamined(self) -> dict[str, list[str]]:
        """For each learner, the important parts that no check could look at, such as "its estimates"."""
        return {
            learner: unexamined.parts(dict(rows.select("check", "status").iter_rows()))
            for (learner,), rows in self.table.group_by("learner", maintain_order=True)
        }


def check(arguments: Arguments, like: str | Arguments | None = None, bound: str = "theorem") -> Checked:
    """Runs every check on each learner that `arguments` name. `bound` is what the search is against.

    `like` is one learner to compare plays with. It inherits the parameters that it has in common.
    """
    chosen = ChosenBound.parse(bound)
    if records_among(parser.names(chosen.formula)):
        raise InputError(
            "check takes a bound that is known before play. For one with record, use worst-case."
        )
    request, other = read_request("check", arguments, claims=chosen.claims), None
    if like:
        like = Arguments(f"learner={like}".split(), arguments.config_dirs) if isinstance(like, str) else like
        other = read_request("check", like)
    given = [
        key for key in request.axes if key.partition(".")[0] not in ("learner", "seed", "switches", *SIZES)
    ]
    if given or request.study.name:
        raise InputError(
            f"check makes its own games, so it takes no {given[0] if given else 'study'}. "
            "Give it a learner and that learner's parameters."
        )
    if len(request.axes.get("switches", [])) > 1:
        raise InputError("check takes one value of switches.")
    if "learner" not in request.axes:
        raise InputError("Name the learner to check, as in learner=delayed_exp3.")
    rows, all_planned = [], _plan(request, request.axes)
    for planned in all_planned:
        cell = planned.cell
        if "switches" not in request.axes:
            switches = switches_of(chosen.formula, cell, request.payload)
            cell = replace(cell, problem=replace(cell.problem, switches=switches))
        learner, checks = _tested_learner(cell), dict(suite.CHECKS)
        checks["search"] = partial(
            bound_search.check,
            cell=cell,
            payload=request.payload,
            formula=chosen.formula,
            seeds=planned.seeds,
            risk=RISK / len(all_planned),
        )
        if other:
            checks["like"] = partial(same_plays.check, like=_learner_to_compare(other, request, cell))
        log.info("Checking %s.", learner.name)
        with plugins_of([cell], request.payload):
            results = suite.run_checks(learner, checks)
        rows += [
            (learner.name, name, status, without_secrets(text)) for name, (status, text) in results.items()
        ]
    return Checked(pl.DataFrame(rows, COLUMNS, orient="row"))


def _plan(request: Request, axes: Axes) -> list[Planned]:
    return plan(request, [Grid("check", SIZES | axes)])


def _tested_learner(cell: Cell) -> LearnerUnderTest:
    learner, problem = cell.learner, cell.problem
    return LearnerUnderTest(
        _label(learner), learner.load(), learner.arguments, problem.seed, problem.switches
    )


def _learner_to_compare(like: Request, request: Request, cell: Cell) -> LearnerUnderTest:
    """Returns the learner of `--like`, with the parameters that the user gave to the learner in `cell`."""
    values = {f"learner.{name}": [value] for name, value in json.loads(cell.learner.params).items()}
    inherited = {key: value for key, value in values.items() if key in request.axes}
    unclaimed = replace(request, grids=[])  # the bound is about the other learner
    inherited |= {"seed": [cell.problem.seed], "switches": [cell.problem.switches]}
    planned = _plan(unclaimed, inherited | like.axes)
    if len(planned) != 1:
        raise InputError("--like takes one learner, with one value for each parameter.")
    return _tested_learner(planned[0].cell)


def _label(part: Part) -> str:
    """Returns the learner's name, followed by the parameters that differ from its defaults."""
    defaults = {name: each.default for name, each in parameters_of(part.load()).items()}
    written = json.loads(part.params)
    chosen = (f"{name}={value}" for name, value in written.items() if value != defaults.get(name))
    return " ".join([part.name, *chosen])
