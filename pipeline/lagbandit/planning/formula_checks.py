"""Checks, before any work, that every name in a claim or in the ledger will mean something."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import cache

import numpy as np
import polars as pl

from lagbandit.analysis.claims import BUILT_IN
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.ledger.entries import Entry, parse
from lagbandit.analysis.results import analyse
from lagbandit.cell import Cell
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Request
from lagbandit.engine.guarantees import tuning
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError, unknown
from lagbandit.store.schema import FACTS, PLAN, TRACES, About, Stored
from lagbandit.worlds.game import Game

TUNED = ("tuned.eta", "tuned.beta", "tuned.gamma")  # always allowed, so that one formula suits any learners


def check(request: Request, planned: Iterable[Planned]) -> None:
    """Raises InputError if a claim or the ledger names something that the results will not have."""
    try:
        _check(request, _known(request))
    except InputError:  # only now is it worth building learners, and reading the grids that were left out
        _check(request, _all_known(request, planned))


def check_condition(request: Request, condition: str, planned: Iterable[Planned]) -> None:
    """Like `check`, for the condition that limits a search."""
    parser.check(condition, _all_known(request, planned), test=True)


def _known(request: Request) -> set[str]:
    return {*TUNED}.union(*(request.builder.parameters(grid.axes) for grid in request.grids))


def _all_known(request: Request, planned: Iterable[Planned]) -> set[str]:
    cells = {each.cell.learner.target: each.cell for each in planned}.values()
    tuned = {f"tuned.{name}" for cell in cells for name in _tuned(cell)}
    return _known(request).union(
        tuned, *(request.builder.parameters(grid.axes) for grid in request.study.grids)
    )


def _check(request: Request, known: set[str]) -> None:
    for formula in {claim.formula for grid in request.grids for claim in grid.claims}:
        parser.check(formula, known)
    claims = (claim for grid in (*request.study.grids, *request.grids) for claim in grid.claims)
    bounds = {*BUILT_IN, *(claim.name for claim in claims)}
    for number, written in enumerate(request.study.ledger, 1):
        entry = parse(written, number)
        try:
            _check_entry(entry, known, bounds)
        except InputError as error:
            raise InputError(f"Ledger entry '{entry.name}': {error}") from None


def _check_entry(entry: Entry, known: set[str], bounds: Collection[str]) -> None:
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
        elif each.of not in bounds and get_close_matches(each.of, bounds, cutoff=0.8):
            raise unknown("bound", each.of, bounds)  # any other name may come from `report --bound`
    for name in named:
        if name not in columns:
            raise unknown("column", name, columns)


@cache
def _summary_columns() -> list[str]:
    cells = pl.DataFrame(schema={**PLAN, **FACTS, "seeds": pl.Int64, "error": pl.String})
    return analyse(Stored(About(), cells, pl.LazyFrame(schema=TRACES))).summary.columns


def _tuned(cell: Cell) -> Iterable[str]:
    """Returns the names of the values that the cell's learner tunes, by asking it on a short game."""
    learner, arms, horizon = cell.learner, cell.problem.arms, min(cell.problem.horizon, 100)
    game = Game(arms, horizon, lambda _: np.full((horizon, arms), 0.5), np.ones(horizon))
    try:
        return tuning(Simulation(learner.name, learner.load(), game, learner.arguments))
    except Exception as error:
        raise InputError(f"Cannot ask learner '{learner.name}' what it tunes: {error!r}") from error
