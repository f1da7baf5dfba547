"""Checks, before any work, that every name in a claim or in the ledger will mean something."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import chain

import numpy as np
import polars as pl
from hydra.core.override_parser.types import IntervalSweep

from lagbandit import validate
from lagbandit.analysis.claims import BUILT_IN, typed_claims
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.variables import TRACED
from lagbandit.analysis.ledger.entries import Entry, parse
from lagbandit.analysis.lemmas.statement import check_names
from lagbandit.analysis.report import slide_options
from lagbandit.analysis.report.selection import RATIO
from lagbandit.analysis.results import analyse
from lagbandit.analysis.stats.group_means import LAI_ROBBINS
from lagbandit.cell import Cell, records_among
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.engine.guarantees import tuning
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError, unknown
from lagbandit.plugins.scope import trying_out
from lagbandit.store.schema import FACTS, PLAN, TRACES, About, Stored
from lagbandit.worlds.delay_laws import Fixed
from lagbandit.worlds.game import Game
from lagbandit.worlds.stochastic import Iid

# A study's own formulas may always name these, so that it still runs when overrides replace its learners.
TUNED = ("tuned.eta", "tuned.beta", "tuned.gamma")


def check(request: Request, planned: Iterable[Planned]) -> None:
    """Raises InputError if a claim or the ledger names something that the results will not have."""
    try:
        _check(request, set())
    except InputError:  # only now is it worth building learners, and reading the grids that were left out
        study_grids, recorded = request.study.grids, _recorded_names(request, request.grids)
        of_study = _parameters(request, study_grids)
        of_study |= _recorded_names(request, study_grids if request.study.name else [], known=recorded)
        _check(request, _tuned_names(request, planned) | recorded, of_study)


def check_condition(request: Request, condition: str, planned: Iterable[Planned]) -> None:
    """Like `check`, for the condition that limits a search."""
    if records_among(parser.names(condition, test=True)):
        raise InputError("--where is tested before a game is played, so it cannot name a recorded number.")
    parser.check(condition, _parameters(request, request.grids) | _tuned_names(request, planned), test=True)


def _parameters(request: Request, grids: Iterable[Grid]) -> set[str]:
    return set().union(*(request.builder.parameters(grid.axes) for grid in grids))


def _check(request: Request, tuned: set[str], of_study: Collection[str] = ()) -> None:
    """A `--bound` may name only what some cell has. That is the rule of `report` and `plot` too."""
    of_cells = _parameters(request, request.grids) | tuned
    known = {*of_cells, *of_study, *TUNED}
    studys_own = {claim for grid in request.study.grids for claim in grid.claims}
    for claim in {claim for grid in request.grids for claim in grid.claims}:
        check_names(claim.formula, known if claim in studys_own else of_cells)
    claims = [claim for grid in (*request.study.grids, *request.grids) for claim in grid.claims]
    lemmas = {claim.name for claim in claims if claim.kind == "lemma"}
    bounds = {*BUILT_IN, *(claim.name for claim in claims)}
    for number, written in enumerate(request.study.ledger, 1):
        entry = parse(written, number)
        try:
            _check_entry(entry, known, bounds, lemmas)
        except InputError as error:
            raise InputError(f"Ledger entry '{entry.name}': {error}") from None
    try:
        if request.study.slide:
            _check_slide(slide_options.parse(request.study.slide), known, bounds - lemmas)
    except InputError as error:
        raise InputError(f"The study's slide: {error}") from None


def _check_slide(slide: slide_options.SlideOptions, known: set[str], bounds: Collection[str]) -> None:
    for bound in {*slide.figure.bounds, *slide.table.bounds} - {*bounds, LAI_ROBBINS}:
        parser.check(typed_claims(bound)[0].formula, known)
    for y in (slide.figure.y, slide.table.y):
        validate.choice("y", y, [*{*TRACED} - {"t"}, *records_among(known), RATIO])
    for name in slide.columns:
        if name not in (columns := {*_summary_columns(), *known}):
            raise unknown("column", name, columns)


def _check_entry(entry: Entry, known: set[str], bounds: Collection[str], lemmas: Collection[str]) -> None:
    columns = {*_summary_columns(), "learner_label", "problem_label", *known}
    named = list(entry.where)
    if entry.against.replace("learner.", "tuned.") not in columns:
        named.append(entry.against)
    for each in entry.checks:
        named += each.where
        for formula in each.formulas:
            parser.check(formula, known)
        if each.check == "inequality":
            named.append(each.of)
        elif each.of in bounds and (each.check == "lemma") != (each.of in lemmas):
            kind = "a lemma, so its check is `lemma`" if each.of in lemmas else "a bound, and not a lemma"
            raise InputError(f"{each.of} is {kind}.")
        elif each.of not in bounds and get_close_matches(each.of, bounds, cutoff=0.8):
            raise unknown("bound", each.of, bounds)  # any other name may come from `report --bound`
    for name in named:
        if name not in columns:
            raise unknown("column", name, columns)


@cache
def _summary_columns() -> list[str]:
    cells = pl.DataFrame(schema={**PLAN, **FACTS, "seeds": pl.Int64, "error": pl.String})
    return analyse(Stored(About(), cells, pl.LazyFrame(schema=TRACES))).summary.columns


def _cells(request: Request, grids: Iterable[Grid]) -> Iterator[Cell]:
    return (each.cell for grid in grids for each in request.builder.cells(_without_intervals(grid)))


def _tuned_names(request: Request, planned: Iterable[Planned]) -> set[str]:
    """Returns the names, such as `tuned.eta`, of the values that the request's learners tune.

    A search plans a few cells at a time, so a cell of each of the request's learners is asked too.
    """
    cells = chain(_cells(request, request.grids), (each.cell for each in planned))
    by_learner = {(cell.learner.name, cell.learner.base): cell for cell in cells}
    return {name for cell in by_learner.values() for name in _tuned(cell)}


def _recorded_names(request: Request, grids: Sequence[Grid], known: Collection[str] = ()) -> set[str]:
    """Returns names, such as `record.eta`, that these grids' learners record.

    It stops once it has found all those that the grids and the study use, other than the `known`.
    """
    formulas = [claim.formula for grid in grids for claim in grid.claims]
    written = f"{formulas} {request.study.ledger} {request.study.slide}"
    used = set(re.findall(r"record\.\w+", written)).difference(known)
    by_learner = {(cell.learner, cell.problem.arms): cell for cell in _cells(request, grids if used else [])}
    found: set[str] = set()
    for cell in by_learner.values():
        if used <= found:
            break
        try:
            with trying_out(cell, request.payload):
                found.update(_short_simulation(cell).recorded_names())
        except Exception:  # as in `_tuned`. A built-in learner that records can play a short game.
            found |= set() if cell.learner.built_in else used
    return found


def _without_intervals(grid: Grid) -> Grid:
    """Returns the grid with each interval of a search replaced by its upper end."""
    ends = {key: [each[0].end] for key, each in grid.axes.items() if isinstance(each[0], IntervalSweep)}
    return Grid(grid.name, grid.axes | ends)


def _short_simulation(cell: Cell) -> Simulation:
    learner, arms, horizon = cell.learner, cell.problem.arms, min(cell.problem.horizon, 100)
    game = Game(arms, horizon, Iid(arms), np.ones(horizon), laws=[Fixed(1)] * arms)
    return Simulation(learner.name, learner.load(), game, learner.arguments)


def _tuned(cell: Cell) -> Iterable[str]:
    """Asks the cell's learner what it tunes, on a short game."""
    try:
        return [f"tuned.{name}" for name in tuning(_short_simulation(cell))]
    except Exception:  # it may need another kind of game. If it is broken, its own cells will say so.
        return TUNED
